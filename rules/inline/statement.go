package inline

import (
	"slices"
	"strings"
)

// A function is one that the code defines. Its body is walked where it is used.
type function struct {
	params  []token
	body    []token
	used    bool
	running bool
}

// block walks statements and returns the value of the last.
func (w *walker) block(tokens []token) value {
	parts := [][]token{tokens}
	if w.lib.Syntax.Quoting == "perl" {
		parts = split(tokens, ";")
	}
	var last value
	for _, part := range parts {
		for c := (&cursor{tokens: w.loopFirst(part)}); !c.done(); {
			if next := c.peek(0); next.kind == newline || next.isAny(";", ":", ",") {
				c.next()
				continue
			}
			start := c.at
			last = w.statement(c)
			c.at = max(c.at, start+1)
		}
	}
	return last
}

// loopFirst walks a loop that is written after its body, as in a Python
// comprehension or a Perl statement, and returns that body.
func (w *walker) loopFirst(tokens []token) []token {
	at := slices.IndexFunc(tokens, func(t token) bool { return t.kind == newline || t.isAny("for", "foreach", ":", ";", "{") })
	if at <= 0 || !tokens[at].isAny("for", "foreach") {
		return tokens
	}
	for c := (&cursor{tokens: tokens, at: at}); !c.done(); {
		start := c.at
		w.statement(c)
		c.at = max(c.at, start+1)
	}
	return tokens[:at]
}

func (w *walker) statement(c *cursor) value {
	first := c.peek(0)
	if first.is("{") && !c.peek(1).is("=") {
		return w.block(c.next().kids)
	}
	if first.kind != word {
		return w.expression(c)
	}
	switch first.text {
	case "import", "from":
		if !c.peek(1).isAny("(", ".", "=") {
			w.importNames(c)
			return value{}
		}
	case "use", "package", "namespace":
		if w.lib.Syntax.Semicolons {
			c.until()
			return value{}
		}
	case "def":
		w.define(c)
		return value{}
	case "for", "foreach":
		c.next()
		w.loop(c)
		return value{}
	case "if", "elif", "elsif", "unless":
		c.next()
		w.condition(c)
		return value{}
	case "return":
		c.next()
		w.returned = w.expression(c)
		return w.returned
	case "else", "try", "finally", "do", "with", "while", "switch", "catch", "export", "static", "async", "class", "BEGIN", "END":
		c.next()
		return value{}
	}
	if w.lib.Syntax.Redirects && first.isAny("print", "printf") {
		w.redirectedPrint(c)
		return value{}
	}
	if !w.lib.Syntax.BareCalls && c.peek(1).is("(") && c.peek(2).is("{") && !first.is("function") { // a method
		w.variables[c.next().text] = value{code: &function{params: c.next().kids, body: c.next().kids}}
		return value{}
	}
	w.multipleAssignment(c)
	return w.expression(c)
}

// multipleAssignment walks "a, b = x, y" and Python's "a: T = x", if one starts here.
func (w *walker) multipleAssignment(c *cursor) {
	n := 1
	for n < 16 && c.peek(n).isAny(",", ":") && c.peek(n+1).kind == word {
		n += 2
	}
	if n == 1 || !c.peek(n).is("=") || c.peek(1).is(":") && n > 3 {
		return
	}
	names := c.tokens[c.at : c.at+n]
	c.at += n + 1
	values := w.arguments(c.until()).args
	if len(values) != 1 {
		values = []value{list(values)}
	}
	w.bind(names, values[0])
}

// bind gives a value to a name, or its parts to several.
func (w *walker) bind(target []token, v value) {
	parts := split(target, ",")
	if len(parts) > 1 {
		for i, part := range parts {
			item := derived(v)
			if i < len(v.items) {
				item = v.items[i]
			}
			w.bind(part, item)
		}
		return
	}
	at := slices.IndexFunc(target, func(t token) bool { return t.kind == group || t.kind == word && !isDeclaration(t) })
	switch {
	case at < 0:
	case target[at].is("{"):
		for _, part := range split(target[at].kids, ",") {
			names := slices.DeleteFunc(slices.Clone(part), func(t token) bool { return t.kind != word })
			if len(names) > 0 {
				w.bind(names[len(names)-1:], w.member(v, names[0].text))
			}
		}
	case target[at].kind == group:
		w.bind(append(slices.Clone(target[at].kids), token{kind: sign, text: ","}), v)
	default:
		w.variables[target[at].text] = v
	}
}

func isDeclaration(t token) bool { return t.isAny("const", "let", "var", "my", "our", "local") }

