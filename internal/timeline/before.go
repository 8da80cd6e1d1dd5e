package timeline

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
)

// Timing says how an action's changes will be seen.
type Timing uint8

// The timings.
const (
	Quickly Timing = iota // its system call is held, by a caller that cannot wait
	Held                  // its system call is held
	Ahead                 // a program is starting, whose system calls will be seen: the person's files can be saved together
	Named                 // nothing more will be seen, so the paths are compared when the step ends
)

// ErrSlow says that a change cannot be recorded Quickly.
var ErrSlow = errors.New("recording this takes time")

// smallFile is the largest that is read while other processes wait, and whose result is kept for merges.
const smallFile = 1 << 20

// Before records what paths hold, ahead of a change to them. With an error some content has no copy; the rest is recorded.
func (s *Step) Before(changes []action.Change, timing Timing) error {
	r := s.recorder
	if !slices.ContainsFunc(changes, func(c action.Change) bool { return c.Worth != action.Unrecorded }) {
		r.owners.noteDrafts(changes)
		return nil
	}
	if timing != Quickly {
		r.mu.Lock()
	} else if !r.mu.TryLock() {
		return ErrSlow
	}
	defer r.mu.Unlock()
	b := recording{Recorder: r, step: r.live(s), timing: timing}
	defer b.release()
	for i := range changes {
		failure, destroys := b.failure, b.destroys
		b.change(&changes[i], changes[min(i+1, len(changes)-1)])
		if errors.Is(b.failure, ErrSlow) {
			return ErrSlow
		}
		if changes[i].Blob != "" { // git has a copy, so wicket's own is worth no question
			b.failure, b.destroys = failure, destroys
		}
	}
	if b.step.urgent && timing == Quickly {
		return ErrSlow
	}
	if b.step.file == nil {
		return b.failure
	}
	r.tickSoon()
	// Without a line, only a crash could lose the record of a new file. That is worth no question.
	err := b.step.commit()
	if b.destroys {
		b.fail(err)
		b.fail(b.step.save())
	}
	return b.failure
}

// A recording is the work of one call of Before.
type recording struct {
	*Recorder
	step     *Step
	timing   Timing
	destroys bool
	moved    string // the new name of what was recorded as a move
	failure  error
	touched  []*record
}

// release starts the clocks of the entries only now, since copying and syncing may have taken seconds.
func (b *recording) release() {
	now := time.Now()
	for _, e := range b.touched {
		e.touched, e.idle, e.touches = now, nil, e.touches+1
		b.step.touched = now
		if e.Worth != action.ToolState {
			b.step.worked = now
		}
	}
}

func (b *recording) fail(err error) {
	if b.failure == nil || errors.Is(err, ErrSlow) {
		b.failure = err
	}
}

// slow asks leave to do what takes time.
func (b *recording) slow() bool {
	if b.timing == Quickly {
		b.fail(ErrSlow)
	}
	return b.timing != Quickly
}

func (b *recording) change(c *action.Change, next action.Change) {
	switch {
	case c.Kind == action.TurnsTheirs:
		b.disown(c.Path)
	case c.Kind == action.Pushed:
		b.owners.remember(c.Path)
	case c.Worth == action.Unrecorded || b.timing == Ahead && c.Worth != action.Personal:
	case c.Kind == action.InGitFolder:
		b.inGitFolder(c)
	case c.Kind == action.MovedAway:
		b.moveAway(c, &next)
	case c.Kind == action.ToTree:
		b.tree(c)
	case c.Kind == action.Linked:
		b.arrive(c)
		b.links[c.Path] = c.From
	case c.From != "":
		b.arrive(c)
	default:
		b.file(c)
	}
}

// file records a path, and whatever is one thing with it.
func (b *recording) file(c *action.Change) *record {
	e := b.touch(c)
	if e == nil || c.Kind == action.ToAttributes {
		return e
	}
	if other := b.links[c.Path]; other != "" && c.From == "" {
		b.touch(&action.Change{Path: other, Worth: c.Worth})
	}
	if database := databaseOf(c.Path); e.Before.Kind == File && database == c.Path && isDatabase(e) || database != c.Path && startsAsDatabase(database) {
		for _, suffix := range databaseSuffixes {
			if database+suffix != c.Path {
				b.touch(&action.Change{Path: database + suffix, Worth: max(c.Worth, b.worthOfDatabase(database))})
			}
		}
	}
	return e
}

// touch opens the entry of one path, or keeps it open.
func (b *recording) touch(c *action.Change) *record {
	s, path := b.step, c.Path
	if err := s.start(); err != nil {
		if now, _ := look(path); now.Kind == File && now.Size > 0 && c.Worth != action.ToolState {
			b.fail(err)
		}
		return nil
	}
	b.checkCarried(b.carried[path])
	b.checkCarried(b.open[path])
	e := b.open[path]
	if b.timing == Ahead && (e != nil || s.latest[path] != nil) {
		return nil
	}
	if e != nil && (e.owner != s || e.Before.Kind == Folder && e.hasGone()) {
		b.settle(e)
		_ = e.owner.commit()
		e = nil
	}
	if e == nil {
		e = b.reopen(c)
	}
	if e == nil {
		return nil
	}
	e.created = c.Creates
	e.toucher, e.named, b.touched = c.PID, e.named || b.timing == Named, append(b.touched, e)
	if c.Kind != action.ToAttributes {
		b.keepBefore(e)
	}
	if b.timing == Ahead {
		e.After, e.Void = e.Before, true // as good as settled, though the journal does not say so
		return e
	}
	b.open[path], e.Void = e, false
	b.markTouched(e, c)
	return e
}

