package inline

import "strings"

type kind uint8

const (
	none     kind = iota
	word          // a name or number, with its sigil
	sign          // an operator; "." is always member access and "+" always joins text
	newline       // where a line ends a statement
	literal       // text
	template      // text with code in it: kids are literals and groups
	backtick      // a template that is run by the shell
	wildcard      // a template that is expanded as a glob
	pattern       // a regular expression
	group         // brackets: text is the opening one
)

type token struct {
	kind   kind
	spaced bool  // white space comes before it
	indent int32 // for a newline, that of the next line
	text   string
	kids   []token
}

// is reports whether t is the given word, sign or opening bracket.
func (t token) is(text string) bool {
	return t.text == text && (t.kind == word || t.kind == sign || t.kind == group)
}

// maxDepth bounds nested brackets, templates and calls.
const maxDepth = 64

type lexer struct {
	*syntax
	src     string
	at      int
	depth   int
	tooDeep bool
	resume  int // past the bodies of this line's heredocs, or 0
}

// tokens reads up to the bracket that closes the current group, or to the end.
func (l *lexer) tokens(closer byte) []token {
	l.depth++
	if l.depth > maxDepth {
		l.tooDeep, l.at = true, len(l.src)
	}
	defer func() { l.depth-- }()

	var out []token
	var last token
	for spaced := false; l.at < len(l.src); {
		c, rest := l.src[l.at], l.src[l.at:]
		if n := l.blank(rest); n > 0 {
			l.at, spaced = l.at+n, true
			continue
		}
		var next token
		switch c {
		case '\n':
			l.at, l.resume, spaced = max(l.at+1, l.resume), 0, true
			if l.Semicolons || closer == ')' || closer == ']' || l.Indents && closer != 0 {
				continue
			}
			if last.kind == newline {
				out = out[:len(out)-1]
			}
			indent := len(l.src) - l.at - len(strings.TrimLeft(l.src[l.at:], " \t"))
			next = token{kind: newline, indent: int32(indent)}
		case ')', ']', '}':
			l.at++
			if closer != 0 {
				return out
			}
			continue
		case '(', '[', '{':
			l.at++
			next = token{kind: group, text: rest[:1], kids: l.tokens(closing(c))}
		default:
			next = l.token(last, spaced)
		}
		if next.is(".") && last.kind == newline { // a chain of calls goes on
			out = out[:len(out)-1]
		}
		next.spaced, spaced = spaced, false
		out, last = append(out, next), next
	}
	return out
}

// blank returns the length of the white space or comment that rest starts with.
func (l *lexer) blank(rest string) int {
	switch c := rest[0]; {
	case c == '\n':
		return 0
	case c <= ' ':
		return 1
	case strings.HasPrefix(rest, "\\\n"), strings.HasPrefix(rest, "\\\r\n"):
		return through(rest, 0, "\n")
	case isWordByte(c) && c != '_':
		return 0
	}
	for _, comment := range l.Comments {
		start, end := comment[0], comment[1]
		if !strings.HasPrefix(rest, start) || start[0] == '=' && l.at > 0 && l.src[l.at-1] != '\n' {
			continue
		}
		n := through(rest, len(start), end)
		if end == "\n" && rest[n-1] == '\n' {
			n--
		}
		return n
	}
	return 0
}

func (l *lexer) token(last token, spaced bool) token {
	rest := l.src[l.at:]
	if quoted, ok := l.quoted(last, spaced); ok {
		return quoted
	}
	if n := l.nameLength(rest); n > 0 {
		l.at += n
		return token{kind: word, text: rest[:n]}
	}
	text := rest[:1]
	for _, long := range [...]string{"===", "!==", "...", "=>", "->", "::", "?.", "&.", "==", "!=", "<=", ">=", "=~", "!~", "&&", "||", "??", "+=", ".=", ":=", ">>", "<<", "//"} {
		if strings.HasPrefix(rest, long) {
			text = long
			break
		}
	}
	l.at += len(text)
	if common, ok := l.Signs[text]; ok {
		text = common
	}
	return token{kind: sign, text: text}
}

// nameLength returns the length of the name that text starts with, or 0.
func (l *lexer) nameLength(text string) int {
	n := 0
	if strings.IndexByte(l.Sigils, text[0]) >= 0 && len(text) > 1 {
		n = 1
		if !isWordByte(text[1]) {
			if text[0] == '$' && strings.IndexByte("#'\"`/!?@&,.", text[1]) >= 0 && l.Quoting != "" {
				return 2 + wordLength(text[2:]) // $#list and $' open no comment or string
			}
			if text[0] != '$' {
				return 0
			}
		}
	}
	n += wordLength(text[n:])
	if l.Quoting == "ruby" && n > 0 && n+1 < len(text) && (text[n] == '?' || text[n] == '!') && text[n+1] != '=' {
		n++
	}
	return n
}

func closing(open byte) byte {
	if i := strings.IndexByte("([{<", open); i >= 0 {
		return ")]}>"[i]
	}
	return open
}

// A cursor walks the tokens of one group.
type cursor struct {
	tokens []token
	at     int
}

func (c *cursor) done() bool { return c.at >= len(c.tokens) }

// peek returns the token so many places ahead, or the zero token.
func (c *cursor) peek(ahead int) token {
	if c.at+ahead >= len(c.tokens) {
		return token{}
	}
	return c.tokens[c.at+ahead]
}

func (c *cursor) next() token {
	next := c.peek(0)
	c.at = min(c.at+1, len(c.tokens))
	return next
}

// take moves past the next token if it is the one given.
func (c *cursor) take(text string) bool {
	if !c.peek(0).is(text) {
		return false
	}
	c.at++
	return true
}

// until moves to the end of the statement or to the first of stops, and returns what it passed.
func (c *cursor) until(stops ...string) []token {
	start := c.at
	for ; !c.done(); c.at++ {
		next := c.peek(0)
		if next.kind == newline || next.is(";") || next.isAny(stops...) {
			break
		}
	}
	return c.tokens[start:c.at]
}

func (t token) isAny(texts ...string) bool {
	for _, text := range texts {
		if t.is(text) {
			return true
		}
	}
	return false
}

// split cuts tokens at each separator.
func split(tokens []token, separator string) [][]token {
	var parts [][]token
	start := 0
	for i, t := range tokens {
		if t.is(separator) {
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	return append(parts, tokens[start:])
}
