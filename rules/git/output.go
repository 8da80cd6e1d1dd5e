package git

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/files"
	"wicket/rules/facts"
)

// Output returns what a listing such as `git diff --name-only`, `git ls-files`,
// `git branch` or `git rev-parse --show-toplevel` would print.
func Output(view *facts.View, dir string, env, args []string) (string, bool) {
	c := parse(dir, env, args)
	if unknown(args...) || !among(c.verb, "diff ls-files status branch tag for-each-ref rev-parse symbolic-ref") || !c.readsOnly() {
		return "", false
	}
	c.open(view)
	if c.repo == nil || c.repo.Top == "" {
		return "", false
	}
	switch c.verb {
	case "diff":
		return c.diffNames()
	case "ls-files":
		return c.listFiles()
	case "status":
		return c.shortStatus()
	}
	switch strings.Join(append([]string{c.verb}, c.words...), " ") {
	case "rev-parse --show-toplevel":
		return c.repo.Top + "\n", true
	case "rev-parse --git-dir", "rev-parse --absolute-git-dir":
		return c.repo.GitDir + "\n", true
	case "branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD":
		return shortRef(c.head()) + "\n", c.head() != "HEAD"
	}
	// These read only refs, but a format can make git verify signatures with a program that the repository names.
	if !among(c.verb, "branch tag for-each-ref") || c.script.head != "" || c.has("-v", "--verify") && c.verb == "tag" ||
		slices.ContainsFunc(c.words, func(word string) bool {
			return strings.Contains(word, "signature") || strings.Contains(word, "describe")
		}) ||
		strings.Contains(c.config().Get(c.verb+".sort"), "signature") {
		return "", false
	}
	return c.git("", append([]string{c.verb}, c.words...)...)
}

func (c *command) lines(names []string) string {
	end := "\n"
	if c.has("-z") {
		end = "\x00"
	}
	if len(names) == 0 {
		return ""
	}
	return strings.Join(names, end) + end
}

func (c *command) diffNames() (string, bool) {
	words, againstHead := c.all(), c.operand(0) == "HEAD"
	if againstHead {
		words = words[1:]
	}
	if !c.has("--name-only") || !c.only("--name-only", "--cached", "--staged", "-z", "--diff-filter", "--no-renames") ||
		len(words) > len(c.paths) && c.isRevision(words[0]) {
		return "", false
	}
	spec := c.everything()
	if len(words) > 0 {
		spec = c.pathspec(words)
	}
	var files []string
	cached := c.has("--cached", "--staged")
	if !cached {
		changed, missing := c.compare(spec)
		files = union(changed, missing)
	}
	if cached || againstHead {
		files = union(files, c.staged(spec))
	}
	if filter := c.value("--diff-filter"); filter != "" {
		index := c.repo.Index()
		files = slices.DeleteFunc(files, func(rel string) bool {
			letters := "AM" // telling these two apart would take another question to git
			if _, err := c.view.Lstat(c.repo.Path(rel)); err != nil {
				letters = "D"
			} else if entry := index.Find(rel); entry != nil && entry.Conflicted {
				letters = "U"
			}
			if filter == strings.ToLower(filter) {
				return strings.Contains(filter, strings.ToLower(letters))
			}
			return !strings.ContainsAny(filter, letters)
		})
	}
	return c.lines(files), true
}

func (c *command) listFiles() (string, bool) {
	if !c.only("-z", "-c", "--cached", "-m", "--modified", "-d", "--deleted", "-o", "--others", "-i", "--ignored", "--exclude-standard", "--directory", "--full-name") {
		return "", false
	}
	spec := c.pathspec(c.all())
	others, ignored, modified, deleted := c.has("-o", "--others"), c.has("-i", "--ignored"), c.has("-m", "--modified"), c.has("-d", "--deleted")
	var files []string
	if others {
		walk := sweep{command: c, spec: spec, plain: !ignored, ignored: ignored || !c.has("--exclude-standard"), folders: true, collapse: c.has("--directory")}
		files = walk.run()
	}
	if modified || deleted {
		changed, missing := c.compare(spec)
		if !modified {
			changed = nil
		}
		files = append(files, union(changed, missing)...)
	}
	if c.has("-c", "--cached") || !others && !modified && !deleted {
		for _, entry := range c.repo.Index().All() {
			if spec.matches(entry.Name) && (!ignored || c.repo.Ignored(entry.Name, false)) {
				files = append(files, entry.Name)
			}
		}
	}
	if !c.has("--full-name") {
		c.fromHere(files)
	}
	return c.lines(files), true
}

func (c *command) fromHere(files []string) {
	if c.dir == c.repo.Top {
		return
	}
	for i, rel := range files {
		near, _ := filepath.Rel(c.dir, c.repo.Path(rel))
		files[i] = cmp.Or(near, rel)
	}
}

func (c *command) shortStatus() (string, bool) {
	if !c.has("-s", "--short", "--porcelain") || !c.only("-s", "--short", "--porcelain") || c.value("--porcelain") == "v2" || len(c.all()) > 0 || c.dir != c.repo.Top {
		return "", false
	}
	changed, missing := c.compare(c.everything())
	staged := c.staged(c.everything())
	var lines []string
	for _, rel := range union(changed, missing, staged) {
		lines = append(lines, letter(staged, rel, "M", " ")+letter(changed, rel, "M", letter(missing, rel, "D", " "))+" "+rel)
	}
	walk := sweep{command: c, spec: c.everything(), plain: true, folders: true, collapse: true}
	for _, rel := range walk.run() {
		if stamp, _ := files.Lstat(c.repo.Path(rel)); stamp.IsDir() {
			rel += "/"
		}
		lines = append(lines, "?? "+rel)
	}
	return c.lines(lines), true
}

func letter(sorted []string, rel, present, absent string) string {
	if listed(sorted, rel) {
		return present
	}
	return absent
}
