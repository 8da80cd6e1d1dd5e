package rules

import (
	"slices"
	"strings"
	"sync"

	"wicket/internal/files"
)

// A naming is the program names, as written, that a built-in block is about.
// A process looks up few names, so searching these costs less than a map of them would.
type naming struct {
	names string // globs, separated by spaces
	block *block
	plain bool // each name is spelled out in it
}

var builtInNames = sync.OnceValue(func() []naming {
	list := make([]naming, 0, 2*len(builtIn().blocks))
	for _, b := range builtIn().blocks {
		if b.key != "name" && b.key != "match" {
			continue
		}
		quoted(b.value, func(names string) {
			if b.key == "match" {
				names = programOf(names)
			}
			if last := len(list) - 1; last < 0 || list[last].block != b || list[last].names != names {
				inner := strings.TrimSuffix(strings.TrimPrefix(names, "{"), "}")
				list = append(list, naming{names, b, !strings.ContainsAny(inner, "*?[{}")})
			}
		})
	}
	return list
})

// programOf returns the word of a pattern that names the program.
func programOf(pattern string) string {
	for word := range strings.FieldsSeq(pattern) {
		if !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}

// blocksAbout returns the built-in blocks that name a program.
func blocksAbout(name string) (found []*block) {
	for _, n := range builtInNames() {
		if (!n.plain || strings.Contains(n.names, name)) && !slices.Contains(found, n.block) && n.includes(name) {
			found = append(found, n.block)
		}
	}
	return found
}

func (n naming) includes(name string) bool {
	for word := range strings.FieldsSeq(n.names) {
		if !mayStart(word, name) {
			continue
		}
		alternatives, _ := compileGlob(word)
		if slices.ContainsFunc(alternatives, func(pattern string) bool { return matchOne(files.Base(pattern), name) }) {
			return true
		}
	}
	return false
}

// mayStart turns most names away before a glob's alternatives are spelled out.
func mayStart(glob, name string) bool {
	if strings.Contains(glob, "/") {
		return true
	}
	var starts string
	if rest, ok := strings.CutPrefix(glob, "{"); ok {
		if starts, _, _ = strings.Cut(rest, "}"); strings.Contains(starts, "{") {
			return true
		}
	} else {
		starts, _, _ = strings.Cut(glob, "{")
	}
	for start := range strings.SplitSeq(starts, ",") {
		if strings.HasPrefix(name, start[:strings.IndexAny(start+"*", "*?[")]) {
			return true
		}
	}
	return false
}
