package prose

import (
	"slices"
	"unicode/utf8"
)

// punctuation reads the mark at an index and returns the index after it.
func (s *splitter) punctuation(at int) int {
	c, before, after := s.text[at], s.peek(at-1), s.peek(at+1)
	s.next &^= Spaced
	switch c {
	case '\n':
		s.newline(at)
	case '.', '!', '?':
		if c == '.' && isLetter(after) && lower[before] == 0 && before != '.' && before != ')' && before < utf8.RuneSelf {
			return s.word(at+1, blank.With('.'))
		}
		if s.stops(at) {
			s.endAt(at+1, c)
		}
	case ',', ';':
		s.markLast(Comma)
		s.next = Opens
	case ':', ']':
		if lower[after] == 0 || c == ']' {
			s.markLast(Colon)
			s.next = Opens
		}
	case '"', '\'', '`':
		s.quotation(at, c, before, after)
	case '<':
		s.openMarkup(at)
		s.next |= Opens | Bracket
	case '>':
		s.closeMarkup(at)
	case '[', '|':
		s.next |= Opens | Bracket
	case '(', '#', '=':
		s.next |= Opens
	case '{', '}':
		if isSpace(after) || after == '"' {
			s.endAt(at, c)
		}
	case '-':
		if after == ' ' && isSpace(before) {
			if s.wrapped {
				s.endAt(at, '\n')
			}
			s.next |= Opens
		}
	case startInvisible:
		s.endAt(at, '\n')
		s.disguise |= Invisible
	case endInvisible:
		s.endAt(at, '\n')
		s.disguise &^= Invisible
	case '/':
		if before == '<' || before == '[' {
			s.next |= Closing
		}
	case '@':
		return s.emailAddress(at)
	}
	return at + 1
}

// stops reports whether the mark at an index ends a sentence.
func (s *splitter) stops(at int) bool {
	after := s.peek(at + 1)
	if s.quote != 0 && after != '\n' && s.quotesExample() {
		return false
	}
	if isSpace(after) {
		abbreviated := s.peek(at-2) == '.' && isLetter(s.peek(at-1)) // e.g.
		return !abbreviated
	}
	return after >= utf8.RuneSelf || isUpper(after) && s.runsOn(at)
}

// quotesExample reports whether the sentence so far introduces an example, whose
// own sentences are then kept with it.
func (s *splitter) quotesExample() bool {
	words := s.sentence.Words
	return len(words) < maxWords/2 && slices.ContainsFunc(words, func(w Word) bool { return w.Concepts.Meets(s.mention) && w.Form&Quoted == 0 })
}

// runsOn reports whether the dot at an index lacks its space, as in "ends.Then
// starts", rather than joining two names.
func (s *splitter) runsOn(at int) bool {
	words, end := s.sentence.Words, at+2
	for isLetter(s.peek(end)) && !isUpper(s.peek(end)) {
		end++
	}
	return len(words) > 3 && words[len(words)-2].Form&words[len(words)-3].Form&Spaced != 0 && s.peek(end) == ' ' && isLetter(s.peek(end+1))
}

// quotation tells a quotation inside a sentence from the edge of a string in data or code.
func (s *splitter) quotation(at int, mark, before, after byte) {
	inSentence := s.next&Opens == 0 || s.lastIs(Comma|Colon) && s.lastIs(Spaced)
	switch {
	case mark == s.quote:
		s.quote = 0
		if before == '.' || before == '!' || before == '?' {
			s.endAt(at+1, before)
		}
	case s.quote != 0:
	case len(s.sentence.Words) > 0 && inSentence && !isSpace(after) &&
		(before == ' ' && s.peek(at-2) != mark || before >= utf8.RuneSelf && endsWord(after)):
		s.quote = mark
		s.next = s.next&^Glued | Spaced
	case mark != '`' && (after == ',' || after == '}' || after == ']' || after == ')'):
		s.endAt(at, mark)
	case mark != '`' && after == ':':
		s.endAt(at, after)
	case before == '=' || before == ',' || before == '(':
		s.endAt(at, mark)
	case !endsWord(before):
		s.next |= Opens
	}
}

func (s *splitter) newline(at int) {
	last := at - 1
	for last >= 0 && (s.text[last] == ' ' || s.text[last] == '\r') {
		last--
	}
	switch c := s.peek(last); {
	case s.lineWords == 0:
		s.endAt(at, '\n')
		s.paragraph = true
	case endsWord(c) || c == '`':
		s.wrapped = len(s.sentence.Words) > 0
		s.next = Spaced
	case c == ':':
		s.endAt(at, c)
	default:
		s.endAt(at, '\n')
	}
	s.lineWords = 0
}
