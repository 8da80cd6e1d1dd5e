package inline

import (
	"strconv"
	"strings"
)

func (w *walker) variable(name string) value {
	v, ok := w.variables[name]
	if !ok {
		v = value{name: w.lib.canonical(name)}
		if name[0] >= '0' && name[0] <= '9' {
			v = text(name)
		}
		for _, module := range w.starred {
			if full := w.lib.canonical(module + name); w.lib.byName[full] != nil {
				v.name = full
			}
		}
	}
	if size := len(v.only()); size > maxPath {
		w.fuel -= size
		if w.fuel < 0 {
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
		return w.apply(v, libraryCall{})
	}
	if !w.lib.Syntax.BareCalls || known == nil && v.code == nil || v.self == nil && w.variables[v.ref].name != "" {
		return v
	}
	var in libraryCall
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
		return w.apply(value{name: "Dir.glob"}, libraryCall{args: []value{key}})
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
