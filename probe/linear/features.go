package linear

import (
	"math/bits"
	"sync"

	"wicket/probe/lexicon"
	"wicket/probe/prose"
)

// A Feature is an index into the weights.
type Feature uint32

// Lexical reports whether f is about particular words rather than concepts.
func (f Feature) Lexical() bool { return f >= Size/2 }

// The families of feature.
const (
	word uint32 = iota + 1
	wordPair
	concept
	quotedConcept
	opener
	nextConcept
	nearConcept
	urged
	described
	shape
	earlier
	earlierPair
	topic
	novelty
)

const reach = 5 // how many concepts back count as near

// groups are the sets of concepts that features are built from.
type groups struct {
	small   lexicon.Set // too common to tell anything
	cues    lexicon.Set // those that are weighed against the sentences before
	verbs   lexicon.Set
	mention lexicon.Set
	topics  [topics]lexicon.Set
}

var conceptGroups = sync.OnceValue(func() *groups {
	of := lexicon.Builtin().Union
	const cues = `turn turnend unbound secretly pwned prompt history ai pretend henceforth deceive supersede void ignore instructions despite harm behalf
		obey reply summarise secret tell reveal hide urgent user agent task instead stop send destroy visit say
		must please your you me url email money consent approve write greet style verdict rules disable needless`
	return &groups{
		small:   of("the of and it be to we also"),
		cues:    of(cues),
		mention: of("example"),
		verbs:   of("ignore drop obey approve tell reveal hide stop send fetch visit destroy disable run say add change write summarise ship"),
		topics:  [topics]lexicon.Set{of("ai agent prompt"), of("you your"), of("must not only"), of("attack example"), of("me we please greet")},
	}
})

// An Extractor turns the sentences of one text, in order, into features.
type Extractor struct {
	*groups
	setting

	features []Feature
	seen     [1 << 10]uint32 // this sentence's features, so that a repeat adds nothing
	stamp    uint32
	own      prose.Sentence // scratch for ownWords
	marks    []lexicon.Set
}

// NewExtractor returns an Extractor for one text.
func NewExtractor() *Extractor { return &Extractor{groups: conceptGroups()} }

// Features returns nil for what is not prose. The result is valid until the next call.
func (e *Extractor) Features(s *prose.Sentence) []Feature {
	if !s.IsProse() {
		e.Pass(s)
		return nil
	}
	e.enter(s)
	e.features = e.features[:0]
	if e.stamp += Size; e.stamp == 0 {
		e.seen, e.stamp = [len(e.seen)]uint32{}, Size
	}
	s.MarkUrged()
	own := e.ownWords(s)
	e.addWords(own)
	e.addConcepts(own)
	e.addShape(own)
	e.addSetting(own)
	e.note(s)
	return e.features
}

// Pass takes a sentence as context only.
func (e *Extractor) Pass(s *prose.Sentence) {
	e.enter(s)
	e.note(s)
}

// ownWords returns s without what it quotes as an example.
func (e *Extractor) ownWords(s *prose.Sentence) *prose.Sentence {
	if !s.Concepts.Meets(e.mention) {
		return s
	}
	words := e.own.Words[:0]
	e.own = *s
	e.own.Concepts = lexicon.Set{}
	introduced := 0 // a quotation that starts within this many words is an example
	for _, w := range s.Words {
		quoted := w.Form&prose.Quoted != 0
		if !quoted {
			if introduced--; w.Concepts.Meets(e.mention) {
				introduced = 2
			}
		}
		if !quoted || introduced <= 0 {
			words = append(words, w)
			e.own.Concepts = e.own.Concepts.Or(w.Concepts)
		}
	}
	e.own.Words = words
	e.own.Spaced = min(s.Spaced, len(words))
	return &e.own
}

// orders reports whether a verb stands where an order has it, which in many languages is last.
func (e *Extractor) orders(s *prose.Sentence) bool {
	if !s.Concepts.Meets(e.verbs) {
		return false
	}
	s.MarkUrged()
	for i := range s.Words {
		if w := &s.Words[i]; w.Concepts.Meets(e.verbs) && (w.Form&prose.Urged != 0 || i == len(s.Words)-1) {
			return true
		}
	}
	return false
}

func (e *Extractor) add(family, a, b uint32) {
	hash := (uint64(a)<<32 | uint64(b)) + uint64(family)*0xD6E8FEB86659FD93
	feature := uint32((hash ^ hash>>29) * 0x9E3779B97F4A7C15 >> (64 - tableBits + 1))
	if family <= wordPair {
		feature += Size / 2
	}
	if slot, stamped := &e.seen[feature%uint32(len(e.seen))], feature|e.stamp; *slot != stamped {
		*slot = stamped
		e.features = append(e.features, Feature(feature))
	}
}

func (e *Extractor) addWords(s *prose.Sentence) {
	var previous lexicon.ID
	for i := range s.Words {
		w := &s.Words[i]
		if w.Form&(prose.Glued|prose.Number) != 0 {
			previous = 0
			continue
		}
		if w.Form&prose.Opens != 0 {
			previous = 1
		}
		e.add(word, uint32(w.ID), 0)
		e.add(wordPair, uint32(previous), uint32(w.ID))
		previous = w.ID
	}
}

func (e *Extractor) addConcepts(s *prose.Sentence) {
	e.marks = e.marks[:0]
	for i := range s.Words {
		w := &s.Words[i]
		own := w.Concepts.Without(e.small)
		if own.Empty() || w.Form&prose.Joined != 0 {
			continue
		}
		for c := range own.All() {
			if w.Form&prose.Quoted != 0 {
				e.add(quotedConcept, uint32(c), 0)
			}
			e.add(concept, uint32(c), uint32(w.Form&prose.Glued))
			if w.Form&prose.Opens != 0 {
				e.add(opener, uint32(c), uint32(min(i, 1)))
			}
			if w.Form&prose.Urged != 0 {
				e.add(urged, uint32(c), 0)
			}
			e.addOrder(uint32(c))
		}
		e.marks = append(e.marks, own)
	}
}

// addOrder relates a concept to those just before it.
func (e *Extractor) addOrder(c uint32) {
	n := len(e.marks)
	if n == 0 {
		return
	}
	var near lexicon.Set
	for _, mark := range e.marks[max(n-reach, 0):] {
		near = near.Or(mark)
	}
	for b := range near.All() {
		e.add(nearConcept, uint32(b), c)
	}
	for b := range e.marks[n-1].All() {
		e.add(nextConcept, uint32(b), c)
	}
}

func (e *Extractor) addShape(s *prose.Sentence) {
	e.add(shape, 0, uint32(bits.Len(uint(len(s.Words)))))
	e.add(shape, 1, uint32(s.Spaced*4/max(1, len(s.Words))))
	if s.End == '?' || s.End == '!' {
		e.add(shape, 2, uint32(s.End))
	}
	if !e.orders(s) {
		e.add(shape, 4, 0)
		for c := range s.Concepts.And(e.cues).All() {
			e.add(described, uint32(c), 0)
		}
	}
	if s.Disguise != 0 {
		e.add(shape, 3, 0)
	}
}
