package git

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts"
)

// moveRef adds the move of a ref to another commit, or with none its deletion.
// lost is the standing of commits that then exist nowhere else.
func (c *command) moveRef(ref, newCommit string, lost facts.Tags) {
	old := c.ref(ref)
	if old != "" && old != newCommit {
		c.add(c.refOutcome(ref, old, newCommit, lost))
	}
	c.setRef(ref, newCommit)
}

func (c *command) refOutcome(ref, old, newCommit string, lost facts.Tags) facts.Outcome {
	name := shortRef(ref)
	detail := facts.Detail{
		Targets:  []action.Target{{Kind: action.GitRef, Name: name, Identity: c.repo.Common + ":" + ref, State: old}},
		Impact:   name,
		Undoable: true,
	}
	standing := lost
	if lost == facts.Unique {
		switch commits, ok := c.orphans(ref, newCommit); {
		case !ok:
			detail.Impact += ": git could not say in time whether its commits exist elsewhere"
		case len(commits) == 0:
			standing, detail.Impact = facts.Tracked, name+": every commit is also on another branch or tag"
		case c.owns(commits):
			standing, detail.Impact = facts.Made, name+": "+countCommits(commits)+" of the agent's own"
		default:
			verb := " that exist"
			if len(commits) == 1 {
				verb += "s"
			}
			detail.Impact += ": " + countCommits(commits) + verb + " nowhere else, with work of yours: " + quoted(subjectsOf(commits))
			detail.Questions = []string{"Is the work on " + name + " merged, or no longer needed?"}
		}
	}
	detail.Facts = []string{detail.Impact}
	return c.describe(facts.DropRef, standing, ref, detail)
}

// pointAt adds the forced move of a ref to a revision.
func (c *command) pointAt(ref, revision string) {
	revision = cmp.Or(revision, "HEAD")
	switch commit := c.commitOf(revision); {
	case unknown(ref):
		c.unknowable(facts.DropRef, "the branch")
	case commit != "":
		c.moveRef(ref, commit, facts.Unique)
	case c.view.Action.Shallow && c.ref(ref) != "":
		// The revision is not known, or a fetch is about to bring it.
		c.add(c.refOutcome(ref, c.ref(ref), "", facts.Unique))
	}
}

func (c *command) deleteRefs(prefix string, names []string, lost facts.Tags) {
	for _, name := range names {
		if !unknown(name) {
			c.moveRef(prefix+name, "", lost)
		} else if lost == facts.Unique {
			c.unknowable(facts.DropRef, "what it deletes")
		}
	}
}

func (c *command) branch() {
	forced := c.has("-f", "--force", "-D", "-M", "-C")
	switch {
	case c.has("-d", "-D", "--delete") && c.has("-r", "--remotes"):
	case c.has("-d", "-D", "--delete") && forced:
		c.deleteRefs(heads, c.all(), facts.Unique)
	case c.has("-d", "--delete"):
		// Git refuses to delete an unmerged branch this way, so later commands may still find it.
		for _, name := range c.all() {
			if old := c.ref(heads + name); old != "" {
				c.add(c.refOutcome(heads+name, old, c.ref("HEAD"), facts.Tracked))
			}
		}
	case c.has("-m", "-M", "--move", "-c", "-C", "--copy"):
		from, to := c.head(), heads+c.operand(0)
		if c.operand(1) != "" {
			from, to = to, heads+c.operand(1)
		}
		if from == to || !forced && c.ref(to) != "" {
			return
		}
		c.pointAt(to, from)
		if c.has("-m", "-M", "--move") {
			c.setRef(from, "")
			if c.head() == from {
				c.script.head = to
			}
		}
	case c.operand(0) != "" && !c.has("-u", "--set-upstream-to", "--unset-upstream", "--edit-description"):
		c.createRef(heads+c.operand(0), c.operand(1), forced)
	}
}

func (c *command) createRef(ref, revision string, forced bool) {
	if forced || !unknown(ref) && c.ref(ref) == "" {
		c.pointAt(ref, revision)
	}
}

func (c *command) tag() {
	if c.has("-d", "--delete") {
		c.deleteRefs(tags, c.all(), facts.Unique)
	} else {
		c.createRef(tags+c.operand(0), c.operand(1), c.has("-f", "--force"))
	}
}

func (c *command) updateRef() {
	ref := c.operand(0)
	if ref == "HEAD" {
		ref = c.head()
	}
	switch {
	case c.has("--stdin"):
		c.unknowable(facts.DropRef, "the refs")
	case ref == "refs/stash" && c.has("-d"):
		c.dropStashes(0, len(c.stashes()))
	case !unknown(ref) && !strings.HasPrefix(ref, heads) && !strings.HasPrefix(ref, tags):
		// Tools keep refs of their own.
	case c.has("-d"):
		c.deleteRefs("", []string{ref}, facts.Unique)
	default:
		c.pointAt(ref, c.operand(1))
	}
}

// fetch adds the local branches that a forced refspec overwrites.
func (c *command) fetch() {
	c.script.fetched = true
	c.reach(c.operand(0))
	for _, refspec := range c.rest() {
		refspec, forced := strings.CutPrefix(refspec, "+")
		_, local, _ := strings.Cut(refspec, ":")
		if local == "" || !forced && !c.has("-f", "--force") {
			continue
		}
		if !strings.HasPrefix(local, "refs/") {
			local = heads + local
		}
		for _, ref := range c.refs(heads) {
			if wildcard(local, ref) {
				c.add(c.refOutcome(ref, c.ref(ref), "", facts.Unique))
			}
		}
	}
}

