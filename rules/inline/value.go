package inline

import (
	"slices"
	"strings"
)

// A value is what is known of an expression. The zero value is wholly unknown.
type value struct {
	texts  []string         // each text it may be; ${NAME} is an environment variable or a Hole
	wild   bool             // its texts are globs, standing for each match
	items  []value          // a list's
	fields map[string]value // a map's

	name    string    // the dotted name of the module, function or kind of object that it is
	subject []string  // for a kind that starts with @, what the object is connected to
	self    *value    // the object that it is a member of
	code    *function // a function written in this text
	ref     string    // the variable that assigning to it sets

	sources []source // what its content came from
}

// A source is a file, an environment variable or the network.
type source struct {
	kind sourceKind
	name string // empty for the whole environment
}

type sourceKind uint8

const (
	fromFile sourceKind = iota
	fromEnv
	fromNetwork
)

// Bounds on what one value holds. Past them it is unknown.
const (
	maxTexts   = 256
	maxBytes   = 16 << 10
	maxSources = 16
	maxPath    = 1 << 10
)

func text(texts ...string) value { return value{texts: texts} }

// spellings returns the texts that v may be, which is Hole if nothing is known.
func (v value) spellings() []string {
	if len(v.texts) == 0 {
		return []string{Hole}
	}
	return v.texts
}

// only returns v's text if it has just one.
func (v value) only() string {
	if len(v.texts) != 1 {
		return ""
	}
	return v.texts[0]
}

// derived returns an unknown value made from the given ones.
func derived(from ...value) value {
	var v value
	for _, one := range from {
		for _, s := range one.sources {
			if len(v.sources) < maxSources && !slices.Contains(v.sources, s) {
				v.sources = append(v.sources, s)
			}
		}
	}
	return v
}

func list(items []value) value {
	v := derived(items...)
	v.items = items
	return v
}

// element returns what a loop over v sees. A glob is its own element.
func (v value) element() value {
	if v.items == nil {
		return v
	}
	return either(v.items...)
}

// either returns a value that may be any of the given ones.
func either(values ...value) value {
	if len(values) == 1 {
		return values[0]
	}
	v := derived(values...)
	for _, one := range values {
		if len(v.texts) > maxTexts {
			v.texts = append(v.texts[:maxTexts], Hole)
			break
		}
		v.texts = append(v.texts, one.spellings()...)
		v.wild = v.wild || one.wild
		if v.name == "" {
			v.name, v.subject = one.name, one.subject
		}
	}
	v.texts = slices.Compact(v.texts)
	return v
}

// combine joins each text of a to each of b.
func combine(a, b value, join func(a, b string) string) value {
	v := derived(a, b)
	v.wild = a.wild || b.wild
	size := 0
	for _, left := range a.spellings() {
		for _, right := range b.spellings() {
			size += len(left) + len(right)
			if size > maxBytes || len(v.texts) == maxTexts {
				v.texts = append(v.texts, Hole)
				return v
			}
			v.texts = append(v.texts, join(left, right))
		}
	}
	return v
}

func concat(a, b value) value {
	if a.items != nil && b.items != nil && len(a.items)+len(b.items) <= maxTexts {
		return list(slices.Concat(a.items, b.items))
	}
	return combine(a, b, func(a, b string) string { return a + b })
}

// joinPath appends a name to a folder; a rooted name stands alone.
func joinPath(dir, name string) string {
	if dir == "" || dir == "." || isRooted(name) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

func isRooted(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") || strings.HasPrefix(name, "${HOME}")
}

// mapped returns v with each text changed.
func (v value) mapped(change func(string) string) value {
	out := value{wild: v.wild, sources: v.sources}
	for _, one := range v.texts {
		out.texts = append(out.texts, change(one))
	}
	return out
}

// format fills the %s, {} and {name} fields of a format string.
func format(form value, args []value, named map[string]value) value {
	rest := form.only()
	if rest == "" || len(rest) > maxBytes {
		return derived(form, list(args))
	}
	out := text("")
	for {
		at := strings.IndexAny(rest, "%{")
		if at < 0 || at == len(rest)-1 {
			return concat(out, text(rest))
		}
		end := at + 2
		if rest[at] == '{' {
			end = through(rest, at, "}")
		}
		field, ok := named[rest[at+1:end-1]]
		if !ok && len(args) > 0 {
			field, args = args[0], args[1:]
		}
		out, rest = concat(concat(out, text(rest[:at])), field), rest[end:]
	}
}

// shellWord quotes text as one word, leaving its variables, and a glob's stars, to the shell.
func shellWord(s string, wild bool) string {
	var out strings.Builder
	out.WriteByte('\'')
	for i := 0; i < len(s); i++ {
		n := variableLength(s[i:])
		switch {
		case n > 0:
			out.WriteString(`'"` + s[i:i+n] + `"'`)
			i += n - 1
		case s[i] == '\'':
			out.WriteString(`'\''`)
		case s[i] == '*' && wild:
			out.WriteString(`'*'`)
		default:
			out.WriteByte(s[i])
		}
	}
	quoted := out.String() + "'"
	if s != "" && strings.Trim(s, "-_./:=@0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		return s
	}
	if s != "" && !strings.Contains(s, "'") {
		return strings.ReplaceAll(quoted, "''", "")
	}
	return quoted
}

// variableLength returns the length of the ${NAME} that s starts with, or 0.
func variableLength(s string) int {
	if !strings.HasPrefix(s, "${") {
		return 0
	}
	n := 2 + wordLength(s[2:])
	if n == 2 || n == len(s) || s[n] != '}' {
		return 0
	}
	return n + 1
}
