// Package secrets finds the values of the user's real secrets, and masks them
// in strings and streams.
package secrets

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

const maskStart = "[wicket: masked "

// HasMask reports whether text holds a mask. Written to a secret file, it
// would take the place of the real value.
func HasMask(text []byte) bool { return bytes.Contains(text, []byte(maskStart)) }

// mask keeps a name from a file from carrying anything else into the output.
func mask(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < 0x80 && (isAlnum(byte(r)) || strings.ContainsRune("_-. ", r)) {
			return r
		}
		return -1
	}, name)
	return maskStart + name[:min(len(name), 64)] + "]"
}

// A pattern is one way that a secret can appear, and what takes its place.
type pattern struct {
	text, mask string
	wraps      bool // base64, which tools break into lines
}

const (
	headBytes  = 4 // patterns are indexed by this many first bytes
	filterBits = 18
)

// A Set is the secrets known at one moment. It never changes, and is safe for
// concurrent use. A nil Set holds none.
type Set struct {
	// One bit test rules out nearly every position. Unlike an automaton, this
	// costs no memory or set-up for each byte of a long key.
	filter [1 << filterBits / 64]uint64
	byHead map[uint32][]pattern // longest first
	starts map[string]bool      // each pattern's beginnings, shorter than a head
}

func filterBit(head uint32) uint32 { return head * 0x9E3779B1 >> (32 - filterBits) }

func newSet(secrets []secret) *Set {
	if len(secrets) == 0 {
		return nil
	}
	s := &Set{byHead: map[uint32][]pattern{}, starts: map[string]bool{}}
	seen := map[string]bool{}
	for _, secret := range secrets {
		for _, p := range secret.patterns() {
			if len(p.text) < headBytes || seen[p.text] {
				continue
			}
			seen[p.text] = true
			head := binary.LittleEndian.Uint32([]byte(p.text[:headBytes]))
			s.filter[filterBit(head)/64] |= 1 << (filterBit(head) % 64)
			s.byHead[head] = append(s.byHead[head], p)
			for n := 1; n < headBytes; n++ {
				s.starts[p.text[:n]] = true
			}
		}
	}
	for _, patterns := range s.byHead {
		slices.SortStableFunc(patterns, func(a, b pattern) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	return s
}

// Mask is for text that goes to the ledger or a card. It masks the known
// secrets, and also whatever has the shape of one.
func (s *Set) Mask(text string) string { return maskShapes(s.MaskKnown(text)) }

// MaskKnown masks the known secrets only, exactly as a Writer does.
func (s *Set) MaskKnown(text string) string {
	masked, _ := s.replace(nil, []byte(text), 0, true)
	return string(masked)
}

// replace masks text, using buffer if anything changes, and returns the result
// and how much of text it covers. Unless text is final, that stops where a
// secret may be starting. The first shown bytes have been given out already.
func (s *Set) replace(buffer, text []byte, shown int, final bool) (masked []byte, used int) {
	for {
		start, end, p := s.next(text, used, final)
		shownOrUsed := max(shown, used)
		plain := text[min(shownOrUsed, start):start]
		if p == nil {
			if len(buffer) == 0 {
				return plain, start
			}
			return append(buffer, plain...), start
		}
		if end > shown {
			buffer = append(append(buffer, plain...), p.mask...)
		}
		used = end
	}
}

// next finds the leftmost, longest match at or after from. With none, start is
// where text stops being certainly clean.
func (s *Set) next(text []byte, from int, final bool) (start, end int, match *pattern) {
	if s == nil {
		return len(text), 0, nil
	}
	i := from
	for ; ; i++ {
		i += s.skip(text[i:])
		if i+headBytes > len(text) {
			break
		}
		patterns := s.byHead[binary.LittleEndian.Uint32(text[i:])]
		for n := range patterns {
			length, cut := patterns[n].match(text[i:])
			if length > 0 {
				return i, i + length, &patterns[n]
			}
			if cut && !final {
				return i, 0, nil
			}
		}
	}
	for ; i < len(text) && !final; i++ {
		if s.starts[string(text[i:])] {
			return i, 0, nil
		}
	}
	return len(text), 0, nil
}

// skip returns how many positions of text the filter rules out.
func (s *Set) skip(text []byte) int {
	i := 0
	for ; i+headBytes <= len(text); i++ {
		bit := filterBit(binary.LittleEndian.Uint32(text[i : i+headBytes : i+headBytes]))
		if s.filter[bit/64]&(1<<(bit%64)) != 0 {
			break
		}
	}
	return i
}

// match returns the length of p at the start of text, or whether text ends inside it.
func (p *pattern) match(text []byte) (length int, cut bool) {
	matched, breaks := 0, 0
	for i, c := range text {
		switch {
		case c == p.text[matched]:
			matched, breaks = matched+1, 0
			if matched == len(p.text) {
				return i + 1, false
			}
		case p.wraps && (c == '\n' || c == '\r') && breaks < len("\r\n"):
			breaks++
		default:
			return 0, false
		}
	}
	return 0, true
}

var settingName = regexp.MustCompile(`^(export )?[A-Za-z_][A-Z0-9_]{0,40}=`)

// MaskValues leaves nothing of a secret file but the names that it sets. A line that an earlier version lacks says so.
func MaskValues(text, earlier string) string {
	var masked strings.Builder
	for line := range strings.Lines(text) {
		what := "value"
		if !strings.Contains("\n"+earlier+"\n", "\n"+strings.TrimSuffix(line, "\n")+"\n") {
			what = "new value"
		}
		if strings.TrimSpace(line) != "" {
			masked.WriteString(settingName.FindString(line) + mask(what))
		}
		masked.WriteByte('\n')
	}
	return masked.String()
}
