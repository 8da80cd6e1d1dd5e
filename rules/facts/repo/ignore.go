package repo

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/files"
)

type ignoreRule struct {
	pattern                     string
	suffix                      string // set if the pattern is "*" and this
	negated, dirsOnly, anchored bool
	literal                     bool
}

func loadIgnore(path string) []ignoreRule {
	text, _ := files.ReadText(path)
	return parseIgnore(text)
}

// Braces mean nothing to git.
func escapeBraces(pattern string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pattern, "{", `\{`), "}", `\}`)
}

func parseIgnore(text string) []ignoreRule {
	var rules []ignoreRule
	for line := range strings.SplitSeq(text, "\n") {
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var rule ignoreRule
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirsOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		rule.pattern = strings.TrimPrefix(line, "/")
		const special = `*?[\`
		rule.literal = !strings.ContainsAny(line, special)
		if !rule.literal {
			if rest, ok := strings.CutPrefix(line, "*"); ok && !strings.ContainsAny(rest, special+"/") {
				rule.suffix = rest
			}
			rule.pattern = escapeBraces(rule.pattern)
			if strings.HasSuffix(rule.pattern, "/**") {
				rule.pattern += "/*" // to git, "a/**" is what is in a, and not a
			}
		}
		rules = append(rules, rule)
	}
	return rules
}

func (rule *ignoreRule) matches(rel, name string, isDir, anyCase bool) bool {
	if rule.anchored {
		name = rel
	}
	if anyCase {
		lower := *rule
		lower.pattern, lower.suffix = strings.ToLower(rule.pattern), strings.ToLower(rule.suffix)
		rule, name = &lower, strings.ToLower(name)
	}
	switch {
	case rule.dirsOnly && !isDir:
		return false
	case rule.literal:
		return name == rule.pattern
	case rule.suffix != "":
		return strings.HasSuffix(name, rule.suffix)
	}
	return doublestar.MatchUnvalidated(rule.pattern, name)
}

// Ignores is the ignore rules in force in one folder. Nil ignores nothing.
type Ignores struct {
	rules   []ignoreRule
	skip    int // the length of the folder's path from the top level, with its slash
	outer   *Ignores
	anyCase bool // core.ignoreCase
}

// Patterns returns rules given on a command line, such as those of `git clean -e`.
func Patterns(patterns []string, config Config) *Ignores {
	return &Ignores{rules: parseIgnore(strings.Join(patterns, "\n")), anyCase: config.True("core.ignorecase")}
}

// Match reports whether the rules ignore rel, which is in their folder.
func (g *Ignores) Match(rel string, isDir bool) bool {
	name := rel[strings.LastIndexByte(rel, '/')+1:]
	for ; g != nil; g = g.outer {
		for i := range slices.Backward(g.rules) {
			if g.rules[i].matches(rel[g.skip:], name, isDir, g.anyCase) {
				return !g.rules[i].negated
			}
		}
	}
	return false
}

// Enter adds the .gitignore of the folder dir to the rules of the folder above it.
func (r *Repo) Enter(outer *Ignores, dir string) *Ignores {
	rules := r.reader.ignores.Get(r.Path(dir)+"/.gitignore", loadIgnore)
	if len(rules) == 0 {
		return outer
	}
	inner := &Ignores{rules: rules, outer: outer, anyCase: outer != nil && outer.anyCase}
	if dir != "" {
		inner.skip = len(dir) + 1
	}
	return inner
}

// Excludes returns the rules that are in no .gitignore: the user's and info/exclude.
func (r *Repo) Excludes() *Ignores { return r.ExcludesWith(r.Config()) }

// ExcludesWith is Excludes for one command's configuration. An empty core.excludesFile means none, and not the usual one.
func (r *Repo) ExcludesWith(config Config) *Ignores {
	file := r.reader.userFile("ignore")
	if named := config.All("core.excludesfile"); named != nil {
		file = r.reader.expandHome(named[len(named)-1])
	}
	user := &Ignores{anyCase: config.True("core.ignorecase")}
	if file != "" && file[0] != '/' {
		file = r.Path(file)
	}
	if file != "" {
		user.rules = r.reader.ignores.Get(file, loadIgnore)
	}
	if r.GitDir == "" {
		return user
	}
	return &Ignores{rules: r.reader.ignores.Get(r.Common+"/info/exclude", loadIgnore), outer: user, anyCase: user.anyCase}
}

// Descend goes from the top level down to rel. It reports whether rel is
// ignored and, if not, returns the rules of the folder that holds it.
func (r *Repo) Descend(rules *Ignores, rel string, isDir bool) (*Ignores, bool) {
	for dir := ""; dir != rel; {
		rules = r.Enter(rules, dir)
		start := min(len(dir)+1, len(rel))
		if next := strings.IndexByte(rel[start:], '/'); next >= 0 {
			dir = rel[:start+next]
		} else {
			dir = rel
		}
		if rules.Match(dir, isDir || dir != rel) {
			return nil, true
		}
	}
	return rules, false
}

// Ignored reports whether git's ignore rules cover rel, tracked or not. The rules of its folder may be a moment old.
func (r *Repo) Ignored(rel string, isDir bool) bool {
	dir := rel[:max(strings.LastIndexByte(rel, '/'), 0)]
	in := r.reader.folders.rules.Get(r.Path(dir), func() folderRules {
		rules, ignored := r.Descend(r.Excludes(), dir, true)
		if ignored {
			return folderRules{ignored: true}
		}
		return folderRules{rules: r.Enter(rules, dir)}
	})
	return in.ignored || rel != "" && in.rules.Match(rel, isDir)
}

type folderRules struct {
	rules   *Ignores
	ignored bool
}

// Folders holds what was found out about each a moment ago: its ignore rules, and whether it is a repository's top.
type Folders struct {
	rules files.Recent[folderRules]
	tops  files.Recent[glance]
}
