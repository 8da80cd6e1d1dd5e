package secrets

import (
	"bytes"
	"sort"
)

// An uncoloured is text as a reader sees it: grep and diff put colour codes in the middle of a value.
type uncoloured struct {
	text []byte
	gaps []gap
	end  int // of the raw text, or where a code starts that its end cuts short
}

// A gap says how many bytes of codes were left out, in all, before a position.
type gap struct{ at, skipped int }

func withoutColours(raw []byte) uncoloured {
	seen, done := uncoloured{end: len(raw)}, 0
	for i := 0; ; {
		n := bytes.IndexByte(raw[i:], '\x1b')
		if n < 0 {
			break
		}
		i += n
		length := colourCodes(raw[i:])
		if length > 0 {
			if seen.text == nil {
				seen.text = make([]byte, 0, len(raw))
			}
			seen.text, done = append(seen.text, raw[done:i]...), i+length
			seen.gaps = append(seen.gaps, gap{len(seen.text), done - len(seen.text)})
		}
		i = min(i+length+1, len(raw))
	}
	if done == 0 {
		return uncoloured{text: raw, end: len(raw)}
	}
	if last := raw[len(raw)-1]; done == len(raw) && last != 'm' && last != 'K' {
		seen.end = bytes.LastIndexByte(raw, '\x1b')
	}
	seen.text = append(seen.text, raw[done:]...)
	return seen
}

// offset returns where a position of the text is among the codes.
func (u *uncoloured) offset(at int) int {
	before := sort.Search(len(u.gaps), func(i int) bool { return u.gaps[i].at > at })
	if before == 0 {
		return at
	}
	return at + u.gaps[before-1].skipped
}

// colourCodes returns the length of the codes that start text. One that the text's end cuts short counts too.
func colourCodes(text []byte) (length int) {
	const longest = 128 // more than any highlighter writes between two characters
	for length < min(len(text), longest) && text[length] == '\x1b' {
		end := length + 1
		if end < len(text) && text[end] != '[' {
			break
		}
		for end++; end < min(len(text), longest) && (isDigit(text[end]) || text[end] == ';' || text[end] == ':'); {
			end++
		}
		if end < len(text) && text[end] != 'm' && text[end] != 'K' {
			break
		}
		length = min(end+1, len(text))
	}
	return length
}

// appendColours keeps the codes of a masked value, so that what follows has the colour that it would have had.
func appendColours(masked, value []byte) []byte {
	for i := 0; i < len(value); i++ {
		masked = append(masked, value[i:i+colourCodes(value[i:])]...)
		i += colourCodes(value[i:])
	}
	return masked
}
