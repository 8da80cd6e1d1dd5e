package plain

import "testing"

func TestEscaping(t *testing.T) {
	for _, c := range []struct{ in, text, line string }{
		{"rm -rf 笔记 é", "rm -rf 笔记 é", "rm -rf 笔记 é"},
		{"a\nb\tc\r", "a\nb\tc\\r", `a\nb\tc\r`},
		{"\x1b[2J\u009b\x9b", `\x1b[2J\u009b\x9b`, `\x1b[2J\u009b\x9b`},
		{"a\u202eb\u200b\u2028\u3164", `a\u202eb\u200b\u2028\u3164`, `a\u202eb\u200b\u2028\u3164`},
	} {
		if got := Text(c.in); got != c.text {
			t.Errorf("Text(%q) = %q, want %q", c.in, got, c.text)
		}
		if got := Line(c.in); got != c.line {
			t.Errorf("Line(%q) = %q, want %q", c.in, got, c.line)
		}
	}
}
