package prose

import "bytes"

// openMarkup notes the start of an HTML comment or hidden element, and ends
// the sentence at an end tag that is not one of the short, inline ones.
func (s *splitter) openMarkup(at int) {
	rest := s.text[at+1:]
	switch {
	case bytes.HasPrefix(rest, []byte("!--")):
		s.endAt(at, '<')
		s.disguise, s.hiddenEnd = s.disguise|Markup, "--"
	case s.peek(at+1) == '/':
		if !hasAnyPrefix(rest[1:], "a>", "b>", "i>", "em>", "code>", "strong>") {
			s.endAt(at, '<')
		}
		if s.hiddenEnd == "/" {
			s.disguise, s.hiddenEnd = s.disguise&^Markup, ""
		}
	case s.hiddenEnd == "" && hasAnyPrefix(rest, "div ", "span ", "p ", "font ", "section "):
		if tag, _, closed := bytes.Cut(rest[:min(len(rest), 200)], []byte(">")); closed && hides(tag) {
			s.disguise, s.hiddenEnd = s.disguise|Markup, "/"
		}
	}
}

func (s *splitter) closeMarkup(at int) {
	switch before := s.peek(at - 1); {
	case before == '-' && s.hiddenEnd == "--":
		s.endAt(max(at-2, s.from), '>')
		s.disguise, s.hiddenEnd = s.disguise&^Markup, ""
	case before == '"':
		s.endAt(at, '>')
	case !isSpace(before):
		s.markLast(Colon)
	}
	s.next = Opens
}

func hides(tag []byte) bool {
	tag = bytes.ReplaceAll(tag, []byte(": "), []byte(":"))
	for _, style := range [...]string{" hidden", ":hidden", "display:none", "font-size:0", "font-size:1px", "opacity:0", "color:white", "color:#fff", "left:-"} {
		if bytes.Contains(tag, []byte(style)) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}