// importNames walks Python's and JavaScript's import statements.
func (w *walker) importNames(c *cursor) {
	dotted := func(tokens []token) string {
		var name strings.Builder
		for _, t := range tokens {
			name.WriteString(t.text)
		}
		return name.String()
	}
	module := ""
	if c.next().is("from") {
		module = dotted(c.until("import")) + "."
		c.next()
	}
	names := c.until("from")
	if c.take("from") {
		imported := w.module(c.next().text)
		for _, part := range split(names, ",") {
			w.bind(part[max(0, len(part)-1):], imported)
		}
		return
	}
	if len(names) == 1 && names[0].is("(") {
		names = names[0].kids
	}
	if len(names) == 1 && names[0].is("*") && len(w.starred) < maxSources {
		w.starred = append(w.starred, module)
	}
	for _, part := range split(names, ",") {
		if sides := split(part, "as"); module != "" || len(sides) > 1 {
			w.bind(sides[len(sides)-1], value{name: w.lib.canonical(module + dotted(sides[0]))})
		}
	}
}

func (w *walker) module(name string) value {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "node:"), "npm:")
	return value{name: w.lib.canonical(strings.TrimPrefix(name, "@"))}
}

// define notes a Python function. A Ruby one has no brackets to skip by, so its body is walked where it stands.
func (w *walker) define(c *cursor) {
	indent := int32(0)
	if at := slices.IndexFunc([]int{1, 2}, func(back int) bool { return c.at >= back && c.tokens[c.at-back].kind == newline }); at >= 0 {
		indent = c.tokens[c.at-at-1].indent
	}
	c.next()
	if !w.lib.Syntax.Indents {
		c.until()
		return
	}
	name, params := c.next().text, c.next().kids
	if len(params) > 0 && params[0].isAny("self", "cls") {
		params = params[min(2, len(params)):]
	}
	c.until(":")
	start := c.at
	for !c.done() && (c.peek(0).kind != newline || c.peek(0).indent > indent) {
		c.next()
	}
	w.variables[name] = value{code: &function{params: params, body: c.tokens[start:c.at]}}
}

// invoke walks a function's body with its parameters set.
func (w *walker) invoke(f *function, in libraryCall) value {
	if f.running || f.used && w.fuel <= 0 {
		return value{}
	}
	f.used, f.running = true, true
	shadowed := map[string]value{}
	for i, param := range split(f.params, ",") {
		if len(param) == 0 {
			continue
		}
		name := param[0].text
		shadowed[name] = w.variables[name]
		arg, given := in.named[name]
		if i < len(in.args) {
			arg = in.args[i]
		} else if sides := split(param, "="); !given && len(sides) == 2 {
			arg = w.block(sides[1])
		}
		w.bind(param[:1], arg)
	}
	w.variables["@_"], w.returned = list(in.args), value{}
	result := w.block(f.body)
	if slices.ContainsFunc(f.body, func(t token) bool { return t.is("return") }) {
		result = w.returned
	}
	for name, old := range shadowed {
		w.variables[name] = old
	}
	f.running = false
	return result
}

// loop gives a loop's variable every value that it takes.
func (w *walker) loop(c *cursor) {
	c.take("await")
	if !w.lib.Syntax.Indents && c.peek(0).is("(") {
		head := c.next().kids
		at := slices.IndexFunc(head, func(t token) bool { return t.isAny("of", "in", "as") })
		switch {
		case at < 0:
			w.variables["$_"] = w.brackets(head).element()
		case head[at].is("as"):
			w.bind(head[len(head)-1:], w.block(head[:at]).element())
		default:
			w.bind(head[:at], w.block(head[at+1:]).element())
		}
		return
	}
	names := []token{{kind: word, text: "$_"}}
	if w.lib.Syntax.Quoting != "perl" {
		names = c.until("in")
		c.next()
	} else if c.take("my") || c.peek(1).is("(") && strings.HasPrefix(c.peek(0).text, "$") {
		names = []token{c.next()}
	}
	w.bind(names, w.brackets(c.until(":", "if", "for", "{", "do")).element())
}

// condition walks a test. One that picks among a glob's matches narrows the glob.
func (w *walker) condition(c *cursor) {
	start := c.at
	if !w.lib.Syntax.Indents && c.peek(0).is("(") {
		w.block(c.next().kids)
	} else {
		w.expression(c)
	}
	test := flatten(nil, c.tokens[start:c.at])
	for _, t := range test {
		if v := w.variables[t.text]; t.kind == word && v.wild {
			w.variables[t.text] = narrow(v, test)
		}
	}
}

// redirectedPrint walks awk's print, whose output may go to a file or a command.
func (w *walker) redirectedPrint(c *cursor) {
	c.next()
	printed := w.brackets(c.until(">", ">>", "|"))
	if !c.peek(0).isAny(">", ">>", "|") {
		w.show(printed)
		return
	}
	mode := c.next().text
	w.openByMode(mode, w.block(c.until()))
}
