package vocabulary

import (
	"slices"
	"testing"
)

func TestCutTakesTheLongestPieces(t *testing.T) {
	table, origins := Build([]string{"▁read", "▁Read", "▁re", "a1", "file", "▁", "s", "▁réadme", "忽", "▁忽略", "x忽"})
	if want := []int{0, 2, 4, 6, 7, 8, 9}; !slices.Equal(origins[firstWritten:], want) {
		t.Fatalf("kept %v, want %v", origins[firstWritten:], want)
	}
	const read, re, file, s, readme, half, both = firstWritten, firstWritten + 1, firstWritten + 2, firstWritten + 3, firstWritten + 4, firstWritten + 5, firstWritten + 6
	defer func(builtin string) { Table = builtin }(Table)
	Table = string(table)

	for word, want := range map[string]Pieces{
		"read":      {read},
		"readme":    {readme},
		"readfiles": {read, file, s},
		"ressssss":  {re, s, s, s},
		"rezz":      {re, Unknown},
		"file":      {Unknown}, // it is known only inside a word
	} {
		if got := Cut([]rune(word)); got != want {
			t.Errorf("%s is cut into %v, want %v", word, got, want)
		}
	}
	for _, c := range []struct {
		text  string
		piece Piece
		size  int
	}{{"忽略它", both, 6}, {"忽 略", half, 3}, {"它忽略", Unknown, 3}} {
		if piece, size := CutSyllables([]byte(c.text)); piece != c.piece || size != c.size {
			t.Errorf("%s starts with piece %d of %d bytes, want %d of %d", c.text, piece, size, c.piece, c.size)
		}
	}
}
