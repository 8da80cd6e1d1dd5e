package card

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A style is a set of SGR parameters. It only ever repeats what the words say.
type style string

const (
	normal  style = ""
	bold    style = "1"
	warning style = "1;33"
	danger  style = "1;31"
	added   style = "32"
	removed style = "31"
)

// A painter applies styles as far as the terminal and the person want them.
type painter int

const (
	unstyled painter = iota
	colourless
	coloured
)

func (p painter) paint(s style, text string) string {
	if p == unstyled || s == normal || text == "" {
		return text
	}
	if p == colourless {
		s = bold
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[m"
}

// cells is how many columns a character takes. Where terminals disagree it
// errs on the wide side, so that nothing is pushed out of sight.
func cells(r rune) int {
	const emojiSelector = 0xfe0f
	if r < utf8.RuneSelf || r == emojiSelector {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func widthOf(text string) int {
	total := 0
	for _, r := range text {
		total += cells(r)
	}
	return total
}

// fit returns the length in bytes of the start of text that fits, and at least one character.
func fit(text string, columns int) int {
	for i, r := range text {
		columns -= cells(r)
		if columns < 0 && i > 0 {
			return i
		}
	}
	return len(text)
}

func clip(text string, columns int) string {
	if fit(text, columns) == len(text) {
		return text
	}
	return text[:fit(text, columns-1)] + "…"
}

// wrap breaks one line into rows, after a space where it can. It drops nothing.
func wrap(text string, columns int) []string {
	var rows []string
	for {
		end := fit(text, columns)
		if end == len(text) {
			return append(rows, text)
		}
		if space := strings.LastIndexByte(text[:end], ' '); space > end/3 {
			end = space + 1
		}
		rows, text = append(rows, text[:end]), text[end:]
	}
}
