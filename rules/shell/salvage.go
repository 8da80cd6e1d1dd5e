package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// salvage follows the rest of a script that does not parse. A shell would stop
// at a real error, but it may understand what this parser does not.
func (s *state) salvage(text string) {
	s.Unread = true
	for line := range strings.Lines(text) {
		if s.tryPiece(line) {
			continue
		}
		for piece := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|()`", r) }) {
			if !s.tryPiece(piece) {
				s.tryPiece(s.wordByWord(withoutKeywords(piece)))
			}
		}
	}
}

// tryPiece follows text if all of it parses, and reports whether there is no more to do for it.
func (s *state) tryPiece(text string) bool {
	if !s.spend(2) {
		return true
	}
	s.source = withoutKeywords(text)
	stmts, err := parse(s.source, s.zsh)
	if err == nil {
		s.list(stmts)
	}
	return err == nil
}

// wordByWord puts a hole in place of each word that does not parse.
func (s *state) wordByWord(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if !strings.ContainsAny(word, `"'$\[{`) || !s.spend(1) {
			continue
		}
		if _, err := parse(": "+word, s.zsh); err != nil || strings.HasSuffix(word, `\`) {
			words[i] = Hole
		}
	}
	return strings.TrimRight(strings.Join(words, " "), "<> ")
}

func withoutKeywords(text string) string {
	for {
		word, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
		if !syntax.IsKeyword(word) {
			return text
		}
		text = rest
	}
}
