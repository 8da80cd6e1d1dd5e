package inline

import (
	"cmp"
	"strconv"
	"strings"
)

// quoted reads a string, regular expression or heredoc, if one starts here.
func (l *lexer) quoted(last token, spaced bool) (token, bool) {
	rest := l.src[l.at:]
	switch c := rest[0]; {
	case l.Indents:
		return l.pythonString(rest)
	case c == '"':
		return l.delimited(template, l.Interpolates), true
	case c == '\'' && l.Interpolates == "":
		return l.delimited(template, ""), true
	case c == '\'':
		return l.delimited(literal, ""), true
	case c == '`' && l.Interpolates == "":
		return l.delimited(template, "${"), true
	case c == '`':
		return l.delimited(backtick, l.Interpolates), true
	case l.Heredoc != "" && strings.HasPrefix(rest, l.Heredoc):
		return l.heredoc()
	case c == '/' && l.Patterns && startsValue(last, spaced, rest):
		return l.regexp(rest), true
	case l.Quoting == "perl" && !last.is("."):
		return l.perlQuote(rest, last, spaced)
	case l.Quoting == "ruby" && c == '%' && startsValue(last, spaced, rest):
		return l.rubyQuote(rest)
	}
	return token{}, false
}

// startsValue reports whether an ambiguous sign, such as a slash, opens a value and is no operator.
func startsValue(last token, spaced bool, rest string) bool {
	switch last.kind {
	case none, sign, newline:
		return true
	case word:
		return last.isAny("return", "if", "unless", "and", "or", "not", "split", "grep", "when", "while") ||
			spaced && len(rest) > 1 && rest[1] != ' ' && last.text[0] > '@'
	case group:
		return last.is("{")
	}
	return false
}

func (l *lexer) regexp(rest string) token {
	n, inClass := 1, false
	for ; n < len(rest) && rest[n] != '\n' && (inClass || rest[n] != '/'); n++ {
		switch rest[n] {
		case '\\':
			n++
		case '[', ']':
			inClass = rest[n] == '['
		}
	}
	if n < len(rest) && rest[n] == '/' {
		n += 1 + wordLength(rest[n+1:])
	}
	l.at += min(n, len(rest))
	return token{kind: pattern}
}

func (l *lexer) pythonString(rest string) (token, bool) {
	n := 0
	for n < min(2, len(rest)-1) && strings.IndexByte("rbfu", rest[n]|0x20) >= 0 {
		n++
	}
	if rest[n] != '"' && rest[n] != '\'' {
		return token{}, false
	}
	prefix, end := strings.ToLower(rest[:n]), rest[n:n+1]
	if triple := strings.Repeat(end, 3); strings.HasPrefix(rest[n:], triple) {
		end = triple
	}
	l.at += n + len(end)
	opener := ""
	if strings.Contains(prefix, "f") {
		opener = "{"
	}
	return l.body(template, "", end, opener, strings.Contains(prefix, "r")), true
}

func (l *lexer) perlQuote(rest string, last token, spaced bool) (token, bool) {
	if rest[0] == '<' && startsValue(last, spaced, rest) {
		inside, _, closed := strings.Cut(rest[1:min(len(rest), 256)], ">")
		if closed && strings.ContainsAny(inside, "*?") {
			return l.delimited(wildcard, l.Interpolates), true
		} else if closed && wordLength(strings.TrimPrefix(inside, "$")) == len(strings.TrimPrefix(inside, "$")) {
			l.at += len(inside) + 2
			return token{kind: group, text: "(", kids: []token{{kind: word, text: cmp.Or(inside, "STDIN")}}}, true
		}
	}
	n := wordLength(rest)
	if n == 0 || n > 2 || n == len(rest) || strings.IndexByte("/|!#({[<'\"~@%:", rest[n]) < 0 || last.is("-") {
		return token{}, false
	}
	switch name := rest[:n]; name {
	case "q", "qq", "qx", "qw", "qr", "m":
		l.at += n
		return l.quoteLike(map[string]byte{"q": 'q', "qq": 'Q', "qx": 'x', "qw": 'w', "qr": 'r', "m": 'r'}[name]), true
	case "s", "tr", "y":
		l.at += n
		l.delimited(literal, "")
		if closing(rest[n]) == rest[n] {
			l.at-- // the middle delimiter also opens the replacement
		}
		l.at = len(l.src) - len(strings.TrimLeft(l.src[l.at:], " \n"))
		if l.at < len(l.src) {
			return l.quoteLike('r'), true
		}
		return token{kind: pattern}, true
	}
	return token{}, false
}

func (l *lexer) rubyQuote(rest string) (token, bool) {
	n, letter := 1, byte('Q')
	if len(rest) > 2 && strings.IndexByte("qQwWiIxr", rest[1]) >= 0 {
		n, letter = 2, rest[1]
	}
	if n >= len(rest) || strings.IndexByte("([{<|!/", rest[n]) < 0 {
		return token{}, false
	}
	l.at += n
	return l.quoteLike(letter), true
}

