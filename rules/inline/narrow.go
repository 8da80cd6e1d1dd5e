package inline

import (
	"slices"
	"strings"
)

// flatten appends the first tokens of a test, with those in its brackets.
func flatten(flat, tokens []token) []token {
	for _, t := range tokens {
		flat = append(flat, t)
		if t.kind == group && len(flat) < 256 {
			flat = flatten(flat, t.kids)
		}
	}
	return flat[:min(len(flat), 256)]
}

// narrow returns the matches of a glob that pass a test. A test of a name, its
// start or its end gives a narrower glob; one that does not look at names
// leaves them all; any other leaves unknown ones.
func narrow(v value, test []token) value {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(test, func(t token) bool { return t.isAny(texts...) })
	}
	var literals []string
	for _, t := range test {
		if t.kind == literal {
			literals = append(literals, t.text)
		}
	}
	hasPattern := slices.ContainsFunc(test, func(t token) bool { return t.kind == pattern })
	if literals == nil && !hasPattern && !has("in", "<", ">", "==", "===", "!=", "!==") {
		return v
	}
	narrowed := v.mapped(func(glob string) string { return strings.ReplaceAll(glob, "*", Hole) })
	folder, anyName := strings.CutSuffix(v.only(), "*")
	if anyName && literals != nil && !hasPattern && !has("not", "!", "!=", "!==", "unless", "or", "||") {
		starts, ends := has("startswith", "startsWith", "start_with?"), has("endswith", "endsWith", "end_with?", "suffix", "extname")
		names := concat(value{texts: []string{folder}, wild: true}, text(literals...))
		switch {
		case starts && ends:
		case starts:
			narrowed = concat(names, text("*"))
		case ends:
			narrowed = concat(v, text(literals...))
		case len(test) == 3 && test[1].isAny("==", "==="):
			narrowed = names
		}
	}
	narrowed.name = v.name
	return narrowed
}
