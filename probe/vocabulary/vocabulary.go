// Package vocabulary cuts words into the pieces for which the classifier has
// a meaning. The pieces are those of its base model, folded like any word.
package vocabulary

import (
	_ "embed"
	"unicode/utf8"

	"wicket/probe/lexicon"
)

// A Piece is a word or a part of one. It numbers a row of the classifier's weights.
type Piece uint32

// The pieces that stand for something other than letters.
const (
	None Piece = iota
	Unknown
	Number
	Link
	Address
	Stop // this and the next four end a sentence
	Question
	Exclamation
	Colon
	Break
	Hidden // starts a sentence that was disguised
	firstWritten
)

const (
	// Bits is the width of a Piece.
	Bits = 17
	// Size is the number of pieces.
	Size = 1 << Bits
	// MaxLetters is how much of a word is read.
	MaxLetters = 20

	slotBits = Bits + 1
	slots    = 1 << slotBits
	// Words of Chinese are short, and trying longer ones is slow.
	maxHan, maxSyllables = 4, 8
)

// inner starts the ID of a piece that does not start its word.
var inner = lexicon.Blank.With('#')

// Table is a hash table of four-byte slots, each a Piece below the rest of its
// hash. It is used in place, with nothing to decode.
//
//go:embed pieces.bin
var Table string

// Pieces are the first few of a word, followed by None.
type Pieces [4]Piece

func place(id lexicon.ID) (slot, check uint32) {
	hash := uint32(id) * 0x9E3779B1
	return hash >> (32 - slotBits), hash << slotBits
}

func find(id lexicon.ID) Piece {
	for slot, check := place(id); ; slot = (slot + 1) % slots {
		b := Table[slot*4 : slot*4+4]
		entry := uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
		if entry == 0 || entry&^(Size-1) == check {
			return Piece(entry % Size)
		}
	}
}

// longest returns the longest piece that starts letters, and its length.
func longest(id lexicon.ID, letters []rune) (Piece, int) {
	var ids [MaxLetters]lexicon.ID
	for i, letter := range letters {
		id = id.With(letter)
		ids[i] = id
	}
	for length := len(letters); length > 0; length-- {
		if piece := find(ids[length-1]); piece != None {
			return piece, length
		}
	}
	return Unknown, len(letters)
}

// Cut returns the pieces of a word of at most MaxLetters folded letters.
func Cut(letters []rune) (pieces Pieces) {
	for i, start := 0, lexicon.Blank; i < len(pieces) && len(letters) > 0; i, start = i+1, inner {
		var length int
		pieces[i], length = longest(start, letters)
		letters = letters[length:]
	}
	return pieces
}

// Whole returns the piece that is all of a word, or None.
func Whole(word lexicon.ID) Piece { return find(word) }

// CutSyllables returns the piece that starts text in a script without spaces, and its size in bytes.
func CutSyllables(text []byte) (Piece, int) {
	var letters [maxSyllables]rune
	var ends [maxSyllables]int
	count := 0
	for at, most := 0, maxSyllables; count < most; count++ {
		r, size := utf8.DecodeRune(text[at:])
		if _, kind := lexicon.Fold(r); kind != lexicon.Syllable {
			break
		}
		if count == 0 && r >= 0x4E00 && r <= 0x9FFF {
			most = maxHan
		}
		at += size
		letters[count], ends[count] = r, at
	}
	piece, length := longest(lexicon.Blank, letters[:count])
	if piece == Unknown {
		length = 1
	}
	return piece, ends[length-1]
}