func (e *record) hasGone() bool {
	_, exists := files.Lstat(e.path())
	return !exists
}

// reopen returns the step's earlier entry for a path if nobody has changed the file since, or else a new one.
func (b *recording) reopen(c *action.Change) *record {
	s, path := b.step, c.Path
	b.letGo(path, s)
	now, err := b.lookAtAny(path, b.timing != Quickly)
	if err != nil {
		b.fail(err)
		return nil
	}
	b.owners.check(path, now)
	earlier := s.latest[path]
	if earlier != nil && earlier.After != nil && earlier.After.untouchedIn(now) && (earlier.Before.Kind != Folder || now.Kind == Folder) &&
		(!earlier.Void || earlier.After == earlier.Before) {
		earlier.After, earlier.foundAbsent = nil, now.Kind == Absent
		return earlier
	}
	worth := c.Worth
	if earlier != nil {
		worth = max(worth, earlier.Worth)
	}
	var failure error
	if c.Kind != action.ToAttributes {
		failure = b.keep(path, now, worth)
	}
	if errors.Is(failure, ErrSlow) {
		b.fail(failure)
		return nil
	}
	s.latest[path] = s.add(entry{Path: raw(path), Worth: worth, Before: now})
	s.latest[path].failure, s.latest[path].foundAbsent = failure, now.Kind == Absent
	return s.latest[path]
}

// keepBefore makes sure of an entry's content, which a change of mode did not need, or which could not be kept then.
func (b *recording) keepBefore(e *record) {
	b.destroys = b.destroys || e.Before.Size > 0 && e.Worth != action.ToolState
	if !e.Before.readable() && e.failure == nil {
		now, _ := look(e.path())
		if now.identity() == e.Before.identity() {
			if err := b.keep(e.path(), e.Before, e.Worth); errors.Is(err, ErrSlow) {
				b.fail(err)
			} else {
				e.failure = err
				e.owner.write(entry{N: e.N, Before: e.Before})
			}
		}
	}
	if e.Worth != action.ToolState {
		b.fail(e.failure)
	}
}

// keep gives a version that was just looked at its content.
func (b *recording) keep(path string, v *version, worth action.Worth) error {
	if v.Kind != File && !v.isListing() || v.Size == 0 {
		return nil
	}
	if worth == action.Personal && !b.slow() {
		return ErrSlow
	}
	if !b.reuse(b.step.holder, path, v, worth) {
		if v.Size > smallFile && !b.slow() {
			return ErrSlow
		}
		if err := b.storeContent(b.step.holder, path, v, worth); err != nil {
			return err
		}
	}
	if worth == action.Personal {
		b.step.urgent = true
		for _, c := range v.Chunks {
			b.step.unsaved[c.pack] = true
		}
	}
	return nil
}

// reuse gives a version the chunks that this session stored of it already.
func (r *Recorder) reuse(h *holder, path string, v *version, worth action.Worth) bool {
	known := &version{Chunks: v.Chunks}
	if v.Chunks == nil {
		known = r.last[path]
		if known == nil || known.racy || !known.untouchedIn(v) {
			return false
		}
	}
	v.Chunks = nil
	if h.holdAll(r.store, known, worth) {
		v.Chunks = known.Chunks
	}
	return v.Chunks != nil
}

func (r *Recorder) storeContent(h *holder, path string, v *version, worth action.Worth) (err error) {
	if v.data != nil {
		err = r.packer.keep(h, bytes.NewReader(v.data), v, worth)
	} else {
		err = r.packer.keepFile(h, path, v, worth)
	}
	if err == nil && (v.Size > smallestChunk || v.isListing()) { // a small file is read again as fast
		r.last[path] = v
	}
	return err
}

// tree records a folder with all beneath it.
func (b *recording) tree(c *action.Change) {
	if !b.slow() {
		return
	}
	b.walk(c.Path, func(path string, worth action.Worth) {
		// The rules have weighed the folder as a whole. Within a build's output, the person's own files are worth more.
		if c.Worth != action.Output || worth != action.Personal {
			worth = min(worth, c.Worth)
		}
		if b.timing != Ahead || worth == action.Personal {
			b.file(&action.Change{Path: path, Worth: worth})
		}
	})
}

// walk visits a path and all beneath it that is recorded.
func (r *Recorder) walk(root string, visit func(path string, worth action.Worth)) {
	_ = filepath.WalkDir(root, func(path string, found fs.DirEntry, err error) error {
		isFolder := err == nil && found.IsDir()
		if worth := r.WorthOf(path, isFolder); worth != action.Unrecorded {
			visit(path, worth)
		} else if isFolder {
			return fs.SkipDir
		}
		return nil
	})
}
