package inline

import (
	"slices"
	"strconv"
	"strings"

	"wicket/internal/action"
)

// expression walks operands and the operators between them.
func (w *walker) expression(c *cursor) value {
	if w.depth >= 4*maxDepth {
		w.spawn(Hole, "")
		c.at = len(c.tokens)
		return value{}
	}
	w.depth++
	defer func() { w.depth-- }()

	left := w.sum(c)
	for op := c.peek(0); op.kind == sign || op.kind == word; op = c.peek(0) {
		switch op.text {
		case "=", ":=", "+=":
			c.next()
			right := w.expression(c)
			if op.is("+=") {
				right = concat(left, right)
			}
			if left.ref != "" {
				w.variables[left.ref] = right
			}
			return right
		case "as":
			if c.next(); w.lib.Syntax.Indents {
				w.bind([]token{c.next()}, left)
			}
		case "||", "or", "??":
			left = w.withDefault(left, w.after(c))
		case "?", "if":
			if op.is("if") && (!w.lib.Syntax.Indents || c.at == 0) {
				return left
			}
			middle := w.expression(c.past())
			if op.is("if") {
				middle = left
			}
			if !c.take(":") && !c.take("else") {
				return middle
			}
			return either(middle, w.expression(c))
		case "not": // not in
			c.next()
		case "&&", "and":
			left = w.after(c)
		case "|", "<":
			w.pipeOrCompare(c, left)
			left = value{}
		case "==", "===", "!=", "!==", ">", "<=", ">=", "=~", "!~", "in", "is", "eq", "ne", "-", "*", "&", "<<", "//":
			w.after(c)
			left = value{}
		default:
			return left
		}
	}
	return left
}

func (c *cursor) past() *cursor {
	c.next()
	return c
}

// after walks the operand that follows an operator, which may be on the next line.
func (w *walker) after(c *cursor) value { return w.sum(c.past()) }

// withDefault returns what "a or b" gives.
func (w *walker) withDefault(a, b value) value {
	if len(b.texts) == 0 {
		return a
	}
	if len(a.texts) == 0 || strings.Contains(w.expand(a.only()), Hole) {
		b.sources = derived(a, b).sources
		return b // what is not set here is most likely not set at all
	}
	return a
}

// pipeOrCompare walks awk's "command" | getline and getline < "file"; elsewhere the signs only compute.
func (w *walker) pipeOrCompare(c *cursor, left value) {
	op, right := c.peek(0), w.after(c)
	if op.is("|") && right.name == "getline" {
		w.openByMode("|", left)
	} else if op.is("<") && left.name == "getline" {
		w.touch(action.Effect{Op: action.Read}, right, value{})
	}
}

// sum walks operands joined by the operators that build text and paths.
func (w *walker) sum(c *cursor) value {
	left := w.operand(c)
	for {
		switch next := c.peek(0); {
		case next.is("+"):
			left = concat(left, w.operand(c.past()))
		case next.is("/"):
			kind := left.name
			left = combine(left, w.operand(c.past()), joinPath)
			left.name = kind
		case next.is("%"):
			right := w.operand(c.past())
			if right.items == nil {
				right.items = []value{right}
			}
			left = format(left, right.items, right.fields)
		case w.lib.Syntax.Indents && (next.kind == literal || next.kind == template),
			w.lib.Syntax.Redirects && startsOperand(next) && left.name != "getline":
			left = concat(left, w.operand(c))
		default:
			return left
		}
	}
}

func startsOperand(t token) bool {
	if t.kind == word {
		return !t.isAny("if", "unless", "for", "foreach", "while", "or", "and", "do", "end", "else", "then", "in", "rescue", "print", "printf", "eq", "ne")
	}
	return t.kind >= literal && !t.is("{")
}

