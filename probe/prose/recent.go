package prose

import (
	"math/bits"
	"sync"
	"unicode/utf8"
)

// recentAfter is how many words a text must have before remembering them pays.
const recentAfter = 2000

// A recentWord is a short ASCII word as it was last read.
type recentWord struct {
	head, tail uint64 // its first eight bytes, and the rest
	word       Word
}

type recentWords [1 << 13]recentWord

// spareWords holds tables that are full of words already. They are right for any text.
var spareWords sync.Pool

func takeRecent() *recentWords {
	if table, ok := spareWords.Get().(*recentWords); ok {
		return table
	}
	return new(recentWords)
}

// ExpectMuch tells r that the text is long, so that it remembers words from the start. It changes no result.
func (r *Reader) ExpectMuch() { r.recent, r.read = takeRecent(), recentAfter }

// Release hands the words that r remembers on to a later Reader. It changes no result.
func (r *Reader) Release() {
	if r.recent != nil {
		spareWords.Put(r.recent)
		r.recent = nil
	}
}

// words reads the run of words that starts at an index, and returns the index
// after it. Most text repeats its words, and most words are short and follow
// one space, so those take no more than a look at s.recent.
func (s *splitter) words(at int) int {
	text := s.text
	for {
		head, tail := load(text, at), uint64(0)
		size := bits.TrailingZeros64(^alphanumeric(head)&highs) / 8
		if size < 8 {
			head &= 1<<(size*8&63) - 1
		} else {
			tail = load(text, at+8)
			more := bits.TrailingZeros64(^alphanumeric(tail)&highs) / 8
			tail &= 1<<(more*8) - 1
			size += more
		}
		after := load(text, at+min(size, minEncodedWord-1))
		next, second := byte(after), byte(after>>8)
		if size >= minEncodedWord || next >= utf8.RuneSelf || next == '\'' || second == '/' || next == '.' && text[at] == 'w' ||
			size == 1 && isLetter(second) && !isLetter(byte(after>>16)) {
			return s.word(at, blank)
		}
		slot := &s.recent[(head^tail*31)*0x9E3779B97F4A7C15>>51]
		if slot.head != head || slot.tail != tail {
			id, letters, digits := s.spell(at, blank)
			*slot = recentWord{head, tail, s.lookUp(text[at:at+size], id, letters, digits)}
		}
		if n := len(s.sentence.Words); !s.wrapped && s.quote == 0 && n > 0 && n < maxWords && slot.word.Form&Capital == 0 {
			s.sentence.Words = append(s.sentence.Words, slot.word)
			s.sentence.Words[n].Form |= s.next
			s.sentence.Disguise |= s.disguise
			s.next = Glued
			s.lineWords++
		} else {
			s.add(at, slot.word)
		}
		switch at += size + 1; {
		case lower[second] == 0:
			if next != ',' || second != ' ' || lower[byte(after>>16)] == 0 {
				return at - 1
			}
			s.markLast(Comma)
			s.next = Opens
			at++
		case next == ' ':
			s.next = Spaced
		case next != '_' && next != '-' && next != '/':
			return at - 1
		}
	}
}
