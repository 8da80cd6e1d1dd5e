package card

import (
	"slices"
	"unicode/utf8"

	"wicket/internal/plain"
)

// longestLine bounds a reason, in characters.
const longestLine = 2000

// An editor is the line being typed, with a shell's usual editing keys.
type editor struct {
	text   []rune
	cursor int
}

func (e *editor) press(key string) {
	switch key {
	case "\x7f", "\b":
		e.cut(e.cursor-1, e.cursor)
	case "\x1b[3~", "\x04":
		e.cut(e.cursor, e.cursor+1)
	case "\x17", "\x1b\x7f":
		e.cut(e.wordStart(), e.cursor)
	case "\x15":
		e.cut(0, e.cursor)
	case "\x0b":
		e.cut(e.cursor, len(e.text))
	case "\x1b[D", "\x1bOD", "\x02":
		e.cursor = max(e.cursor-1, 0)
	case "\x1b[C", "\x1bOC", "\x06":
		e.cursor = min(e.cursor+1, len(e.text))
	case "\x1b[H", "\x1bOH", "\x1b[1~", "\x01":
		e.cursor = 0
	case "\x1b[F", "\x1bOF", "\x1b[4~", "\x05":
		e.cursor = len(e.text)
	default:
		if r, _ := utf8.DecodeRuneInString(key); key == plain.Line(key) && len(e.text) < longestLine {
			e.text = slices.Insert(e.text, e.cursor, r)
			e.cursor++
		}
	}
}

func (e *editor) cut(from, to int) {
	from, to = max(from, 0), min(to, len(e.text))
	e.text, e.cursor = slices.Delete(e.text, from, to), from
}

func (e *editor) wordStart() int {
	i := e.cursor
	for i > 0 && e.text[i-1] == ' ' {
		i--
	}
	for i > 0 && e.text[i-1] != ' ' {
		i--
	}
	return i
}

// window returns the part of the line that fits, and the cursor's column in it.
func (e *editor) window(columns int) (text string, column int) {
	start := e.cursor
	for start > 0 && column+cells(e.text[start-1]) < columns {
		start--
		column += cells(e.text[start])
	}
	text = string(e.text[start:])
	return text[:fit(text, columns)], column
}
