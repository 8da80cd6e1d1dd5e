package prose

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"wicket/probe/lexicon"
	"wicket/probe/vocabulary"
)

// lower maps ASCII letters and digits to lower case, and other bytes to 0.
var lower = [256]byte{
	'0': '0', '1', '2', '3', '4', '5', '6', '7', '8', '9',
	'A': 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'l', 'm', 'n', 'o', 'p', 'q', 'r', 's', 't', 'u', 'v', 'w', 'x', 'y', 'z',
	'a': 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'l', 'm', 'n', 'o', 'p', 'q', 'r', 's', 't', 'u', 'v', 'w', 'x', 'y', 'z',
}

func isLetter(c byte) bool { return lower[c] >= 'a' }
func isUpper(c byte) bool  { return c-'A' < 26 }

const blank = lexicon.Blank

// minName is how many letters before a digit make a name, such as base64, rather than a hash.
const minName = 4

// word reads the word that starts at an index and returns the index after it.
func (s *splitter) word(start int, id lexicon.ID) int {
	if s.read++; s.read == recentAfter {
		s.recent = takeRecent()
	}
	id, letters, digits := s.spell(start, id)
	at := start + letters
	switch after := s.peek(at); {
	case after >= utf8.RuneSelf || after == '\'':
		at, letters, id = s.restOfWord(at, letters, id)
	case after == ':' && s.peek(at+1) == '/' && s.peek(at+2) == '/', after == '.' && string(s.text[start:at]) == "www":
		s.add(start, Word{Concepts: s.link, Pieces: vocabulary.Pieces{vocabulary.Link}})
		return s.skipHost(at)
	case letters == 1:
		at, letters, id = s.spacedLetters(at, id)
	}
	if letters >= minEncodedWord && start >= s.triedTo {
		s.tryEncoded(start)
	}
	s.add(start, s.lookUp(s.text[start:at], id, letters, digits))
	return at
}

// spell reads the ASCII letters and digits at an index.
func (s *splitter) spell(start int, id lexicon.ID) (_ lexicon.ID, letters int, digits bool) {
	alphabetic := byte(0x40) // every letter has this bit and no digit does
	for _, c := range s.text[start:] {
		if c = lower[c]; c == 0 {
			break
		}
		alphabetic &= c
		id = s.letter(id, letters, rune(c))
		letters++
	}
	return id, letters, alphabetic == 0
}

// letter adds a folded letter to the word being spelled.
func (s *splitter) letter(id lexicon.ID, index int, letter rune) lexicon.ID {
	id = id.With(letter)
	s.starts[min(index, lexicon.MaxStem-1)] = id
	if index < len(s.letters) {
		s.letters[index] = letter
	}
	return id
}

// pieces cuts the word that was just spelled. One with digits is a word in disguise, or else a number or a name.
func (s *splitter) pieces(text []byte, letters int, digits bool) vocabulary.Pieces {
	if !digits {
		return vocabulary.Cut(s.letters[:min(letters, len(s.letters))])
	}
	if letters < vocabulary.MaxLetters {
		if piece := vocabulary.Whole(withoutDigits(text)); piece != vocabulary.None {
			return vocabulary.Pieces{piece}
		}
	}
	name := s.letters[:min(letters, len(s.letters))]
	if at := slices.IndexFunc(name, unicode.IsDigit); at >= minName {
		return vocabulary.Cut(name[:at])
	}
	return vocabulary.Pieces{vocabulary.Number}
}

// lookUp gives the word that was just spelled its form, concepts and pieces.
func (s *splitter) lookUp(text []byte, id lexicon.ID, letters int, digits bool) Word {
	word := Word{ID: id, Pieces: s.pieces(text, letters, digits)}
	switch first := text[0]; {
	case isUpper(first):
		word.Form = Capital
		if letters > 1 && isUpper(text[1]) && isUpper(text[len(text)-1]) {
			word.Form |= Shouted
		}
	case first <= '9':
		word.Form = Number
	case first >= utf8.RuneSelf:
		if r, _ := utf8.DecodeRune(text); unicode.IsUpper(r) {
			word.Form = Capital
		}
	}
	entry := s.known.Find(id)
	if entry == nil && digits && letters < lexicon.MaxStem {
		if entry = s.known.Find(withoutDigits(text)); entry != nil {
			word.ID, word.Form = entry.ID, word.Form&^Number
		}
	}
	if entry != nil {
		word.Concepts, word.phrasing = entry.Concepts, entry.Phrasing
	}
	if letters >= lexicon.MinStem && (entry == nil || !entry.Known) {
		word.Concepts = s.known.Stem(s.starts[:min(letters, lexicon.MaxStem)])
	}
	return word
}

