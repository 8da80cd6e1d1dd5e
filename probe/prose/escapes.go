package prose

import (
	"bytes"
	"html"
	"unicode/utf16"
	"unicode/utf8"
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
