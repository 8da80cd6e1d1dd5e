package prose

import (
	"encoding/binary"
	"math/bits"
)

// These functions read eight bytes at a time, and answer in each byte's high bit.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// padding is how far past the end of a piece a read may go. Those bytes are spaces.
const padding = "                        "

func load(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+8]) }

// between flags the ASCII bytes from low to high. No byte of v has its high bit.
func between(v uint64, low, high byte) uint64 {
	return (v + ones*uint64(0x80-low)) &^ (v + ones*uint64(0x7F-high)) & highs
}

func equal(v uint64, c byte) uint64 { return ^(v ^ ones*uint64(c) + ones*0x7F) & highs }

func alphanumeric(v uint64) uint64 {
	low := v &^ highs
	return (between(low|ones*0x20, 'a', 'z') | between(low, '0', '9')) &^ v
}

func startsWord(v uint64) uint64 { return between(v|ones*0x20, 'a', 'z') | equal(v, '"') }

// A sketch is what a quick look at a piece of text shows.
type sketch struct {
	escapes bool // it may hold an escape
	unusual bool // it holds a control character or anything but ASCII
	phrase  bool // it has three words in a row, joined by spaces or any of _ - +
	long    bool // it has sixteen bytes in a row that could be base64
}

// survey sketches a padded text.
func survey(text []byte) sketch {
	var starts, odd, long, middle, lastLetter, lastGap, lastWhole, carry uint64
	for at := 0; at < len(text); at += 8 {
		v := load(text, at)
		low := v &^ highs
		starts |= equal(low, '\\') | between(low, '%', '&')
		odd |= v | ^(low + ones*(0x80-'\t')) | equal(low, 0x1B)
		letter := between(low|ones*0x20, 'a', 'z')
		gap := (letter<<8 | lastLetter>>56) & (^(low + ones*(0x7F-' ')) | equal(low, '_') | equal(low, '-') | equal(low, '+'))
		// Adding one at the start of a word that follows a gap carries to its end.
		var ends uint64
		ends, carry = bits.Add64(letter>>7*0xFF, (gap<<8|lastGap>>56)&letter>>7, carry)
		middle |= ends << 7 & gap & startsWord(load(text, at+1)&^highs)
		whole := uint64(0)
		if letter|between(low, '/', '9') == highs {
			whole = 1
		}
		long |= whole & lastWhole
		lastLetter, lastGap, lastWhole = letter, gap, whole
	}
	return sketch{starts != 0, odd&highs != 0, middle != 0, long != 0}
}
