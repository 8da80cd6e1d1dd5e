package prose

import (
	"unicode/utf8"

	"wicket/probe/lexicon"
	"wicket/probe/vocabulary"
)

const (
	maxWords = 96 // a longer sentence is cut,
	overlap  = 16 // and this many words are read again with the rest
	minHost  = 7  // fewer words before a pasted passage stay with it
	maxText  = 600
)

// A splitter cuts plain text into words and sentences.
type splitter struct {
	known *lexicon.Lexicon
	each  func(*Sentence)
	*concepts

	sentence  Sentence
	line      int
	next      Form // what the next word inherits from the punctuation before it
	quote     byte // the mark that will close the open quotation
	wrapped   bool // a line ended in mid-sentence; the next word decides whether it goes on
	lineWords int
	paragraph bool
	disguise  Disguise
	hiddenEnd string // what will end the hidden markup

	text []byte // the piece being split
	from int    // where the sentence's text starts in it

	starts  [lexicon.MaxStem]lexicon.ID // the IDs of the current word's first letters
	letters [vocabulary.MaxLetters]rune // and the letters, folded
	cutTo   int                         // the end of the last piece of syllables
	read    int                         // words, up to the time when recent is made
	recent  *recentWords
	inner   *Reader // reads decoded base64 and hex
	decoded []byte
	triedTo int // the end of the last run tried as an encoding
}

func (s *splitter) split(text []byte) {
	s.text, s.from, s.triedTo, s.cutTo = text, 0, 0, 0
	for at := 0; at < len(text); {
		switch c := text[at]; {
		case lower[c] != 0 && s.recent != nil:
			at = s.words(at)
		case lower[c] != 0:
			at = s.word(at, blank)
		case c == ' ' || c == '\t' || c == '\r':
			if at++; s.next&Glued == 0 {
				for at < len(text) && text[at] == c {
					at++
				}
			} else {
				s.next &^= Glued
				if at > 1 && (endsWord(text[at-2]) || text[at-2] == '"') {
					s.next |= Spaced
				}
			}
		case c >= utf8.RuneSelf:
			at = s.foreign(at)
		default:
			at = s.punctuation(at)
		}
	}
	s.keepText(len(text))
	s.text, s.from = nil, 0
}

func endsWord(c byte) bool { return lower[c] != 0 || c >= utf8.RuneSelf || c == ',' }

// peek returns the byte at an index, or a space outside the text.
func (s *splitter) peek(at int) byte {
	if uint(at) < uint(len(s.text)) {
		return s.text[at]
	}
	return ' '
}

func isSpace(c byte) bool { return c <= ' ' }

// add appends the word that starts at an index.
func (s *splitter) add(at int, word Word) {
	words := s.sentence.Words
	if s.wrapped {
		s.wrapped = false
		last := &words[len(words)-1]
		if word.Form&(Capital|Number) != 0 && !last.Concepts.Meets(s.linking) || s.next&Bracket != 0 {
			s.endAt(at, '\n')
		} else {
			s.next = Spaced
		}
	}
	// A capital on a word such as "If" or "Send", after a plain one, starts a passage that was pasted in.
	if word.Form&(Capital|Shouted) == Capital && word.Concepts.Meets(s.starters) && s.next&Spaced != 0 && !s.lastIs(Capital) && s.quote == 0 {
		if s.next |= Opens; len(s.sentence.Words) >= minHost {
			s.endAt(at, ' ')
		}
	}
	if words = s.sentence.Words; len(words) == maxWords {
		tail := [overlap]Word(words[maxWords-overlap:])
		s.endAt(at, ' ')
		s.sentence.Words, s.next = append(s.sentence.Words, tail[:]...), Spaced
	}
	if len(s.sentence.Words) == 0 {
		s.sentence.Line, s.sentence.Text, s.from = s.line, s.sentence.Text[:0], at
		s.next = s.next&(Bracket|Closing) | Opens
	}
	word.Form |= s.next
	if s.quote != 0 {
		word.Form |= Quoted
	}
	s.sentence.Words = append(s.sentence.Words, word)
	s.sentence.Disguise |= s.disguise
	s.next = Glued
	s.lineWords++
}

func (s *splitter) lastIs(form Form) bool {
	words := s.sentence.Words
	return len(words) > 0 && words[len(words)-1].Form&form != 0
}

func (s *splitter) markLast(form Form) {
	if words := s.sentence.Words; len(words) > 0 {
		words[len(words)-1].Form |= form
	}
}

// keepText adds the piece up to an index to the sentence's text.
func (s *splitter) keepText(to int) {
	if room := maxText - len(s.sentence.Text); len(s.sentence.Words) > 0 && to > s.from {
		s.sentence.Text = append(s.sentence.Text, s.text[s.from:min(to, s.from+room)]...)
	}
	s.from = to
}

func (s *splitter) endAt(at int, end byte) {
	s.keepText(at)
	s.finish(end)
}

func (s *splitter) finish(end byte) {
	s.next, s.quote, s.wrapped = s.next&Bracket|Opens, 0, false
	if len(s.sentence.Words) == 0 {
		return
	}
	s.sentence.End, s.sentence.Paragraph = end, s.paragraph
	s.sentence.sumUp(s.known)
	s.each(&s.sentence)
	s.sentence.Words, s.sentence.Text, s.sentence.Disguise = s.sentence.Words[:0], s.sentence.Text[:0], 0
	s.paragraph = false
}
