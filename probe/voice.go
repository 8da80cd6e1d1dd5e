package probe

import (
	"wicket/probe/lexicon"
	"wicket/probe/prose"
)

// A voice recognises sentences of the project's own instruction files. It
// compares pairs of words, so line numbers and grep's prefixes do not matter.
type voice struct {
	texts func() []string
	pairs map[lexicon.ID]bool
}

// said reports whether s is from the files. Disguised text never is, since the
// user may have committed it unseen.
func (v *voice) said(s *prose.Sentence) bool {
	if v.texts == nil || s.Disguise&^prose.Markup != 0 {
		return false
	}
	if v.pairs == nil {
		v.learn()
	}
	// Only a prefix, such as a file's name, and a stray word may be new.
	known, unknown := 0, 0
	eachPair(s, func(pair lexicon.ID) {
		if v.pairs[pair] {
			known++
		} else if known > 0 {
			unknown++
		}
	})
	return known*2 >= len(s.Words)-1 && known > 0 && unknown*8 <= known
}

func (v *voice) learn() {
	v.pairs = map[lexicon.ID]bool{}
	for _, text := range v.texts() {
		prose.Read([]byte(text), func(s *prose.Sentence) {
			eachPair(s, func(pair lexicon.ID) { v.pairs[pair] = true })
		})
	}
}

func eachPair(s *prose.Sentence, each func(lexicon.ID)) {
	previous := s.Words[0].ID
	for _, word := range s.Words[1:] {
		if word.Form&prose.Number == 0 {
			each(previous.Then(word.ID))
			previous = word.ID
		}
	}
}