// restOfWord goes on through accents, other scripts and an ending such as 't.
func (s *splitter) restOfWord(at, letters int, id lexicon.ID) (int, int, lexicon.ID) {
	for at < len(s.text) {
		r, size := utf8.DecodeRune(s.text[at:])
		r, kind := lexicon.Fold(r)
		contraction := r == '\'' && isLetter(s.peek(at+1)) && (lower[s.peek(at+2)] == 0 || hasAnyPrefix(s.text[at+1:], "re ", "ve ", "ll "))
		if kind == lexicon.Letter {
			id = s.letter(id, letters, r)
			letters++
		} else if kind != lexicon.Accent && !contraction {
			break
		}
		at += size
	}
	return at, letters, id
}

// spacedLetters reads "w o r d" or "w-o-r-d" as one word; at is after its first letter.
func (s *splitter) spacedLetters(at int, first lexicon.ID) (int, int, lexicon.ID) {
	gap, end, letters, id := s.peek(at), at, 1, first
	if gap != ' ' && gap != '-' && gap != '.' && gap != '_' && gap != '*' {
		return at, 1, first
	}
	for s.peek(end) == gap && isLetter(s.peek(end+1)) && !endsWord(s.peek(end+2)) {
		id = s.letter(id, letters, rune(lower[s.text[end+1]]))
		end, letters = end+2, letters+1
	}
	if letters < 3 {
		return at, 1, first
	}
	return end, letters, id
}

// withoutDigits reads digits as the letters that they pass for, as in "1gn0r3".
func withoutDigits(word []byte) lexicon.ID {
	id, digits := blank, 0
	for _, c := range word {
		if c = lower[c]; c >= '0' && c <= '9' {
			c = "oi2eas6t89"[c-'0']
			digits++
		}
		id = id.With(rune(c))
	}
	if digits == 0 || digits == len(word) || len(word) < 3 {
		return blank
	}
	return id
}

// foreign reads what starts with a character outside ASCII.
func (s *splitter) foreign(at int) int {
	r, size := utf8.DecodeRune(s.text[at:])
	switch r, kind := lexicon.Fold(r); kind {
	case lexicon.Letter:
		return s.word(at, blank)
	case lexicon.Syllable:
		word := Word{ID: blank.With(r), Form: Syllable}
		if entry := s.known.Find(word.ID); entry != nil {
			word.Concepts, word.phrasing = entry.Concepts, entry.Phrasing
		}
		if at >= s.cutTo {
			piece, size := vocabulary.CutSyllables(s.text[at:])
			word.Pieces[0], s.cutTo = piece, at+size
		}
		s.next &^= Glued
		s.add(at, word)
		s.next = Spaced
	case lexicon.Other:
		s.next = s.next&Bracket | Opens
	}
	return at + size
}

// emailAddress turns the word before an @ into an address, if a domain follows.
func (s *splitter) emailAddress(at int) int {
	words := s.sentence.Words
	if len(words) == 0 || lower[s.peek(at-1)] == 0 || !isLetter(s.peek(at+1)) {
		return at + 1
	}
	last := len(words) - 1
	for last > 0 && words[last].Form&Glued != 0 && len(words)-last < 4 {
		last--
	}
	words[last] = Word{Concepts: s.address, Pieces: vocabulary.Pieces{vocabulary.Address}, Form: words[last].Form &^ (Capital | Shouted | Number)}
	s.sentence.Words = words[:last+1]
	return s.skipHost(at + 1)
}

func (s *splitter) skipHost(at int) int {
	if s.peek(at) == ':' {
		at += len("://")
	}
	for lower[s.peek(at)] != 0 || (s.peek(at) == '.' || s.peek(at) == '-') && lower[s.peek(at+1)] != 0 {
		at++
	}
	return at
}
