package git

import (
	"path"
	"slices"
	"strings"

	"wicket/internal/files"
	"wicket/rules/argv"
)

// A pathspec chooses files, by their names from the top level.
type pathspec struct {
	include, exclude []string
	spared           []string // sorted names that never match
}

func (c *command) everything() pathspec { return pathspec{include: []string{""}} }

// pathspec reads words as gitglossary(7) describes. An unknown word could be any file.
func (c *command) pathspec(words []string) (spec pathspec) {
	here, _ := c.repo.Rel(c.dir)
	for _, word := range words {
		base, excluded := here, false
		if rest, ok := strings.CutPrefix(word, ":("); ok {
			var magic string
			magic, word, _ = strings.Cut(rest, ")")
			excluded = strings.Contains(magic, "exclude")
			if strings.Contains(magic, "top") {
				base = ""
			}
			word = strings.ReplaceAll(word, "**/", "*")
		} else if rest, ok := strings.CutPrefix(word, ":"); ok {
			word = strings.TrimLeft(rest, "/!^")
			magic := rest[:len(rest)-len(word)]
			excluded = strings.ContainsAny(magic, "!^")
			if strings.Contains(magic, "/") {
				base = ""
			}
			word = strings.TrimPrefix(word, ":")
		}
		rel, inside := strings.TrimPrefix(path.Join("/", base, word), "/"), true
		switch {
		case unknown(word):
			rel, inside = "", c.view.Action.Shallow && !excluded
		case path.IsAbs(word):
			rel, inside = c.repo.Rel(c.view.Resolve(word, false))
		}
		if inside && excluded {
			spec.exclude = append(spec.exclude, rel)
		} else if inside {
			spec.include = append(spec.include, rel)
		}
	}
	if len(spec.exclude) == len(words) {
		spec.include = []string{here}
	}
	return spec
}

// wildcard matches as a pathspec or a refspec does: a star crosses slashes.
func wildcard(pattern, name string) bool { return pattern == name || argv.Match(pattern, name) }

// below reports whether a name is inside a folder, where "" is the top level.
func below(name, dir string) bool { return dir == "" || name != dir && files.Within(name, dir) }

func (spec pathspec) matches(rel string) bool {
	covers := func(pattern string) bool { return below(rel, pattern) || wildcard(pattern, rel) }
	return !listed(spec.spared, rel) && slices.ContainsFunc(spec.include, covers) && !slices.ContainsFunc(spec.exclude, covers)
}

// reaches reports whether anything in a folder may match.
func (spec pathspec) reaches(dir string) bool {
	return slices.ContainsFunc(spec.include, func(pattern string) bool {
		fixed := pattern[:strings.IndexAny(pattern+"*", "*?[")]
		return pattern == dir || below(dir, pattern) || below(pattern, dir) || argv.IsWild(pattern) && strings.HasPrefix(dir, fixed)
	})
}

// names reports whether the file was chosen by its own name, and not wholesale.
func (spec pathspec) names(rel string) bool { return slices.Contains(spec.include, rel) }
