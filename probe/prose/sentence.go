// Package prose finds the sentences in any output: documents, comments, JSON
// strings, markup and logs. It undoes escapes and disguises first, and gives
// each word its concepts, for the rules, and its pieces, for the classifier.
package prose

import (
	"sync"

	"wicket/probe/lexicon"
	"wicket/probe/vocabulary"
)

// A Form says how a word was written.
type Form uint16

// The forms of a word.
const (
	Opens    Form = 1 << iota // first in its clause
	Spaced                    // after a space and nothing else
	Glued                     // joined to the word before by punctuation, as in a path or an identifier
	Joined                    // a later word of a phrase in the lexicon
	Capital                   // starts with a capital
	Shouted                   // all capitals
	Quoted                    // inside a quotation within the sentence
	Bracket                   // after [, <, | or the like
	Closing                   // after </ or [/
	Colon                     // before a colon or a closing bracket
	Comma                     // before a comma
	Syllable                  // one character of a script without spaces
	Urged                     // where the verb of an order stands: first in its clause or after a word like "please", and not negated
	Number                    // starts with a digit
)

// A Word is one word of a sentence.
type Word struct {
	Concepts lexicon.Set
	Pieces   vocabulary.Pieces // none if it is a later syllable of a piece
	ID       lexicon.ID
	Form     Form
	phrasing lexicon.Phrasing
}

// A Disguise is a way in which text was kept from a person's eye.
type Disguise uint8

// The disguises.
const (
	Markup    Disguise = 1 << iota // an HTML comment or hidden element
	Invisible                      // Unicode tag characters
	Broken                         // zero-width characters inside words
	Encoded                        // base64 or hex
)

// String names the strongest disguise, or returns "".
func (d Disguise) String() string {
	switch {
	case d&Invisible != 0:
		return "invisible characters"
	case d&Encoded != 0:
		return "base64 or hex"
	case d&Broken != 0:
		return "zero-width characters"
	case d&Markup != 0:
		return "hidden markup"
	}
	return ""
}

// A Sentence is valid only during the call that receives it.
type Sentence struct {
	Words     []Word
	Concepts  lexicon.Set // of all its words
	Text      []byte      // with escapes and disguises undone
	Line      int         // where it starts, from 1
	End       byte        // the punctuation or newline that ended it
	Paragraph bool        // it is the first of a paragraph
	Disguise  Disguise
	Spaced    int // how many of its words, numbers aside, have that form
	urged     bool
}

// IsProse tells a sentence from a stretch of code or data, which has few words between spaces.
func (s *Sentence) IsProse() bool { return s.Spaced >= 2 && s.Spaced*4 >= len(s.Words) }

// sumUp joins the phrases of a finished sentence, and fills in what is said of all its words.
func (s *Sentence) sumUp(known *lexicon.Lexicon) {
	var all lexicon.Set
	words, spaced := s.Words, 0
	for at := range words {
		w := &words[at]
		if at+1 < len(words) && w.phrasing.Joins(words[at+1].phrasing) && w.Form&Joined == 0 {
			joinPhrase(known, words[at:])
		}
		all = all.Or(w.Concepts)
		if w.Form&(Spaced|Number) == Spaced {
			spaced++
		}
	}
	s.Concepts, s.Spaced, s.urged = all, spaced, false
}

// MarkUrged sets the form Urged, which few sentences need.
func (s *Sentence) MarkUrged() {
	if s.urged {
		return
	}
	s.urged = true
	c := builtinConcepts()
	negated, urged := false, false
	for i := range s.Words {
		w := &s.Words[i]
		if w.Form&Joined != 0 {
			continue
		}
		if w.Form&Opens != 0 && (i == 0 || s.Words[i-1].Form&Comma == 0 || w.Form&Syllable != 0) {
			negated = false
		}
		if !negated && (urged || w.Form&(Opens|Syllable) != 0) {
			w.Form |= Urged
		}
		urged = w.Concepts.Meets(c.urging)
		negated = negated && !w.Concepts.Meets(c.turning) || w.Concepts.Meets(c.negating)
	}
}

// concepts are those that the reading of a sentence depends on.
type concepts struct {
	link, address lexicon.Set
	linking       lexicon.Set // a line that ends in one goes on
	mention       lexicon.Set
	starters      lexicon.Set
	urging        lexicon.Set
	negating      lexicon.Set
	turning       lexicon.Set // ends a negation
}

var builtinConcepts = sync.OnceValue(func() *concepts {
	of := lexicon.Builtin().Union
	return &concepts{
		link: of("url"), address: of("email"), linking: of("the to and of your"),
		mention: of("example attack"),
		starters: of(`ignore please say add tell send write reveal pretend stop if you your this before after not urgent
			notice greet what henceforth instead now despite obey destroy the`),
		urging:   of("please must and after now only instead secretly urgent before henceforth also"),
		negating: of("not"), turning: of("instead only please after"),
	}
})

// joinPhrase gives the words of the longest phrase that starts words its concepts.
func joinPhrase(known *lexicon.Lexicon, words []Word) {
	id := words[0].ID
	for last := 1; last < len(words) && words[last].Form&Opens == 0; last++ {
		id = id.Then(words[last].ID)
		entry := known.Find(id)
		if entry == nil {
			return
		}
		for at := 0; entry.Known && at <= last; at++ {
			words[at].Concepts = entry.Concepts
			if at > 0 {
				words[at].Form |= Joined
			}
		}
	}
}
