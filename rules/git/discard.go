package git

import (
	"cmp"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/facts/repo"
)

// A weighing adjusts the standing of a file for the way in which it is discarded.
type weighing func(rel string, tags facts.Tags) facts.Tags

// replaceable is for work that the command exists to throw away, such as a half-done merge.
func replaceable(_ string, tags facts.Tags) facts.Tags {
	if tags.Any(facts.Unique) {
		return tags&^facts.Unique | facts.Replaceable
	}
	return tags
}

// wholesale spares the question where a hook runner holds a copy, or a named file is only a half-done merge.
func (c *command) wholesale(spec pathspec) weighing {
	if c.backedUp() {
		return replaceable
	}
	index := c.repo.Index()
	return func(rel string, tags facts.Tags) facts.Tags {
		if entry := index.Find(rel); entry != nil && entry.Conflicted && spec.names(rel) {
			return replaceable(rel, tags)
		}
		return tags
	}
}

// discard adds the loss of files.
func (c *command) discard(op action.Op, files []string, weigh weighing) {
	for _, rel := range files {
		path := c.repo.Path(rel)
		o := c.view.Loss(path)
		o.Op, o.Tags = op, weigh(rel, o.Tags)
		c.add(o)
		c.view.WillChange(o)
		if op == facts.Clean {
			c.view.Remove(path)
		} else {
			c.view.SetStanding(path, facts.Tracked)
		}
	}
}

// overwrite adds what is lost when the files of spec are set to a commit's, or with none to the index's.
func (c *command) overwrite(spec pathspec, commit string, indexToo bool) {
	first := len(c.outcomes)
	lost, touched := c.compare(spec)
	if indexToo {
		changed := lost
		for _, rel := range c.staged(spec) {
			if _, err := c.view.Lstat(c.repo.Path(rel)); err == nil && !listed(changed, rel) {
				c.unstage(rel)
			}
			lost = append(lost, rel)
		}
	}
	if commit != "" && commit != c.repo.Ref("HEAD") {
		index := c.repo.Index()
		for _, rel := range c.differing(commit, spec) {
			// An untracked file is lost if the commit has one of that name.
			if _, err := c.view.Lstat(c.repo.Path(rel)); err == nil && index.Find(rel) == nil {
				lost = append(lost, rel)
			} else {
				touched = append(touched, rel)
			}
		}
	}
	lost = union(lost)
	c.discard(facts.Discard, lost, c.wholesale(spec))
	c.script.staged = slices.DeleteFunc(c.script.staged, func(rel string) bool { return indexToo && spec.matches(rel) })

	c.weighSweep(first, spec)
	for _, rel := range touched {
		c.view.WillChange(facts.Outcome{Path: c.repo.Path(rel), Tags: facts.Tracked})
	}
}

// A discard that names no file asks from this much of the agent's own work: it may have forgotten some.
const (
	sweptFiles = 20
	sweptLines = 500
)

// weighSweep marks the outcomes from first on, if they are that much.
func (c *command) weighSweep(first int, spec pathspec) {
	var swept []*facts.Outcome
	var lines, changedFiles int
	for i := first; i < len(c.outcomes); i++ {
		o := &c.outcomes[i]
		rel, _ := c.repo.Rel(o.Path)
		if info, err := c.view.Lstat(o.Path); !o.Tags.Any(facts.Made) || spec.names(rel) && (err != nil || !info.IsDir() || o.Op == facts.Clean) {
			continue
		}
		swept = append(swept, o)
		if lines <= sweptLines && changedFiles <= sweptFiles && c.view.Slow() {
			more, inFiles := c.view.Lines(o)
			lines, changedFiles = lines+more, changedFiles+inFiles
		}
	}
	for _, o := range swept {
		if (lines > sweptLines || changedFiles > sweptFiles) && !c.backedUp() {
			o.Tags |= facts.Sweeping
		}
	}
}

// unstage notes that a file is no longer backed by the index.
func (c *command) unstage(rel string) {
	standing, path := facts.Unique, c.repo.Path(rel)
	if c.script.own[rel] || c.view.IsAgents(path) {
		standing = facts.Made
	}
	c.view.SetStanding(path, standing)
}

