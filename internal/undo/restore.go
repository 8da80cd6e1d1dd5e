package undo

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"wicket/internal/action"
)

// A Result is what Restore did.
type Result struct {
	Steps []Step `json:"steps"`
	// Replaced is the request that holds what was replaced or removed, if anything was.
	Replaced string `json:"replaced,omitempty"`
	// Unnamed are commits that are back in their repository with no ref to hold them.
	Unnamed []Item `json:"unnamed,omitempty"`
}

// Restore puts back what is selected. It first keeps all that it will replace,
// whatever its size, and changes nothing if it cannot. After a failure part of
// the way, running it again does the rest.
func (s *Store) Restore(sel Selection) (Result, error) {
	p, err := s.plan(sel)
	if err != nil || len(p.steps) == 0 {
		return Result{}, err
	}
	release, err := p.secure()
	defer release()
	if err != nil {
		return Result{}, err
	}

	displaced := newBatch(s.dir, Limits{Bytes: math.MaxInt64, FileBytes: math.MaxInt64}, Reason{Command: "wicket undo " + sel.String(), Approved: true})
	displaced.header.Undoes = sel.String()
	defer func() { _ = displaced.close() }()
	var result Result
	for _, step := range p.steps {
		if step.Change == Restores {
			continue
		}
		if err := s.displace(displaced, step.entry); err != nil {
			return Result{}, fmt.Errorf("nothing was restored, because what is there now cannot be kept: %w", err)
		}
		result.Replaced = displaced.header.Request
	}

	if err := p.restoreFiles(); err != nil {
		return result, err
	}
	result.Unnamed, err = p.restoreGit()
	if err == nil {
		result.Steps = p.steps
	}
	return result, err
}

// secure guards the content against eviction, and checks that it is whole.
func (p *plan) secure() (release func(), err error) {
	locks := map[*journal]*os.File{}
	release = func() {
		for _, file := range locks {
			_ = file.Close()
		}
	}
	for _, step := range p.steps {
		e := step.entry
		if locks[e.batch] == nil {
			file, err := os.Open(filepath.Join(e.batch.dir, journalName))
			if err != nil {
				return release, fmt.Errorf("%w of %s any more: %w", ErrNotKept, e.batch.Request, err)
			}
			locks[e.batch] = file
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
		}
		if e.Blob == "" {
			continue
		}
		// A power cut can lose content that the journal has. A linked file that
		// was still open may rightly have changed.
		info, err := os.Lstat(e.blob())
		if err != nil || !e.Linked && info.Size() != e.Size {
			return release, fmt.Errorf("nothing was restored, because the copy of %s is damaged. Name the other paths to restore those", e.path())
		}
		if info.Mode()&0o400 == 0 {
			_ = os.Chmod(e.blob(), 0o400)
		}
	}
	return release, nil
}

// displace keeps what is now in an entry's place.
func (s *Store) displace(b *batch, e *entry) error {
	what := action.Keep{GitDir: e.path(), Ref: string(e.Ref), Base: e.Commit}
	var now os.FileInfo
	var err error
	if !e.inGit() {
		what = action.Keep{Path: e.path()}
		now, err = lstat(e.path())
		if err != nil {
			return err
		}
	}
	if e.Kind == Folder && now != nil && now.IsDir() { // only its mode will change
		if err := b.start(); err != nil {
			return err
		}
		b.record(describe(Folder, e.path(), now))
		return b.commit()
	}
	grown, err := b.keep(what, now, true)
	s.uncounted.Add(grown)
	return err
}

func (p *plan) restoreGit() (unnamed []Item, err error) {
	// One entry's objects can be in the pack of another, so all go in first.
	for _, e := range p.chosen {
		if e.inGit() {
			if err := unpack(e); err != nil {
				return nil, err
			}
		}
	}
	stashes := map[repository][]*entry{}
	var failures []error
	// Removals come first: refs/heads/a and refs/heads/a/b cannot both exist.
	steps := slices.Clone(p.steps)
	slices.SortStableFunc(steps, func(a, b Step) int { return len(a.Commit) - len(b.Commit) })
	for _, step := range steps {
		e, repo := step.entry, repository(step.Path)
		if !e.inGit() {
			continue
		}
		switch err = p.complete(e); {
		case err != nil:
		case e.Kind == Stash:
			stashes[repo] = append(stashes[repo], e)
		case !e.movesRef():
			unnamed = append(unnamed, step.Item)
		case e.Commit == "":
			err = repo.changeRefs(nil, "update-ref", "--no-deref", "-d", step.Ref)
		default:
			err = repo.changeRefs(nil, "update-ref", "--no-deref", "-m", "wicket undo", step.Ref, e.Commit)
		}
		failures = append(failures, err)
	}
	for repo, kept := range stashes {
		failures = append(failures, repo.restoreStashes(kept))
	}
	return unnamed, errors.Join(failures...)
}

// complete makes sure that a commit has all its history. What it was built on
// may have been dropped later, and then is in a later request's pack.
func (p *plan) complete(e *entry) error {
	repo := repository(e.Path)
	if e.Commit == "" || repo.holds(e.Commit) {
		return nil
	}
	for _, other := range p.all {
		if other.inGit() && other.Path == e.Path {
			_ = unpack(other)
		}
	}
	if !repo.holds(e.Commit) {
		return fmt.Errorf("commit %s is built on history that %s no longer has. Fetch that history, then undo again", e.Commit, repo)
	}
	return nil
}
