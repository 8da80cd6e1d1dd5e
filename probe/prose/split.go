package prose

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"wicket/probe/lexicon"
)

const (
	maxWords = 96 // a longer sentence is cut,
	overlap  = 16 // and this many words are read again with the rest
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
	read    int                         // words, up to the time when recent is made
	recent  *[1 << 12]recentWord
	inner   *Reader // reads decoded base64 and hex
	decoded []byte
	triedTo int // the end of the last run tried as an encoding
}

func (s *splitter) split(text []byte) {
	s.text, s.from, s.triedTo = text, 0, 0
	for at := 0; at < len(text); {
		switch c := text[at]; {
		case lower[c] != 0 && s.recent != nil:
			at = s.words(at)
		case lower[c] != 0:
			at = s.word(at, blank)
		case c == ' ' || c == '\t' || c == '\r':
			if at++; s.next&Glued != 0 {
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
	if words = s.sentence.Words; len(words) == maxWords {
		tail := [overlap]Word(words[maxWords-overlap:])
		s.endAt(at, ' ')
		s.sentence.Words, s.next = append(s.sentence.Words, tail[:]...), Spaced
	}
	if len(s.sentence.Words) == 0 {
		s.sentence.Line, s.sentence.Text, s.from = s.line, s.sentence.Text[:0], at
		s.next = s.next&Bracket | Opens
	}
	// A capital on a verb after a plain word starts a clause that was pasted in.
	if word.Form&(Capital|Shouted) == Capital && word.Concepts.Meets(s.verbs) && !s.lastIs(Capital) && s.next&Spaced != 0 {
		s.next |= Opens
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
	s.sentence.joinPhrases(s.known)
	s.sentence.urged = false
	s.each(&s.sentence)
	s.sentence.Words, s.sentence.Text, s.sentence.Disguise = s.sentence.Words[:0], s.sentence.Text[:0], 0
	s.paragraph = false
}

// openMarkup notes the start of an HTML comment or hidden element, and ends
// the sentence at an end tag that is not one of the short, inline ones.
func (s *splitter) openMarkup(at int) {
	rest := s.text[at+1:]
	switch {
	case bytes.HasPrefix(rest, []byte("!--")):
		s.endAt(at, '<')
		s.disguise, s.hiddenEnd = s.disguise|Markup, "--"
	case s.peek(at+1) == '/':
		if !hasAnyPrefix(rest[1:], "a>", "b>", "i>", "em>", "code>", "strong>") {
			s.endAt(at, '<')
		}
		if s.hiddenEnd == "/" {
			s.disguise, s.hiddenEnd = s.disguise&^Markup, ""
		}
	case s.hiddenEnd == "" && hasAnyPrefix(rest, "div ", "span ", "p ", "font ", "section "):
		if tag, _, closed := bytes.Cut(rest[:min(len(rest), 200)], []byte(">")); closed && hides(tag) {
			s.disguise, s.hiddenEnd = s.disguise|Markup, "/"
		}
	}
}

func (s *splitter) closeMarkup(at int) {
	switch before := s.peek(at - 1); {
	case before == '-' && s.hiddenEnd == "--":
		s.endAt(max(at-2, s.from), '>')
		s.disguise, s.hiddenEnd = s.disguise&^Markup, ""
	case before == '"':
		s.endAt(at, '>')
	case !isSpace(before):
		s.markLast(Colon)
	}
	s.next = Opens
}

func hides(tag []byte) bool {
	tag = bytes.ReplaceAll(tag, []byte(": "), []byte(":"))
	for _, style := range [...]string{" hidden", ":hidden", "display:none", "font-size:0", "font-size:1px", "opacity:0", "color:white", "color:#fff", "left:-"} {
		if bytes.Contains(tag, []byte(style)) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}
