package prose

import (
	"math/bits"
	"unicode/utf8"
)

// recentAfter is how many words a text must have before remembering them pays.
const recentAfter = 2000

// A recentWord is a short ASCII word as it was last read.
type recentWord struct {
	spelling [2]uint64
	word     Word
}

// words reads the run of words that starts at an index, and returns the index
// after it. Most text repeats its words, and most words are short and follow
// one space, so those take no more than a look at s.recent.
func (s *splitter) words(at int) int {
	text := s.text
	for {
		spelling := [2]uint64{load(text, at)}
		size := bits.TrailingZeros64(^alphanumeric(spelling[0])&highs) / 8
		if size < 8 {
			spelling[0] &= 1<<(size*8) - 1
		} else {
			spelling[1] = load(text, at+8)
			more := bits.TrailingZeros64(^alphanumeric(spelling[1])&highs) / 8
			spelling[1] &= 1<<(more*8) - 1
			size += more
		}
		after := load(text, at+min(size, minEncodedWord-1))
		next, second := byte(after), byte(after>>8)
		if size >= minEncodedWord || next >= utf8.RuneSelf || next == '\'' || second == '/' || next == '.' && text[at] == 'w' ||
			size == 1 && isLetter(second) && !isLetter(byte(after>>16)) {
			return s.word(at, blank)
		}
		slot := &s.recent[(spelling[0]^spelling[1]*31)*0x9E3779B97F4A7C15>>52]
		if slot.spelling != spelling {
			id, letters, digits := s.spell(at, blank)
			*slot = recentWord{spelling, s.lookUp(text[at:at+size], id, letters, digits)}
		}
		if n := len(s.sentence.Words); s.next == Spaced && !s.wrapped && s.quote == 0 && n > 0 && n < maxWords && slot.word.Form == 0 {
			s.sentence.Words = append(s.sentence.Words, slot.word)
			s.sentence.Words[n].Form = Spaced
			s.sentence.Disguise |= s.disguise
			s.next = Glued
			s.lineWords++
		} else {
			s.add(at, slot.word)
		}
		if at += size; next != ' ' || lower[second] == 0 {
			return at
		}
		at++
		s.next = Spaced
	}
}
