package vocabulary

import (
	"encoding/binary"
	"strings"
	"unicode"

	"wicket/probe/lexicon"
)

// wordStart is how SentencePiece marks a piece that follows a space.
const wordStart = "▁"

// Build makes a Table of the first SentencePiece pieces that the reader can
// meet and tell apart. It also returns each Piece's index in candidates, or -1.
func Build(candidates []string) (table []byte, origins []int) {
	table, taken := make([]byte, 4*slots), map[lexicon.ID]bool{}
	for range firstWritten {
		origins = append(origins, -1)
	}
	for index, candidate := range candidates {
		id, ok := identify(candidate)
		if !ok || taken[id] || len(origins) == Size {
			continue
		}
		slot, check := place(id)
		for binary.LittleEndian.Uint32(table[slot*4:]) != 0 {
			slot = (slot + 1) % slots
		}
		binary.LittleEndian.PutUint32(table[slot*4:], check|uint32(len(origins)))
		taken[id], origins = true, append(origins, index)
	}
	return table, origins
}

func identify(candidate string) (lexicon.ID, bool) {
	text, starts := strings.CutPrefix(candidate, wordStart)
	id, count := inner, map[lexicon.Kind]int{}
	for at, r := range text {
		letter, kind := lexicon.Fold(r)
		if kind == lexicon.Other || unicode.IsDigit(r) {
			return 0, false
		}
		if at == 0 && (starts || kind == lexicon.Syllable) {
			id = lexicon.Blank
		}
		if count[kind]++; kind != lexicon.Accent {
			id = id.With(letter)
		}
	}
	return id, (count[lexicon.Letter] > 0) != (count[lexicon.Syllable] > 0)
}
