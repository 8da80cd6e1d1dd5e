package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts"
	"wicket/rules/facts/repo"
)

// A stashEntry is a stash on disk or, with no commit, one that the script makes.
type stashEntry struct {
	repo.Stash
	files   []string
	applied bool
	own     bool // of one that the script makes
}

func (c *command) stashes() []stashEntry {
	if !c.script.stashesRead {
		c.script.stashesRead = true
		for _, stash := range c.repo.Stashes() {
			c.script.stashes = append(c.script.stashes, stashEntry{Stash: stash})
		}
	}
	return c.script.stashes
}

func (c *command) stash() {
	verb, name := "push", c.operand(1)
	if len(c.operands) > 0 {
		verb = c.operands[0]
	}
	position, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(cmp.Or(name, "0"), "refs/"), "stash@{"), "}"))
	if c.has("-u", "--include-untracked", "-a", "--all") {
		c.cover(c.repo.Top, action.Unbacked)
	} else {
		c.cover(c.repo.Top, action.InGit)
	}
	exists := func() bool { return err == nil && position >= 0 && position < len(c.stashes()) }
	switch verb {
	case "push", "save":
		c.pushStash(verb)
	case "clear":
		c.dropStashes(0, len(c.stashes()))
	case "drop":
		if exists() {
			c.dropStashes(position, position+1)
		} else if err != nil && len(c.stashes()) > 0 {
			c.unknowable(facts.DropStash, "the entry")
		}
	case "branch":
		if len(c.stashes()) > 0 {
			c.applyStash(0, true)
		}
	case "apply", "pop":
		if exists() {
			c.applyStash(position, verb == "pop")
		}
	}
}

// pushStash notes that the stashed files are safe.
func (c *command) pushStash(verb string) {
	words := c.paths
	if verb == "push" && len(c.operands) > 0 {
		words = c.rest()
	}
	if c.view.Action.Depth == action.AtProgram || unknown(words...) || c.has("-p", "--patch", "-S", "--staged") {
		return
	}
	spec := c.everything()
	if len(words) > 0 {
		spec = c.pathspec(words)
	}
	files := union(c.changed(spec), c.script.staged)
	c.save(files)
	if c.has("-u", "--include-untracked", "-a", "--all") {
		walk := sweep{command: c, spec: spec, plain: true, ignored: c.has("-a", "--all"), folders: true, collapse: true}
		for _, rel := range walk.run() {
			c.save([]string{rel})
			c.view.Remove(c.repo.Path(rel))
			files = append(files, rel)
		}
	}
	if len(words) == 0 && !c.has("-k", "--keep-index") {
		c.script.staged, c.script.indexSaved = nil, true
	}
	if len(files) > 0 {
		entry := stashEntry{Stash: repo.Stash{Message: "the changes to " + facts.List(files)}, files: files}
		entry.own = len(c.staged(spec)) == 0 && !slices.ContainsFunc(files, func(rel string) bool { return !c.script.own[rel] })
		c.script.stashes = slices.Insert(c.stashes(), 0, entry)
	}
}

func (c *command) ownsStash(entry *stashEntry) bool {
	return entry.own || entry.Commit != "" && c.view.OwnsCommits(entry.Commit)
}

// applyStash notes whose work comes back.
func (c *command) applyStash(position int, pop bool) {
	entry := &c.script.stashes[position]
	files, own := entry.files, c.ownsStash(entry)
	if entry.Commit != "" {
		files, _ = c.stashContent(entry.Commit)
		untracked, _ := c.git("", "ls-tree", "-r", "-z", "--name-only", "--full-tree", entry.Commit+"^3")
		files = append(files, strings.FieldsFunc(untracked, func(r rune) bool { return r == 0 })...)
	}
	for _, rel := range files {
		path := c.repo.Path(rel)
		found := c.view.Loss(path)
		if !own {
			c.view.Tell(action.TurnsTheirs, path)
		}
		if c.view.WillChange(found); own && !found.Tags.Any(facts.Unique) {
			c.view.SetStanding(path, facts.Made)
		} else {
			c.view.SetStanding(path, facts.Unique)
		}
	}
	entry.applied = true
	if pop {
		c.script.stashes = slices.Delete(c.script.stashes, position, position+1)
	}
}

// stashContent returns the tracked files that a stash changes, and the hash of each.
func (c *command) stashContent(commit string) (files, objects []string) {
	out, _ := c.git("", "diff-tree", "-r", "-z", "--no-renames", commit+"^", commit, "--")
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		if about := strings.Fields(fields[0]); len(about) == 5 {
			files, objects = append(files, fields[1]), append(objects, about[3])
		}
	}
	return files, objects
}

// inWorktreeToo reports whether the worktree holds all that a stash does, as it does after an apply.
func (c *command) inWorktreeToo(commit string) bool {
	names, objects := c.stashContent(commit)
	for i, rel := range names {
		path := c.repo.Path(rel)
		if stamp, _ := files.Lstat(path); !repo.EntryOf(objects[i]).Holds(path, stamp) {
			return false
		}
	}
	// A third parent holds untracked files.
	return len(names) > 0 && c.commitOf(commit+"^3") == ""
}

func (c *command) dropStashes(from, to int) {
	for i, entry := range c.stashes()[from:to] {
		name := fmt.Sprintf("stash@{%d}", from+i)
		standing := facts.Unique
		if entry.applied || c.isBackup(entry) || entry.Commit != "" && to-from == 1 && c.inWorktreeToo(entry.Commit) {
			standing = facts.Replaceable
		} else if c.ownsStash(&entry) {
			standing = facts.Made
		}
		impact := name + ", " + quoted([]string{entry.Message})
		if standing == facts.Unique {
			impact += ", which holds work of yours that exists nowhere else"
		}
		c.add(c.describe(facts.DropStash, standing, "refs/stash", facts.Detail{
			Targets: []action.Target{{Kind: action.GitRef, Name: name, Identity: c.repo.Common + ":refs/stash", State: entry.Commit}},
			Impact:  impact, Facts: []string{impact}, Undoable: true,
			Questions: []string{"Is the work in " + name + " no longer needed?"},
		}))
	}
	c.script.stashes = slices.Delete(c.script.stashes, from, to)
}

// isBackup reports whether a hook runner made the stash during this session, to put work back from.
func (c *command) isBackup(entry stashEntry) bool {
	messages, _ := c.view.Backups()
	return c.view.Action.Depth == action.AtProgram && !entry.Time.Before(c.view.Started().Truncate(time.Second)) &&
		slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(entry.Message, message) })
}

// backedUp reports whether a hook runner has put the uncommitted work aside, and will put it back.
func (c *command) backedUp() bool {
	if _, atWork := c.view.Backups(); atWork || c.view.Action.Depth != action.AtProgram {
		return atWork
	}
	// A runner that failed leaves its stash behind, so the command must also come from a hook.
	return action.Getenv(c.env, "GIT_EXEC_PATH") != "" && len(c.stashes()) > 0 && c.isBackup(c.stashes()[0])
}

// disownAutostash is for a rebase or a merge that has work put aside, which any command that ends it brings back.
func (c *command) disownAutostash() {
	for _, name := range []string{"/rebase-merge/autostash", "/rebase-apply/autostash", "/MERGE_AUTOSTASH"} {
		if commit, _ := files.ReadText(c.repo.GitDir + name); commit != "" && c.repo.Top != "" {
			stashed, _ := c.stashContent(strings.TrimSpace(commit))
			for _, rel := range stashed {
				c.view.Tell(action.TurnsTheirs, c.repo.Path(rel))
			}
		}
	}
}
