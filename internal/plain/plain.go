// Package plain makes text from an agent or a file safe to show on a terminal.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text escapes whatever could move the cursor, reorder or hide text: control,
// bidirectional and invisible characters, and bytes that are not UTF-8.
// Newlines and tabs stay.
func Text(s string) string { return escape(s, "\n\t") }

// Line is Text for a single line: newlines and tabs are escaped too.
func Line(s string) string { return escape(s, "") }

func escape(s, kept string) string {
	var out strings.Builder
	out.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case visible(r) || strings.ContainsRune(kept, r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
		s = s[size:]
	}
	return out.String()
}

func visible(r rune) bool {
	return unicode.IsGraphic(r) && (r < utf8.RuneSelf || !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r))
}