// integrate notes merges, and what a rebase or an abort replaces.
func (c *command) integrate() {
	c.script.committed, c.script.fetched = true, c.script.fetched || c.verb == "pull"
	switch {
	case c.has("--abort", "--skip"):
		c.discard(facts.Discard, c.changed(c.everything()), replaceable)
	case c.verb == "pull":
		c.reach(c.operand(0))
	case c.verb == "merge" && !c.has("--squash", "--no-commit"):
		for _, name := range c.all() {
			if ref := c.fullName(name); ref != "" {
				c.script.merged = append(c.script.merged, c.ref(ref))
			}
		}
	case c.verb == "rebase" && len(c.all()) == 1:
		if base := c.commitOf(c.operand(0)); base != "" && base != c.ref("HEAD") {
			c.add(c.refOutcome(c.head(), c.ref("HEAD"), base, facts.Replaceable))
		}
	}
}

// prune adds the loss of what the reflog and unreachable objects could still bring back.
func (c *command) prune() {
	soon := func(when string) bool {
		return when != "" && !strings.Contains(when, "week") && !strings.Contains(when, "month") && !strings.Contains(when, "year") &&
			when != "never" && when != "false" && (!strings.Contains(when, "day") || when[0] == '0')
	}
	detail := facts.Detail{
		Targets:      []action.Target{{Kind: action.Resource, Name: c.view.Short(cmp.Or(c.repo.Top, c.repo.GitDir)), Identity: c.repo.Common}},
		Impact:       "Every dropped stash, and every commit that no branch, tag or reflog leads to",
		Irreversible: "Pruned commits cannot be recovered.",
	}
	switch c.verb {
	case "reflog":
		if c.operand(0) == "expire" && !soon(c.value("--expire")) && !soon(c.value("--expire-unreachable")) || c.has("-n", "--dry-run") {
			return
		}
		detail.Impact, detail.Irreversible, detail.Undoable = "The reflog, which is the way back to commits lost by a reset, rebase or amend", "", !c.view.Action.Shallow
	case "gc":
		if !soon(cmp.Or(c.value("--prune"), c.settings.Get("gc.pruneexpire"), c.settings.Get("gc.reflogexpire"), c.settings.Get("gc.reflogexpireunreachable"))) {
			return
		}
	case "prune":
		if !soon(cmp.Or(c.value("--expire"), "now")) {
			return
		}
	}
	c.add(c.describe(facts.Prune, facts.Unique, c.repo.Common, detail))
}

func (c *command) rewrite() {
	if c.has("--dry-run", "--analyze", "--version") {
		return
	}
	refs := append(c.refs(heads), c.refs(tags)...)
	c.add(c.describe(facts.Rewrite, facts.Unique, c.repo.Common, facts.Detail{
		Targets:      []action.Target{{Kind: action.Resource, Name: c.view.Short(cmp.Or(c.repo.Top, c.repo.GitDir)), Identity: c.repo.Common, State: c.ref("HEAD")}},
		Impact:       "The history of up to " + facts.Count(len(refs), "ref") + "; each commit gets a new hash",
		Irreversible: "wicket keeps the branches and tags, but not the reflog or the remotes.",
	}))
}

func (c *command) worktree() {
	switch name := c.operand(1); c.operand(0) {
	case "add":
		if branch := c.value("-b", "-B"); branch != "" {
			c.createRef(heads+branch, c.operand(2), c.has("-B"))
		}
		c.made(name)
	case "move":
		if from := c.view.Resolve(c.path(name), true); !unknown(name) && slices.Contains(c.repo.Worktrees(true), from) {
			c.view.WillChange(facts.Outcome{Path: from})
			c.made(c.operand(2))
		}
	case "remove":
		path := c.path(name)
		for _, top := range c.repo.Worktrees(true) {
			if strings.HasSuffix(top, "/"+name) {
				path = top
			}
		}
		if other := c.view.Repos().At(c.view.Resolve(path, true)); other != nil && other.Symbolic("HEAD") == "" {
			head := "the detached HEAD of " + files.Base(path)
			c.setRef(head, other.Ref("HEAD"))
			c.moveRef(head, "", facts.Unique)
		}
		// Even without --force, ignored files go with it.
		if c.has("-f", "--force") || !unknown(name) {
			c.apply(action.Effect{Op: action.Delete, Target: path, Recursive: true}, facts.Unstated)
		}
	}
}

// create notes a new repository, in which later commands have nothing to lose.
func (c *command) create() {
	if c.verb == "init" {
		c.made(cmp.Or(c.operand(0), "."))
		return
	}
	source := c.operand(0)
	c.reach(source)
	if fresh := c.made(cmp.Or(c.operand(1), strings.TrimSuffix(filepath.Base(source), ".git"))); fresh != nil {
		fresh.head = heads + cmp.Or(c.value("-b", "--branch"), "main")
		fresh.settings = append(fresh.settings, setting("remote.origin.url", source))
	}
}

func (c *command) made(word string) *history {
	path := c.path(word)
	if unknown(path) || !filepath.IsAbs(path) {
		return nil
	}
	path = c.view.Resolve(path, true)
	if _, err := c.view.Stat(path + "/.git"); err == nil || c.view.Repos().Open("", path) != nil {
		return nil
	}
	c.apply(action.Effect{Op: action.Create, Target: path, Recursive: true}, facts.Unstated)
	// A new repository around files that were already there can still lose them.
	if entries, _ := c.view.ReadDir(path); len(entries) > 0 && c.view.Loss(path).Tags.Any(facts.Unique) {
		return nil
	}
	fresh := &history{}
	c.cover(path, action.Expendable)
	historiesOf(c.view).made[path] = fresh
	return fresh
}
