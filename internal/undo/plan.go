package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"wicket/internal/files"
)

// ErrNotKept is the cause when a Selection matches nothing in the store.
var ErrNotKept = errors.New("nothing is kept")

// A Selection says what to restore. With a Request, things go back to how that
// request found them. With only a Path, each file at or beneath it goes back to
// its newest kept version. With both, only that path of that request does.
type Selection struct {
	Request string
	Path    string // absolute and clean
}

func (sel Selection) String() string { return strings.TrimSpace(sel.Request + " " + sel.Path) }

// Change is what restoring does to one thing.
type Change string

// The changes. Whatever is replaced or removed is kept first.
const (
	Restores Change = "restore" // nothing is there now
	Replaces Change = "replace"
	Removes  Change = "remove" // nothing was there then
)

// A Step is one change that restoring makes.
type Step struct {
	Change Change `json:"change"`
	Item
	entry *entry
}

// A plan is the chosen entries, and the steps for those that differ from the present.
type plan struct {
	all    []*entry // of the whole store
	chosen []*entry
	steps  []Step
}

// Plan returns what Restore would do now. It is empty if all is already as it was kept.
func (s *Store) Plan(sel Selection) ([]Step, error) {
	p, err := s.plan(sel)
	return p.steps, err
}

func (s *Store) plan(sel Selection) (p plan, err error) {
	p.all, err = s.entries()
	if err != nil {
		return p, err
	}
	p.chosen = choose(sel.candidates(p.all))
	if !slices.ContainsFunc(p.chosen, (*entry).listed) {
		return p, fmt.Errorf("%w for %s", ErrNotKept, sel)
	}
	remade := map[string]bool{} // folders with something else in their place, which must not be looked through
	for _, e := range p.chosen {
		var now fs.FileInfo
		if !e.inGit() && !slices.ContainsFunc(ancestors(e.path()), func(dir string) bool { return remade[dir] }) {
			now, err = lstat(e.path())
			if err != nil && !errors.Is(err, fs.ErrPermission) {
				return p, err
			}
		}
		if e.isFolder() && now != nil && !now.IsDir() {
			remade[e.path()] = true
			if e.Kind == parent {
				return p, fmt.Errorf("%s was a folder and is now something else. Move that aside, then undo again", e.path())
			}
		}
		if change := e.change(now); change != "" {
			p.steps = append(p.steps, Step{change, e.item(), e})
		}
	}
	return p, nil
}

// candidates returns the entries that match, best first.
func (sel Selection) candidates(all []*entry) []*entry {
	var matches []*entry
	for _, e := range all {
		if sel.Request != "" && e.batch.Request != sel.Request || sel.Request == "" && (e.Kind == Absent || e.inGit() && e.Kind != staged) {
			continue
		}
		if sel.Path == "" || files.Within(e.path(), sel.Path) {
			matches = append(matches, e)
		} else if e.isFolder() && files.Within(sel.Path, e.path()) {
			above := *e
			above.Kind = parent
			matches = append(matches, &above)
		}
	}
	if sel.Request == "" {
		// What a restore replaced comes last, or restoring twice would swap it back.
		slices.Reverse(matches)
		slices.SortStableFunc(matches, func(a, b *entry) int { return cmp.Compare(min(len(a.batch.Undoes), 1), min(len(b.batch.Undoes), 1)) })
	}
	return matches
}

// change compares the entry with what is there now, and returns "" if they agree.
func (e *entry) change(now fs.FileInfo) Change {
	switch {
	case !e.listed():
		return ""
	case e.inGit():
		return e.gitChange()
	case e.Kind == Absent && now == nil:
		return ""
	case e.Kind == Absent:
		return Removes
	case now == nil:
		return Restores
	case e.matches(now):
		return ""
	}
	return Replaces
}

func (e *entry) matches(now fs.FileInfo) bool {
	switch e.Kind {
	case Symlink:
		target, err := os.Readlink(e.path())
		return err == nil && target == string(e.Target)
	case Folder:
		return now.Mode() == e.Mode|fs.ModeDir
	case Pipe:
		return now.Mode() == e.Mode|fs.ModeNamedPipe
	}
	return now.Mode() == e.Mode && (e.Linked || now.Size() == e.Size) && sameContent(e.blob(), e.path())
}

func (e *entry) gitChange() Change {
	repo := repository(e.Path)
	switch {
	case e.Kind == Stash:
		stashes, _ := repo.stashes()
		if slices.ContainsFunc(stashes, func(s stashEntry) bool { return s.commit == e.Commit }) {
			return ""
		}
		return Restores
	case !e.movesRef():
		return Restores
	}
	switch now := repo.resolve(string(e.Ref)); {
	case now == e.Commit:
		return ""
	case now == "":
		return Restores
	case e.Commit == "":
		return Removes
	}
	return Replaces
}

// movesRef is false for a detached HEAD once a branch is checked out: only its commits come back.
func (e *entry) movesRef() bool {
	return e.Kind == Ref && (e.Ref != "HEAD" || repository(e.Path).branch() == "")
}
