package lexicon

import (
	"iter"
	"math/bits"
)

// A Concept is an idea that words of many languages share, such as "ignore".
type Concept uint8

// MaxConcepts is how many concepts a Set can hold.
const MaxConcepts = 128

// A Set holds concepts. Its zero value is empty.
type Set struct{ low, high uint64 }

// Only returns the set that holds c alone.
func Only(c Concept) Set { return Set{1 << c, 1 << (c - 64)} }

// Or returns the union of two sets.
func (s Set) Or(t Set) Set { return Set{s.low | t.low, s.high | t.high} }

// And returns what two sets share.
func (s Set) And(t Set) Set { return Set{s.low & t.low, s.high & t.high} }

// Meets reports whether two sets share a concept.
func (s Set) Meets(t Set) bool { return s.low&t.low|s.high&t.high != 0 }

// Empty reports whether s holds nothing.
func (s Set) Empty() bool { return s.low|s.high == 0 }

// All yields the concepts in ascending order.
func (s Set) All() iter.Seq[Concept] {
	return func(yield func(Concept) bool) {
		for half, rest := range [2]uint64{s.low, s.high} {
			for ; rest != 0; rest &= rest - 1 {
				if !yield(Concept(half*64 + bits.TrailingZeros64(rest))) {
					return
				}
			}
		}
	}
}

// Without returns what is in s and not in t.
func (s Set) Without(t Set) Set { return Set{s.low &^ t.low, s.high &^ t.high} }

// Len returns how many concepts s holds.
func (s Set) Len() int { return bits.OnesCount64(s.low) + bits.OnesCount64(s.high) }