// operand walks one value with its members, indexes and calls.
func (w *walker) operand(c *cursor) value {
	negated := false
	for t := c.peek(0); t.kind == newline && c.at > 0 && c.tokens[c.at-1].kind == sign || isDeclaration(t) ||
		t.isAny("await", "new", "async", "not", "!", "typeof", "-", "\\", "&", "@", "*", "..."); t = c.peek(0) {
		negated = c.next().isAny("not", "!", "typeof") || negated
	}
	w.fuel--
	v := w.primary(c)
	for {
		next := c.peek(0)
		switch {
		case next.is(".") && c.peek(1).kind == word:
			v = w.named(c, w.member(v, c.past().next().text))
		case next.is("."), next.is("!") && !next.spaced && !c.done():
			c.next()
		case next.is("("):
			v = w.apply(v, w.arguments(c.next().kids))
		case next.is("["), next.is("{") && !next.spaced && w.lib.Syntax.Quoting == "perl" && strings.HasPrefix(c.tokens[c.at-1].text, "$"):
			v = w.index(v, c.next().kids)
		case next.kind >= literal && next.kind <= template && !next.spaced && v.name != "" && !w.lib.Syntax.Indents:
			v = w.apply(v, call{args: []value{w.primary(c)}}) // a tagged template
		case w.lib.Syntax.Quoting == "ruby" && next.isAny("{", "do"):
			w.rubyBlock(c, v)
		case negated:
			return value{}
		default:
			return v
		}
	}
}

func (w *walker) primary(c *cursor) value {
	t := c.peek(0)
	if t.kind < literal && t.kind != word {
		return value{}
	}
	if f := w.functionLiteral(c); f != nil {
		return value{code: f}
	}
	c.next()
	switch t.kind {
	case word:
		return w.named(c, w.variable(t.text))
	case literal:
		return text(t.text)
	case pattern:
		return value{}
	case group:
		if c.take("=") {
			v := w.expression(c)
			w.bind([]token{t}, v)
			return v
		}
		v := w.brackets(t.kids)
		if t.is("[") && v.items == nil && v.fields == nil && !v.wild {
			return list([]value{v}[:min(1, len(t.kids))])
		}
		return v
	}
	v := text("")
	for _, part := range t.kids {
		v = concat(v, w.block([]token{part}))
	}
	if t.kind == backtick {
		w.openByMode("|", v)
		return value{}
	}
	v.wild = v.wild || t.kind == wildcard
	return v
}

func (w *walker) variable(name string) value {
	v, ok := w.variables[name]
	if !ok {
		v = value{name: w.lib.canonical(name)}
		if name[0] >= '0' && name[0] <= '9' {
			v = text(name)
		}
	}
	if size := len(v.only()); size > maxPath {
		if w.fuel -= size; w.fuel < 0 {
			v = value{}
		}
	}
	v.ref = name
	return v
}

// named finishes a name that was just read: a property acts, and so does a call without parentheses.
func (w *walker) named(c *cursor, v value) value {
	next := c.peek(0)
	if next.is("(") || next.is("=") {
		return v
	}
	known := w.lib.find(v.name)
	if known != nil && known.Property {
		return w.apply(v, call{})
	}
	if !w.lib.Syntax.BareCalls || known == nil && v.code == nil || v.self == nil && w.variables[v.ref].name != "" {
		return v
	}
	var in call
	for next := c.peek(0); startsOperand(next) && (next.spaced || !next.is("[")) || next.is(":") && next.spaced || next.is("%"); next = c.peek(0) {
		start := c.at
		w.argument(c, &in)
		if !c.take(",") && (c.at == start || w.lib.Syntax.Quoting != "perl") { // Perl's print FH "text" has no comma
			break
		}
	}
	return w.apply(v, in)
}

