package timeline

import (
	"io/fs"
	"slices"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A mark says that a file is the agent's: it made it whole, or changed only what was committed.
type mark struct {
	whole   bool
	lasting bool // it was made whole and never tracked, so later sessions may know
	bases   []action.Base
	open    bool     // a guarded process is changing it now
	as      identity // otherwise, the mark holds only while the file is this
}

func (m *mark) isOwn() bool { return m.whole || len(m.bases) > 0 }

// owners knows whose work each file is. Every failure forgets a file, which at worst costs a question.
type owners struct {
	made table // shared by all sessions

	mu      sync.Mutex
	marks   map[string]mark
	aside   map[string]mark // what renames and links took from paths, since those calls may fail
	drafts  map[string]bool // temporary files and folders that guarded processes made
	pending []slot
}

// Origin reports whether guarded processes made a file whole, in any session. If not, it returns what the
// file held at times since when only this session has changed it: if any is committed, the rest is the agent's.
func (r *Recorder) Origin(path string, stamp files.Stamp) (whole bool, bases []action.Base) {
	o := &r.owners
	o.mu.Lock()
	defer o.mu.Unlock()
	m := o.valid(path, identity{stamp.Inode, stamp.Size, stamp.Mtime}, stamp.IsLink())
	return m.whole, m.bases
}

func (o *owners) valid(path string, now identity, isLink bool) mark {
	m, marked := o.marks[path]
	switch {
	case now.inode != 0 && o.aside[path].as == now:
		was := o.aside[path]
		was.open = m.open
		return was
	case marked && (m.open || m.as == now):
		return m
	case now.inode == 0:
		return mark{}
	}
	if o.isDraft(path) {
		return mark{whole: true, lasting: true}
	}
	want := madeSlot(path, now, isLink)
	stored, ok := o.made.get(want.key)
	whole := ok && stored.value == want.value
	return mark{whole: whole, lasting: whole}
}

// madeSlot is a file's place in made.v1. It leaves out the folder, which may move, and the device, which can change at every boot.
func madeSlot(path string, file identity, isLink bool) slot {
	var kind fs.FileMode
	if isLink {
		kind = fs.ModeSymlink
	}
	return slot{key: digest(files.Base(path), file.inode), value: digest("", uint64(kind), uint64(file.size), uint64(file.modified))}
}

// check drops the mark of a file that someone else has changed.
func (o *owners) check(path string, now *version) {
	o.mu.Lock()
	defer o.mu.Unlock()
	m := o.valid(path, now.identity(), now.Kind == Symlink)
	m.as = now.identity()
	o.set(path, m)
}

func (o *owners) set(path string, m mark) {
	if m.isOwn() || m.open {
		o.marks[path] = m
	} else {
		delete(o.marks, path)
	}
}

func (o *owners) markOf(path string) mark {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.marks[path]
}

func (o *owners) update(path string, change func(*mark)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	m := o.marks[path]
	change(&m)
	o.set(path, m)
}

func (o *owners) forget(path string) {
	o.update(path, func(m *mark) {
		*m = mark{open: m.open}
		delete(o.aside, path)
	})
}

// mostAside bounds the marks that are kept from earlier calls.
const mostAside = 1 << 12

// setAside keeps the mark of a file that is about to be replaced. It holds for as long as that very file is still there.
func (o *owners) setAside(path string) {
	stamp, _ := files.Lstat(path)
	now := identity{stamp.Inode, stamp.Size, stamp.Mtime}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.aside) > mostAside {
		clear(o.aside)
	}
	if m := o.valid(path, now, stamp.IsLink()); m.isOwn() && now.inode != 0 {
		m.as = now
		o.aside[path] = m
	}
}