// quoteLike reads text in delimiters of the writer's choice. The letter is Ruby's for its kind.
func (l *lexer) quoteLike(letter byte) token {
	switch letter {
	case 'Q':
		return l.delimited(template, l.Interpolates)
	case 'x':
		return l.delimited(backtick, l.Interpolates)
	case 'q':
		return l.delimited(literal, "")
	case 'r':
		l.delimited(literal, "")
		l.at += wordLength(l.src[l.at:])
		return token{kind: pattern}
	}
	list := token{kind: group, text: "["}
	for field := range strings.FieldsSeq(l.delimited(literal, "").text) {
		list.kids = append(list.kids, token{kind: literal, text: field}, token{kind: sign, text: ","})
	}
	return list
}

func (l *lexer) heredoc() (token, bool) {
	rest := strings.TrimLeft(l.src[l.at+len(l.Heredoc):], "~-")
	bare := strings.TrimLeft(rest, `'"`)
	name := bare[:wordLength(bare)]
	if name == "" || name[0] <= '9' || len(bare) == len(rest) && name != strings.ToUpper(name) {
		return token{}, false
	}
	l.at = min(len(l.src), len(l.src)-len(bare)+len(name)+len(rest)-len(bare))
	if l.resume == 0 {
		l.resume = l.at + through(l.src[l.at:], 0, "\n")
	}
	start, end := l.resume, l.resume
	for line := range strings.Lines(l.src[start:]) {
		if trimmed := strings.TrimLeft(line, " \t"); trimmed[:wordLength(trimmed)] == name {
			l.resume += len(line) - len(trimmed) + len(name)
			break
		}
		l.resume += len(line)
		end = l.resume
	}
	if rest[0] == '\'' {
		return token{kind: literal, text: l.src[start:end]}, true
	}
	inner := lexer{syntax: l.syntax, src: l.src[start:end], depth: l.depth + 1}
	return inner.body(template, "", "\x00", l.Interpolates, false), true
}

// delimited reads from the delimiter at hand to its partner.
func (l *lexer) delimited(as kind, opener string) token {
	start := l.src[l.at : l.at+1]
	l.at++
	end := string([]byte{closing(start[0])})
	if end == start {
		start = ""
	}
	return l.body(as, start, end, opener, as == literal)
}

// body reads text up to end, which nests with start. The opener brings in code: "{", "${", "#{" or "$".
func (l *lexer) body(as kind, start, end, opener string, raw bool) token {
	var parts []token
	var text strings.Builder
	for nested := 0; l.at < len(l.src); {
		rest := l.src[l.at:]
		if strings.HasPrefix(rest, end) {
			nested--
			if nested < 0 {
				l.at += len(end)
				break
			}
		} else if start != "" && rest[0] == start[0] {
			nested++
		}
		if rest[0] == '\\' && len(rest) > 1 {
			l.at += unescape(&text, rest, raw)
		} else if code, ok := l.embedded(rest, opener); ok {
			parts = append(parts, token{kind: literal, text: text.String()}, token{kind: group, text: "(", kids: code})
			text.Reset()
		} else {
			text.WriteByte(rest[0])
			l.at++
		}
	}
	tail := token{kind: literal, text: text.String()}
	if len(parts) == 0 && as <= template {
		return tail
	}
	return token{kind: as, kids: append(parts, tail)}
}

// embedded reads the code that rest starts with, inside a string.
func (l *lexer) embedded(rest, opener string) ([]token, bool) {
	switch {
	case opener == "" || len(rest) < 2:
	case opener == "{" && strings.HasPrefix(rest, "{{"):
		l.at++
	case opener == "{" && rest[0] == '{':
		// A format specification is not code, so the field ends at its brace whatever is in it.
		n := through(rest, 0, "}")
		l.at += n
		field := lexer{syntax: l.syntax, src: rest[1:n], depth: l.depth}
		return split(field.tokens('}'), ":")[0], true
	case opener == "$" && strings.HasPrefix(rest, "{$") && l.Quoting == "":
		l.at++
		return l.tokens('}'), true
	case opener == "$" && rest[0] == '$' && isWordByte(rest[1]):
		n := 1 + wordLength(rest[1:])
		code := []token{{kind: word, text: rest[:n]}}
		l.at += n
		if n < len(rest) && (rest[n] == '{' || rest[n] == '[') {
			key := rest[n+1:]
			if size := wordLength(key); size < len(key) && key[size] == closing(rest[n]) {
				l.at += size + 2
				code = append(code, token{kind: group, text: "[", kids: []token{{kind: literal, text: key[:size]}}})
			}
		}
		return code, true
	case len(opener) == 2 && strings.HasPrefix(rest, opener):
		l.at += 2
		return l.tokens('}'), true
	}
	return nil, false
}

// unescape writes the character that the escape at the start of text stands for, and returns the escape's length.
func unescape(out *strings.Builder, text string, raw bool) int {
	if raw && text[1] != '\'' && text[1] != '\\' {
		out.WriteString(text[:2])
		return 2
	}
	if char, _, tail, err := strconv.UnquoteChar(text, 0); err == nil {
		out.WriteRune(char)
		return len(text) - len(tail)
	}
	if text[1] != '\n' {
		out.WriteByte(text[1])
	}
	return 2
}
