package inline

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A libraryCall is one use of a function.
type libraryCall struct {
	callee value
	args   []value
	named  map[string]value
	rest   value // holds the sources of the named arguments
}

// arguments walks what stands between a call's brackets.
func (w *walker) arguments(tokens []token) libraryCall {
	var in libraryCall
	if w.lib.Syntax.Indents {
		tokens = w.loopFirst(tokens)
	}
	for c := (&cursor{tokens: tokens}); !c.done(); {
		start := c.at
		if next := c.peek(0); next.kind != newline && !next.isAny(",", ";") {
			w.argument(c, &in)
		}
		c.at = max(c.at, start+1)
	}
	return in
}

func (w *walker) argument(c *cursor, in *libraryCall) {
	c.take(":") // a Ruby symbol
	key, spread := c.peek(0), c.peek(0).isAny("*", "...")
	separator := c.peek(1)
	if (key.kind == word || key.kind == literal) && (separator.is(":") ||
		separator.is("=") && w.lib.Syntax.Indents || separator.is("=>") && w.lib.Syntax.BareCalls) {
		if in.named == nil {
			in.named = map[string]value{}
		}
		c.at += 2
		in.named[key.text] = w.expression(c)
		in.rest = derived(in.rest, in.named[key.text])
		return
	}
	if v := w.expression(c); spread && v.items != nil && len(in.args) < maxTexts {
		in.args = append(in.args, v.items...)
	} else {
		in.args = append(in.args, v)
	}
}

// apply walks a call and returns its result.
func (w *walker) apply(callee value, in libraryCall) value {
	if callee.code != nil {
		return w.invoke(callee.code, in)
	}
	in.callee = callee
	result := derived(callee, list(in.args), in.rest)
	if strings.HasPrefix(callee.name, "@") { // a connection's cursor is on the same database
		result.name, _, _ = strings.Cut(callee.name, ".")
		result.subject = callee.subject
	}
	known := w.lib.find(callee.name)
	if known != nil {
		result = w.perform(known, in, result)
	}
	if known == nil || known.Does != "each" && known.Does != "filter" {
		for _, arg := range in.args {
			if arg.code != nil {
				w.invoke(arg.code, libraryCall{args: []value{derived(result), derived(result)}})
			}
		}
	}
	return result
}

// perform does what an entry says.
func (w *walker) perform(known *entry, in libraryCall, result value) value {
	if known.Does != "" {
		result = w.act(known, in, result)
	}
	if known.Command != "" {
		for _, script := range in.fill(known.Command, true).texts {
			w.spawn(script, "")
		}
	}
	if known.Text != "" {
		filled := in.fill(known.Text, false)
		result.texts, result.items = filled.texts, filled.items
		result.wild = filled.wild || known.Does == "glob"
	}
	if known.Returns != "" {
		result.name = known.Returns
		if known.Returns[0] == '@' {
			result.subject, result.texts = result.texts, nil
		}
	}
	return result
}

// fill makes a value from a form: text with fields such as <0|path=.>, which
// stands for the first argument, else the one named path, else a dot.
// For a command, each field is quoted as a word.
func (in libraryCall) fill(form string, command bool) value {
	out := text("")
	for whole := true; form != ""; whole = false {
		before, rest, found := strings.Cut(form, "<")
		if !found {
			return concat(out, text(form))
		}
		field, after, _ := strings.Cut(rest, ">")
		v := in.field(field)
		if command {
			v = text(v.element().spellings()...).mapped(func(s string) string { return shellWord(s, v.wild) })
		} else if whole && before == "" && after == "" {
			return v
		}
		out, form = concat(concat(out, text(before)), v), after
	}
	return out
}

func (in libraryCall) field(field string) value {
	choices, fallback, hasFallback := strings.Cut(field, "=")
	for choice := range strings.SplitSeq(choices, "|") {
		if v, ok := in.choose(choice); ok {
			return v
		}
	}
	if hasFallback {
		return text(fallback)
	}
	return value{}
}

func (in libraryCall) choose(choice string) (value, bool) {
	switch choice {
	case "self":
		if strings.HasPrefix(in.callee.name, "@") {
			return text(in.callee.subject...), true
		} else if in.callee.self != nil {
			return *in.callee.self, true
		}
	case "all":
		return list(in.args), len(in.args) > 0
	case "last":
		if len(in.args) > 0 {
			return in.args[len(in.args)-1], true
		}
	case "name":
		return text(in.method()), true
	case "verb":
		return text(kebab(strings.TrimSuffix(in.method(), "Command"))), true
	case "module":
		module, _, _ := strings.Cut(in.callee.name, ".")
		return text(module[strings.IndexByte(module, '/')+1:]).mapped(func(s string) string { return strings.TrimPrefix(s, "client-") }), true
	}
	if n, err := strconv.Atoi(choice); err == nil {
		if n < len(in.args) && in.args[n].fields == nil && in.args[n].code == nil {
			return in.args[n], true
		}
		return value{}, false
	}
	if v, ok := in.named[choice]; ok {
		return v, true
	}
	for _, arg := range slices.Backward(in.args) { // an object of options
		if v, ok := arg.fields[choice]; ok {
			return v, true
		}
	}
	return value{}, false
}

func (in libraryCall) method() string {
	return in.callee.name[strings.LastIndexByte(in.callee.name, '.')+1:]
}

// kebab spells delete_bucket and DeleteBucket as delete-bucket.
func kebab(name string) string {
	var out strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			out.WriteByte('-')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return strings.ReplaceAll(out.String(), "_", "-")
}
