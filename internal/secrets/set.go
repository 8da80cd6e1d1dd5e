// Package secrets finds the values of the user's real secrets, and masks them
// in strings and streams.
package secrets

import (
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"strings"
)

// A pattern is one way that a secret can appear.
type pattern struct {
	text  string
	of    *label
	least int32 // how much of text is enough
	wraps bool  // base64, which tools break into lines
}

// A label is a secret's name, and what takes its place.
type label struct{ name, mask string }

const (
	headBytes   = 4   // patterns are indexed by this many first bytes
	bitsPerHead = 128 // so that the filter passes under one position in a hundred
)

// A Set is the secrets known at one moment. It never changes, and is safe for
// concurrent use. A nil Set holds none.
type Set struct {
	// One bit test rules out nearly every position. Unlike an automaton, this
	// costs no memory or set-up for each byte of a long key.
	filter   []uint64
	shift    uint32
	patterns []pattern       // in the order of their words in the filter
	first    []int32         // for each such word, where its patterns start
	starts   map[uint32]bool // each pattern's beginnings, shorter than a head
	masks    map[string]bool
	names    map[string]bool
}

func (s *Set) bitOf(head uint32) uint32 { return head * 0x9E3779B1 >> (s.shift & 31) }

func headOf(text string) uint32 { return binary.LittleEndian.Uint32([]byte(text[:headBytes])) }

// startOf is the key of up to three bytes.
func startOf[T string | []byte](text T) uint32 {
	key := uint32(1)
	for i := range len(text) {
		key = key<<8 | uint32(text[i])
	}
	return key
}

func newSet(secrets []secret) *Set {
	if len(secrets) == 0 {
		return nil
	}
	s := &Set{starts: map[uint32]bool{}, masks: map[string]bool{}, names: map[string]bool{}}
	var all []pattern
	for _, secret := range secrets {
		all = secret.appendPatterns(all)
		s.masks[mask(secret.name)], s.names[secret.name] = true, true
	}
	size := min(max(bits.Len(uint(len(all)*bitsPerHead)), 17), 26)
	s.filter, s.shift = make([]uint64, 1<<size/64), uint32(32-size)
	s.patterns, s.first = make([]pattern, len(all)), make([]int32, len(s.filter)+1)
	for _, p := range all {
		bit := s.bitOf(headOf(p.text))
		s.filter[bit/64] |= 1 << (bit % 64)
		s.first[bit/64]++
		for n := 1; n < headBytes; n++ {
			s.starts[startOf(p.text[:n])] = true
		}
	}
	for word := range s.filter {
		s.first[word+1] += s.first[word]
	}
	for i := len(all) - 1; i >= 0; i-- {
		word := s.bitOf(headOf(all[i].text)) / 64
		s.first[word]--
		s.patterns[s.first[word]] = all[i]
	}
	return s
}

// Names returns those of the secrets, in order.
func (s *Set) Names() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.names))
}

// Variables returns the names in an environment that are those of secrets.
func (s *Set) Variables(env []string) (names []string) {
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); s != nil && s.names[name] && value != "" {
			names = append(names, name)
		}
	}
	return names
}

// Find returns the name of the first secret in text, or "". What except also holds is passed over.
func (s *Set) Find(text []byte, except func(found []byte) bool) string {
	for from := 0; s != nil; {
		at, length, p := s.next(text, from, true)
		if p == nil {
			break
		}
		from = at + length
		if except == nil || !except(text[at:from]) {
			return p.of.name
		}
	}
	return ""
}

// next finds the leftmost, longest match at or after from. With none, start is
// where text stops being certainly clean.
func (s *Set) next(text []byte, from int, final bool) (start, length int, match *pattern) {
	i := from
	for ; ; i++ {
		i += s.skip(text[i:])
		if i+headBytes > len(text) {
			break
		}
		word := s.bitOf(binary.LittleEndian.Uint32(text[i:])) / 64
		for n := s.first[word]; n < s.first[word+1]; n++ {
			matched, cut := s.patterns[n].match(text[i:])
			if cut && !final {
				return i, 0, nil
			}
			if matched > length {
				length, match = matched, &s.patterns[n]
			}
		}
		if match != nil {
			return i, length, match
		}
	}
	for ; i < len(text) && !final; i++ {
		if s.starts[startOf(text[i:])] {
			return i, 0, nil
		}
	}
	return len(text), 0, nil
}

// skip returns how many positions of text the filter rules out.
func (s *Set) skip(text []byte) int {
	i, filter, shift := 0, s.filter, s.shift&31
	for ; i+headBytes <= len(text); i++ {
		bit := binary.LittleEndian.Uint32(text[i:i+headBytes:i+headBytes]) * 0x9E3779B1 >> shift
		if filter[bit/64]&(1<<(bit%64)) != 0 {
			break
		}
	}
	return i
}

// match returns how much of the start of text is p, if that is enough, and whether text ends inside p.
func (p *pattern) match(text []byte) (length int, cut bool) {
	matched, breaks := 0, 0
	for i, c := range text {
		switch {
		case c == p.text[matched]:
			matched, breaks = matched+1, 0
			if matched >= int(p.least) {
				length = i + 1
			}
			if matched == len(p.text) {
				return length, false
			}
		case p.wraps && matched > 0 && (c == '\n' || c == '\r') && breaks < len("\r\n"):
			breaks++
		default:
			return length, false
		}
	}
	return length, true
}
