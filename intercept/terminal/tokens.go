package terminal

import (
	"bytes"
	"unicode/utf8"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	// tokenLimit bounds an unfinished reply; the longest is a clipboard's content.
	tokenLimit = 1 << 20
)

// A tokenKind says who a piece of the terminal's input is for.
type tokenKind int

const (
	key   tokenKind = iota
	reply           // to the program's query, or a report that it asked for
	mouse           // still on its way when reporting was switched off
)

// nextToken measures the first character or sequence of data. Its length is 0 if it is unfinished.
func nextToken(data []byte) (int, tokenKind) {
	if data[0] != esc {
		if !utf8.FullRune(data) {
			return 0, key
		}
		_, size := utf8.DecodeRune(data)
		return size, key
	}
	if len(data) == 1 {
		return 0, key
	}
	if len(data) > tokenLimit {
		return len(data), key
	}
	switch data[1] {
	case esc:
		return 1, key
	case '[':
		return controlToken(data)
	case ']', 'P', '_':
		return stringToken(data)
	case 'O':
		return whole(data, 3), key
	}
	return 2, key
}

func whole(data []byte, length int) int {
	if len(data) < length {
		return 0
	}
	return length
}

func controlToken(data []byte) (int, tokenKind) {
	for i := 2; i < len(data); i++ {
		switch final := data[i]; {
		case final < ' ':
			return i, key
		case final < '@':
		case final == 'M' && i == 2:
			return whole(data, 6), mouse
		case final == 'M', data[2] == '<':
			return i + 1, mouse
		case data[2] == '?', data[2] == '>', bytes.IndexByte([]byte("RntyIO"), final) >= 0:
			return i + 1, reply
		default:
			return i + 1, key
		}
	}
	return 0, key
}

func stringToken(data []byte) (int, tokenKind) {
	end := bytes.IndexAny(data[2:], "\a\x1b") + 2
	switch {
	case end < 2:
		return 0, reply
	case data[end] == bell:
		return end + 1, reply
	case end+1 < len(data) && data[end+1] != '\\': // Alt and a key, then something else
		return end, key
	}
	return whole(data, end+2), reply
}

// A pasteWatch follows the marks of bracketed paste, however reads divide them.
type pasteWatch struct {
	open    bool
	matched int
}

// advance consumes data up to and including the next mark, and returns how much that was.
func (p *pasteWatch) advance(data []byte) int {
	mark := pasteStart
	if p.open {
		mark = pasteEnd
	}
	for i, b := range data {
		if b != mark[p.matched] {
			p.matched = 0
		}
		if b == mark[p.matched] {
			p.matched++
		}
		if p.matched == len(mark) {
			*p = pasteWatch{open: !p.open}
			return i + 1
		}
	}
	return len(data)
}