func (c *command) unstageAll(spec pathspec) {
	if c.view.Action.Depth != action.AtProgram { // only a script has later commands to tell
		for _, rel := range c.staged(spec) {
			c.unstage(rel)
		}
	}
}

// overwriteAll is `reset --hard` without the move of the branch.
func (c *command) overwriteAll(commit string) {
	c.overwrite(c.everything(), commit, true)
	c.cover(c.repo.Top, action.InGit)
	c.script.indexSaved = true
	if c.recurses() {
		c.inSubmodules(nil)
	}
}

func (c *command) recurses() bool {
	if given := c.values("--recurse-submodules"); given != nil {
		return !among(given[len(given)-1], "no false off 0")
	}
	return !c.has("--no-recurse-submodules") && c.config().True("submodule.recurse")
}

func (c *command) reset() {
	revision := cmp.Or(c.operand(0), "HEAD")
	if len(c.paths) > 0 || len(c.operands) > 1 || len(c.operands) == 1 && !c.isRevision(revision) {
		c.unstageAll(c.pathspec(c.all()))
		return
	}
	commit := c.commitOf(revision)
	if !c.has("--hard", "--merge", "--keep") {
		// The commits' content stays in the worktree.
		c.script.added = nil
		if !c.has("--soft") {
			c.unstageAll(c.everything())
		}
		if commit != "" && commit != c.ref("HEAD") {
			standing := facts.Unique
			if lost, ok := c.orphans(c.head(), commit); ok && len(lost) > 0 && c.owns(lost) {
				standing = facts.Made
			}
			for _, rel := range c.differing(commit, c.everything()) {
				c.view.SetStanding(c.repo.Path(rel), standing)
			}
			c.moveRef(c.head(), commit, facts.Replaceable)
		}
		return
	}
	c.pointAt(c.head(), revision)
	c.cover(c.repo.Top, action.InGit)
	if c.has("--hard") {
		c.overwriteAll(commit)
	} else if c.has("--merge") && !c.isMerging() { // it throws away what is staged
		staged := c.staged(c.everything())
		for _, rel := range staged {
			c.unstage(rel)
		}
		c.discard(facts.Discard, staged, c.wholesale(pathspec{}))
	}
}

func (c *command) isMerging() bool {
	_, merging := files.Lstat(c.repo.GitDir + "/MERGE_HEAD")
	return merging || slices.ContainsFunc(c.repo.Index().All(), func(e repo.Entry) bool { return e.Conflicted })
}

func (c *command) checkout() {
	created := c.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
	revision, files := "", c.all()
	if len(c.operands) > 0 && (c.dashes || c.verb == "switch" || created != "" || c.isRevision(c.operands[0])) {
		revision, files = files[0], files[1:]
	}
	if c.has("--pathspec-from-file") || c.has("-p", "--patch") && len(files) == 0 {
		files = []string{":/"}
	}
	if len(files) > 0 && c.verb == "checkout" {
		c.restoreFiles(files, revision, revision != "")
		return
	}
	c.cover(c.repo.Top, action.InGit)
	if revision == "-" {
		revision = cmp.Or(c.script.previous, "@{-1}")
	}
	if created != "" {
		c.createRef(heads+created, revision, c.has("-B", "-C", "--force-create"))
	}
	if c.has("-f", "--force", "--discard-changes") {
		c.overwriteAll(c.commitOf(revision))
	}
	switch {
	case created != "":
		c.switchTo(heads + created)
	case revision == "" || revision == "HEAD":
	case strings.HasPrefix(revision, heads):
		c.switchTo(revision)
	case c.has("-t", "--track"):
		_, name, _ := strings.Cut(revision, "/")
		c.switchTo(heads + name)
	case c.has("-d", "--detach") || c.ref(heads+revision) == "" && (c.fullName(revision) != "" || strings.ContainsAny(revision, "~^@")):
		c.switchTo("HEAD")
	default:
		c.switchTo(heads + revision)
	}
}

// isRevision tells `git checkout main` from `git checkout main.go`.
func (c *command) isRevision(word string) bool {
	if word == "-" || c.fullName(word) != "" {
		return true
	}
	if unknown(word) {
		// A lone unknown word is nearly always a branch.
		return len(c.operands) == 1
	}
	if _, err := c.view.Lstat(c.path(word)); err == nil || argv.IsWild(word) || strings.HasPrefix(word, ":") {
		return false
	}
	rel, _ := c.repo.Rel(c.view.Resolve(c.path(word), false))
	index := c.repo.Index()
	return index.Find(rel) == nil && index.Under(rel).Empty()
}

