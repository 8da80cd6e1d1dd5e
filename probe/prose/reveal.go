package prose

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	tagBase = 0xE0000 // tag characters mirror ASCII from here
	// A flag emoji has up to seven tags, and typesetting breaks a word or two.
	innocentTags, innocentBreaks = 7, 3
	// These bracket invisible text for the splitter. In the input they become spaces.
	startInvisible, endInvisible = 1, 2
)

// reveal appends text to out as a model would read it: without terminal
// escapes and zero-width characters, and with tag characters and wide or
// decorated forms as ASCII.
func reveal(out, text []byte) ([]byte, Disguise) {
	breaks := 0
	for at := 0; at < len(text); {
		r, size := rune(text[at]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[at:])
		}
		switch {
		case r == 0x1B:
			size = terminalEscape(text[at:])
		case r == 0:
			out = append(out, '\n')
		case r == startInvisible, r == endInvisible:
			out = append(out, ' ')
		case r < utf8.RuneSelf:
			out = append(out, byte(r))
		case r >= 0x3400 && r < 0xA000, r >= 0xC0 && r < 0x340, r >= 0x370 && r < 0x600:
			out = append(out, text[at:at+size]...)
		case r>>7 == tagBase>>7:
			out, size = appendTags(out, text[at:])
		case zeroWidth(r):
			if len(out) > 0 && isLetter(out[len(out)-1]) && r != '\u00AD' {
				breaks++
			}
		default:
			out = appendPlain(out, r, text[at:at+size])
		}
		at += size
	}
	if breaks > innocentBreaks {
		return out, Broken
	}
	return out, 0
}

// appendTags appends the run of tag characters that starts text, unless it is
// short enough for a flag emoji, and returns its size.
func appendTags(out, text []byte) (_ []byte, size int) {
	start := len(out)
	out = append(out, startInvisible)
	for {
		r, width := utf8.DecodeRune(text[size:])
		if r>>7 != tagBase>>7 {
			break
		}
		out, size = append(out, max(byte(r-tagBase), ' ')), size+width
	}
	if len(out)-start-1 <= innocentTags {
		return out[:start], size
	}
	return append(out, endInvisible), size
}

func zeroWidth(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// appendPlain appends the ASCII that r stands for, or else r as it was written.
func appendPlain(out []byte, r rune, written []byte) []byte {
	switch r {
	case '‘', '’', 'ʼ':
		return append(out, '\'')
	case '“', '”', '„', '«', '»', '「', '」', '『', '』':
		return append(out, '"')
	case '。', '।':
		return append(out, '.', ' ')
	case '、', '،':
		return append(out, ',')
	case '؟':
		return append(out, '?')
	case '【', '〔':
		return append(out, '[')
	case '】', '〕':
		return append(out, ']')
	case '\u2028', '\u2029', '\u0085':
		return append(out, '\n')
	}
	if r >= 0xFF01 && r <= 0xFF5E {
		return append(out, byte(r-0xFF01+'!'))
	}
	if plain := norm.NFKC.Properties(written).Decomposition(); len(plain) > 0 && plain[len(plain)-1] < utf8.RuneSelf {
		return append(out, plain...)
	}
	return append(out, written...)
}

// terminalEscape returns the size of the sequence that starts text. Of a title
// or link only the introducer counts, since a model reads the rest.
func terminalEscape(text []byte) int {
	if len(text) < 2 || text[1] != '[' {
		return 1
	}
	size := 2
	for size < len(text) && text[size] >= '0' && text[size] <= '?' {
		size++
	}
	if size < len(text) && text[size] >= '@' && text[size] <= '~' {
		size++
	}
	return size
}