func (w *walker) member(of value, name string) value {
	if field, ok := of.fields[name]; ok {
		return field
	}
	if of.name == "@env" && w.lib.find("@env."+name) == nil {
		return envVariable(name)
	}
	ref := ""
	if of.ref != "" && len(of.ref) < 128 {
		ref = of.ref + "." + name
	}
	v, ok := w.variables[ref]
	if !ok {
		owner := of.name
		if strings.HasPrefix(owner, "@") || len(owner) > 128 {
			owner, _, _ = strings.Cut(owner, ".")
		}
		v = value{name: w.lib.canonical(owner + "." + name), subject: of.subject, self: &of, sources: of.sources}
		if w.lib.find(v.name) == nil {
			v.code = w.variables[name].code
		}
	}
	v.ref = ref
	return v
}

func envVariable(name string) value {
	if name == "" || wordLength(name) < len(name) {
		return value{}
	}
	return value{texts: []string{"${" + name + "}"}, sources: []source{{fromEnv, name}}}
}

func (w *walker) index(of value, inside []token) value {
	var key value
	if len(inside) == 1 && inside[0].kind == word && isWordByte(inside[0].text[0]) && w.lib.Syntax.Quoting == "perl" {
		key = text(inside[0].text) // a bare word is its own text
	} else {
		key = w.block(inside)
	}
	if of.name == "Dir" && w.lib.Syntax.Quoting == "ruby" {
		return w.apply(value{name: "Dir.glob"}, call{args: []value{key}})
	}
	if of.name == "@env" {
		var each []value
		for _, name := range key.spellings() {
			each = append(each, envVariable(name))
		}
		return either(each...)
	}
	n, err := strconv.Atoi(key.only())
	switch {
	case len(inside) == 2 && inside[1].is(":") && of.items != nil:
		n, _ = strconv.Atoi(inside[0].text)
		return list(of.items[min(n, len(of.items)):])
	case len(inside) == 1 && err == nil && n >= 0 && n < len(of.items):
		return of.items[n]
	case of.name == "pieces" && key.only() == "0":
		return value{} // the name in NAME=value
	case err != nil && key.only() != "" && of.items == nil:
		return w.member(of, key.only())
	}
	return derived(of)
}

// brackets returns the value of what stands in brackets: one value, a list or a map.
func (w *walker) brackets(tokens []token) value {
	in := w.arguments(tokens)
	if len(in.args) == 1 && in.named == nil {
		return in.args[0]
	}
	v := list(in.args)
	v.fields = in.named
	v.sources = derived(v, in.rest).sources
	return v
}

// functionLiteral reads a function, a lambda or an arrow function, if one starts here.
func (w *walker) functionLiteral(c *cursor) *function {
	f := &function{}
	switch first := c.peek(0); {
	case first.isAny("function", "sub") && !w.lib.Syntax.Indents && !w.lib.Syntax.Redirects:
		head := c.past().until("{")
		if at := slices.IndexFunc(head, func(t token) bool { return t.is("(") }); at >= 0 {
			f.params = head[at].kids
		}
		if len(head) > 0 && head[0].kind == word {
			w.variables[head[0].text] = value{code: f}
		}
		if c.peek(0).kind == newline {
			c.next()
		}
		f.body = c.next().kids
		return f
	case first.is("lambda") && w.lib.Syntax.Indents:
		f.params = c.past().until(":")
	case c.peek(1).is("=>") && !w.lib.Syntax.BareCalls:
		if f.params = first.kids; c.next().kind == word {
			f.params = []token{first}
		}
	default:
		return nil
	}
	if c.next(); c.peek(0).kind == newline {
		c.next()
	}
	if c.peek(0).is("{") {
		f.body = c.next().kids
	} else {
		f.body = c.until(",")
	}
	return f
}

// rubyBlock gives a block's parameters what the call before it yields.
func (w *walker) rubyBlock(c *cursor, yielded value) {
	body := c
	if opener := c.next(); opener.is("{") {
		body = &cursor{tokens: opener.kids}
	}
	if body.take("|") {
		w.bind(body.until("|"), yielded.element())
		body.next()
	}
	if body != c {
		w.block(body.tokens[body.at:])
	}
}
