package git

import (
	"path/filepath"
	"strings"

	"wicket/internal/action"
	"wicket/rules/facts"
)

// stage notes what `git add` saves, and adds any secret among it.
func (c *command) stage() {
	spec := c.pathspec(c.all())
	if len(c.all()) == 0 {
		spec = c.everything()
		if !c.has("-A", "--all", "-u", "--update") {
			return
		}
	}
	var files []string
	if !c.has("-u", "--update") {
		walk := sweep{command: c, spec: spec, plain: true, ignored: c.has("-f", "--force"), folders: true}
		files = walk.run()
	}
	for _, rel := range files {
		// An unknown word stands for every file, which is too wide a net for secrets.
		if path := c.repo.Path(rel); !unknown(c.all()...) {
			if secret := c.view.Secrecy(path); secret != 0 {
				c.add(facts.Outcome{Op: facts.Stage, Tags: secret | facts.Exposed, Path: path})
			}
		}
	}
	// Only a script has later commands to tell.
	if c.view.Action.Depth != action.AtProgram && !c.has("-N", "--intent-to-add", "-p", "--patch") && !unknown(c.all()...) {
		if c.script.added == nil {
			c.script.added = map[string]bool{}
		}
		for _, rel := range files {
			c.script.added[rel] = true
		}
		files = append(files, c.changed(spec)...)
		c.script.staged = union(c.script.staged, files)
		c.save(files)
	}
}

// save notes that git now has a copy of some files, and which of them held only the agent's work.
func (c *command) save(files []string) {
	if c.script.own == nil {
		c.script.own = map[string]bool{}
	}
	for _, rel := range files {
		if lost := c.view.Loss(c.repo.Path(rel)).Tags; !lost.Any(facts.Tracked) {
			c.script.own[rel] = !lost.Any(facts.Unique)
		}
		c.view.SetStanding(c.repo.Path(rel), facts.Tracked)
	}
}

func (c *command) commit() {
	c.commitSecrets()
	c.script.committed = true
	if c.has("--amend") {
		if base := c.commitOf("HEAD^"); base != "" {
			c.add(c.refOutcome(c.head(), c.ref("HEAD"), base, facts.Replaceable))
		}
	}
	switch {
	case c.view.Action.Depth == action.AtProgram:
	case len(c.all()) > 0:
		if !unknown(c.all()...) {
			c.save(c.changed(c.pathspec(c.all())))
		}
	case c.has("-a", "--all"):
		c.save(c.changed(c.everything()))
		fallthrough
	default:
		c.script.staged, c.script.indexSaved = nil, true
	}
}

func (c *command) remove() {
	if len(c.all()) == 0 {
		return
	}
	spec, forced := c.pathspec(c.all()), c.has("-f", "--force")
	if c.has("--cached") || unknown(c.all()...) && !forced {
		return
	}
	var staged []string
	if forced {
		staged = c.staged(spec)
		for _, sub := range c.submodules(c.all()) {
			c.apply(action.Effect{Op: action.Delete, Target: sub.Top, Recursive: true}, facts.Unstated)
		}
	}
	c.tracked(spec, func(rel string, state facts.FileState) {
		if listed(staged, rel) {
			c.unstage(rel)
		}
		// Without --force git refuses to remove a changed file.
		if forced || state == facts.Unchanged {
			c.apply(action.Effect{Op: action.Delete, Target: c.repo.Path(rel)}, facts.Unstated)
		}
	})
}

func (c *command) move() {
	words := c.all()
	if len(words) < 2 || unknown(words...) {
		return
	}
	into := c.path(words[len(words)-1])
	for _, word := range words[:len(words)-1] {
		to := into
		if info, err := c.view.Stat(into); err == nil && info.IsDir() {
			to += "/" + filepath.Base(word)
		}
		if _, err := c.view.Lstat(to); err != nil || c.has("-f", "--force") {
			c.apply(action.Effect{Op: action.Rename, Target: c.path(word), To: to}, facts.Unstated)
		}
	}
}

// patch adds the files that a patch file edits.
func (c *command) patch() {
	if c.has("--cached") {
		return
	}
	if c.has("-R", "--reverse", "--abort") {
		c.discard(facts.Discard, c.changed(c.everything()), replaceable)
	}
	for _, word := range c.all() {
		text, _ := c.view.ReadFile(c.path(word))
		var files []string
		for line := range strings.Lines(string(text)) {
			if strings.HasPrefix(line, "+++ b/") || strings.HasPrefix(line, "--- a/") {
				name, _, _ := strings.Cut(strings.TrimRight(line[len("+++ b/"):], "\r\n"), "\t")
				files = append(files, name)
			}
		}
		for _, rel := range union(files) {
			c.apply(action.Effect{Op: action.Edit, Target: c.repo.Path(rel)}, facts.Unstated)
		}
	}
}

// Reverted returns what is lost if the output of `git args...` is applied in reverse.
func Reverted(view *facts.View, dir string, env, args []string) []facts.Outcome {
	c := parse(dir, env, args)
	if c.verb != "diff" {
		return nil
	}
	c.open(view)
	if c.repo == nil || c.repo.Top == "" {
		return nil
	}
	paths := c.all()
	if c.operand(0) == "HEAD" {
		paths = paths[1:]
	}
	if len(paths) > len(c.paths) && c.isRevision(paths[0]) {
		return nil // what it takes out is in a commit
	}
	if len(paths) == 0 {
		paths = []string{":/"}
	}
	checkout := []string{"checkout", "--"}
	if c.operand(0) == "HEAD" || c.has("--cached", "--staged") {
		checkout = []string{"checkout", "HEAD", "--"}
	}
	return Consequences(view, c.dir, env, append(checkout, paths...))
}