func (c *command) restoreFiles(files []string, revision string, indexToo bool) {
	spec := c.pathspec(files)
	if len(spec.include) == 0 {
		return
	}
	if c.recurses() {
		c.inSubmodules(files)
	}
	commit := c.commitOf(revision)
	if commit != "" && c.verb == "checkout" && !c.has("--no-overlay") {
		// Unlike restore, checkout leaves alone the files that the commit lacks.
		out, _ := c.git("", "diff-index", "--cached", "--name-only", "--no-renames", "--diff-filter=A", "-z", commit, "--")
		spec.spared = union(strings.Split(out, "\x00"))
	}
	if commit == "" && revision == "" || commit == c.ref("HEAD") {
		c.overwrite(spec, commit, indexToo)
		c.cover(c.repo.Top, action.InGit)
		return
	}
	c.overwrite(spec, commit, indexToo)
	// A file from another commit is as new to this branch as any edit.
	for _, rel := range c.differing(cmp.Or(commit, "HEAD"), spec) {
		c.apply(action.Effect{Op: action.Edit, Target: c.repo.Path(rel)}, facts.Unstated)
	}
}

func (c *command) restore() {
	staged, files := c.has("-S", "--staged"), c.all()
	if c.has("--pathspec-from-file") || c.has("-p", "--patch") && len(files) == 0 {
		files = []string{":/"}
	}
	if len(files) > 0 && (!staged || c.has("-W", "--worktree")) {
		c.restoreFiles(files, c.value("-s", "--source"), staged)
	} else if len(files) > 0 {
		c.unstageAll(c.pathspec(files))
	}
}

func (c *command) plumbing() {
	switch {
	case c.verb == "read-tree" && c.has("-u") && c.has("--reset"):
		c.overwriteAll(c.commitOf(c.operand(0)))
	case c.verb == "checkout-index" && c.has("-f", "--force") && !c.has("--prefix", "--temp"):
		c.overwrite(c.pathspec(c.all()), "", false)
	}
}

func (c *command) clean() {
	force := len(c.values("-f", "--force"))
	if settings := c.config(); force == 0 && !c.has("-i", "--interactive") && (settings.Get("clean.requireforce") == "" || settings.True("clean.requireforce")) {
		return
	}
	walk := sweep{
		command: c, spec: c.pathspec(c.all()), plain: !c.has("-X"), ignored: c.has("-x", "-X"),
		folders: c.has("-d") || len(c.all()) > 0, nested: force > 1, collapse: true, extra: repo.Patterns(c.values("-e", "--exclude"), c.config()),
	}
	first := len(c.outcomes)
	c.discard(facts.Clean, walk.run(), c.wholesale(walk.spec))
	c.weighSweep(first, walk.spec)
}

// submodules returns those that are checked out, of all or of the named ones.
func (c *command) submodules(words []string) (found []*repo.Repo) {
	if c.repo == nil {
		return nil
	}
	spec := c.everything()
	if len(words) > 0 {
		spec = c.pathspec(words)
	}
	for _, entry := range c.repo.Index().All() {
		if entry.IsSubmodule() && spec.matches(entry.Name) {
			if sub := c.view.Repos().At(c.repo.Path(entry.Name)); sub != nil {
				found = append(found, sub)
			}
		}
	}
	return found
}

func (c *command) inSubmodules(words []string) {
	for _, sub := range c.submodules(words) {
		inner := &command{view: c.view, dir: sub.Top, repo: sub, env: c.env, arguments: parseArguments([]string{"--recurse-submodules"}, ""), script: historiesOf(c.view).of(sub)}
		inner.overwriteAll("")
		c.add(inner.outcomes...)
	}
}

func (c *command) submodule() {
	switch forced := c.has("-f", "--force"); {
	case c.operand(0) == "update" && forced:
		c.inSubmodules(c.rest())
	case c.operand(0) == "deinit" && forced:
		for _, sub := range c.submodules(c.rest()) {
			c.apply(action.Effect{Op: action.Delete, Target: sub.Top, Recursive: true}, facts.Unstated)
		}
	}
}