// markTouched carries a file's mark through a change by a guarded process.
func (b *recording) markTouched(e *record, c *action.Change) {
	s, path := b.step, e.path()
	if e.Before.isListing() || e.Before.Kind == Folder {
		return
	}
	origin, seen := s.origins[path]
	b.owners.update(path, func(m *mark) {
		switch base := (action.Base{Path: path, Blob: c.Blob}); {
		case s.theirs[path] || s.daemons:
			*m = mark{}
		case s.undoing:
		case seen && !origin.isOwn(): // hook runners put the person's work aside, and back
		case seen && e.foundAbsent && !m.isOwn():
			*m = origin
		case e.Before.Kind == Absent && !seen:
			*m = mark{whole: true, lasting: true, bases: m.bases}
		case c.Blob != "" && !slices.Contains(m.bases, base):
			m.bases, m.lasting = append(slices.Clip(m.bases), base), false
		}
		m.open = true
		s.noteOrigin(path, *m, false)
	})
}

func (s *Step) noteOrigin(path string, m mark, replace bool) {
	if s.origins == nil {
		s.origins = map[string]mark{}
	}
	if _, seen := s.origins[path]; !seen || replace {
		s.origins[path] = m
	}
}

// markNew is for a file that nothing saw being made. One that was only moved in is older than the step.
func (r *Recorder) markNew(s *Step, path string, now *version) {
	const clockLag = 10 * time.Millisecond
	if now.Kind != Folder && !s.theirs[path] && !s.undoing && now.Modified > s.began.Add(-clockLag).UnixNano() {
		r.owners.update(path, func(m *mark) { *m = mark{whole: true, lasting: true} })
		r.owners.settle(path, now)
	}
}

func (b *recording) disown(path string) {
	if b.step.theirs == nil {
		b.step.theirs = map[string]bool{}
	}
	b.step.theirs[path] = true
	b.owners.forget(path)
	b.step.noteOrigin(path, mark{}, true)
}

// inherit gives a new name the mark of the file that takes it. A draft that replaces a file is an edit of that file.
func (o *owners) inherit(path, from string, wasAbsent bool) {
	source := o.markOf(from)
	o.update(path, func(m *mark) {
		if !source.whole && (wasAbsent || m.isOwn()) {
			*m = mark{bases: source.bases, open: true}
		}
	})
}

func (o *owners) move(from, to string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	moved := map[string]mark{}
	for path, m := range o.marks {
		if files.Within(path, from) {
			moved[to+path[len(from):]], o.aside[path] = m, m
			delete(o.marks, path)
		}
	}
	for path, m := range moved {
		o.marks[path] = m
		o.keepForLater(path, m, false)
	}
}

// settle ties a mark to the file as it is now.
func (o *owners) settle(path string, now *version) {
	o.mu.Lock()
	defer o.mu.Unlock()
	m := o.marks[path]
	m.open, m.as = false, now.identity()
	if now.Kind == Absent && len(m.bases) == 0 || now.Kind == Folder {
		m = mark{}
	}
	o.set(path, m)
	o.keepForLater(path, m, now.Kind == Symlink)
}

func (o *owners) keepForLater(path string, m mark, isLink bool) {
	if m.lasting && m.as.inode != 0 {
		o.pending = append(o.pending, madeSlot(path, m.as, isLink))
	}
}

func (o *owners) publish() {
	o.mu.Lock()
	pending := o.pending
	o.pending = nil
	o.mu.Unlock()
	_ = o.made.put(pending)
}

// mostDrafts bounds the temporary names that are remembered. What is in a drafted folder needs no name of its own.
const mostDrafts = 1 << 12

func (o *owners) noteDrafts(changes []action.Change) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range changes {
		if c.Kind == action.Drafted && !o.isDraft(c.Path) {
			if len(o.drafts) > mostDrafts {
				clear(o.drafts)
			}
			o.drafts[c.Path] = true
		}
	}
}

// remember keeps a fact about git for later sessions.
func (o *owners) remember(fact string) { _ = o.made.put([]slot{{key: digest(fact), value: 1}}) }

func (o *owners) recalls(fact string) bool {
	_, ok := o.made.get(digest(fact))
	return ok
}

// WasPushed reports whether a guarded session pushed the branch whose remote-tracking ref has this path.
func (r *Recorder) WasPushed(ref string) bool { return r.owners.recalls(ref) }

func (o *owners) isDraft(path string) bool {
	for ; len(o.drafts) > 0 && path != "/"; path = files.Parent(path) {
		if o.drafts[path] {
			return true
		}
	}
	return false
}
