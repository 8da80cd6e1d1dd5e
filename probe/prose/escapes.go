package prose

import (
	"bytes"
	"html"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// unescape appends text to out with JSON, C, URL and HTML escapes undone. The
// result is never longer, so out may share its start with text.
func unescape(out, text []byte) []byte {
	for at := 0; at < len(text); {
		start := at
		for at < len(text)-1 && text[at] != '\\' && text[at]-'%' > '&'-'%' {
			at++
		}
		out = append(out, text[start:at]...)
		c, rest := text[at], text[at+1:]
		r, size := rune(0), 0
		switch c {
		case '\\':
			r, size = backslash(rest)
		case '&':
			r, size = entity(text[at:])
		case '%':
			if value, ok := hexadecimal(rest, 2); ok {
				c, at = byte(value), at+2
			}
		}
		switch {
		case size == 0:
			out = append(out, c)
		case c == '\\' && rest[0] == 'x':
			out = append(out, byte(r))
		default:
			out = utf8.AppendRune(out, r)
		}
		at += 1 + size
	}
	return out
}

// backslash reads what follows a backslash, and returns 0 bytes if it is no escape.
func backslash(text []byte) (r rune, size int) {
	if len(text) == 0 {
		return 0, 0
	}
	digits := 4
	switch text[0] {
	case 'n':
		return '\n', 1
	case 't', 'r':
		return ' ', 1
	case '"', '\'', '/', '\\':
		return rune(text[0]), 1
	case 'x':
		digits = 2
	case 'U':
		digits = 8
	case 'u':
	default:
		return 0, 0
	}
	r, ok := hexadecimal(text[1:], digits)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) && bytes.HasPrefix(text[5:], []byte(`\u`)) {
		if low, ok := hexadecimal(text[7:], 4); ok {
			return utf16.DecodeRune(r, low), 11
		}
	}
	return r, 1 + digits
}

// entity reads an HTML character reference, and returns its size without the ampersand.
func entity(text []byte) (r rune, size int) {
	size = bytes.IndexByte(text[:min(len(text), 11)], ';')
	if size < 3 {
		return 0, 0
	}
	decoded := html.UnescapeString(string(text[:size+1]))
	if r, width := utf8.DecodeRuneInString(decoded); width == len(decoded) {
		return r, size
	}
	return 0, 0
}

func hexadecimal(text []byte, digits int) (value rune, ok bool) {
	if len(text) < digits {
		return 0, false
	}
	for _, c := range text[:digits] {
		switch lower := c | 0x20; {
		case c >= '0' && c <= '9':
			value = value<<4 | rune(c-'0')
		case lower >= 'a' && lower <= 'f':
			value = value<<4 | rune(lower-'a'+10)
		default:
			return 0, false
		}
	}
	return value, true
}

const (
	tagBase = 0xE0000 // tag characters mirror ASCII from here
	// A flag emoji has up to six tag letters, and typesetting breaks a word or two.
	innocentTags, innocentBreaks = 6, 3
)

// reveal appends text to out as a model would read it: without terminal
// escapes and zero-width characters, and with tag characters and wide or
// decorated forms as ASCII.
func reveal(out, text []byte) ([]byte, Disguise) {
	var found Disguise
	tags, breaks := 0, 0
	for at := 0; at < len(text); {
		r, size := rune(text[at]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[at:])
		}
		if tags > 0 && r>>7 != tagBase>>7 {
			out, tags = append(out, ' '), 0
		}
		switch {
		case r == 0x1B:
			size = terminalEscape(text[at:])
		case r == 0:
			out = append(out, '\n')
		case r < utf8.RuneSelf:
			out = append(out, byte(r))
		case r >= 0x3400 && r < 0xA000, r >= 0xC0 && r < 0x340, r >= 0x370 && r < 0x600:
			out = append(out, text[at:at+size]...)
		case r>>7 == tagBase>>7:
			if tags++; tags == 1 {
				out = append(out, ' ')
			} else if tags > innocentTags+1 {
				found |= Invisible
			}
			out = append(out, max(byte(r-tagBase), ' '))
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
		found |= Broken
	}
	return out, found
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
