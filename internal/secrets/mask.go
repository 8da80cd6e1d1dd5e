package secrets

import (
	"regexp"
	"strings"
)

const maskStart = "[wicket: masked "

// HasMask reports whether text holds a mask. Written to a file, it would take the place of the real value.
func HasMask(text []byte) bool { return strings.Contains(string(text), maskStart) }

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

// Mask is for text that goes to the ledger or a card. It masks the known
// secrets, and also whatever has the shape of one.
func (s *Set) Mask(text string) string { return maskShapes(s.MaskKnown(text)) }

// MaskKnown masks the known secrets only, exactly as a Writer does.
func (s *Set) MaskKnown(text string) string {
	masked, _ := s.replace([]byte(text), 0, true)
	return string(masked)
}

// StandsIn reports whether text holds the mask of one of these secrets, and does not merely speak of masks.
func (s *Set) StandsIn(text string) bool {
	for _, after := range strings.Split(text, maskStart)[1:] {
		name, _, _ := strings.Cut(after, "]")
		if s != nil && s.masks[maskStart+name+"]"] {
			return true
		}
	}
	return false
}

// replace masks text, and returns the result and how much of text it covers. Unless text is final,
// that stops where a secret may be starting. The first shown bytes have been given out already.
func (s *Set) replace(text []byte, shown int, final bool) (masked []byte, used int) {
	if s == nil {
		return text[shown:], len(text)
	}
	seen := withoutColours(text)
	for from := 0; ; {
		at, length, p := s.next(seen.text, from, final)
		start := seen.offset(at)
		if !final {
			start = min(start, seen.end)
		}
		before := text[min(max(shown, used), start):start]
		if p == nil {
			if masked == nil {
				return before, start
			}
			return append(masked, before...), start
		}
		from = at + length
		end := seen.offset(from-1) + 1
		if end > shown {
			masked = appendColours(append(append(masked, before...), p.of.mask...), text[max(start, shown):end])
		}
		used = end
	}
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
