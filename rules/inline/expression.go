package inline

import (
	"slices"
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
			c.next()
			if w.lib.Syntax.Indents {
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
			v = w.apply(v, libraryCall{args: []value{w.primary(c)}}) // a tagged template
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
		f.params = first.kids
		if c.next().kind == word {
			f.params = []token{first}
		}
	default:
		return nil
	}
	c.next()
	if c.peek(0).kind == newline {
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
