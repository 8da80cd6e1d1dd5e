package timeline

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
)

// A heldFile is one that a guarded process still had open for writing when its step ended.
type heldFile struct {
	last  *version
	worth action.Worth
	isLog bool // it is a process's standard output, and so stays the agent's while it grows
}

// largestLog bounds the agent's own growing files that are copied again at every step.
const largestLog = 8 << 20

// holdIfBusy goes on watching a file that may change with no further system call to show it.
func (r *Recorder) holdIfBusy(e *record, writers func() map[string]writing) {
	if e.named || e.Worth < action.Scratch || e.After == nil || e.Before.isListing() {
		return
	}
	justReleased := e.Void && time.Since(e.touched) < tick && unix.Kill(e.toucher, 0) == nil && !isTraceStopped(e.toucher) // its call may not have been made yet
	database := databaseOf(e.path())
	if e.After.Kind != File && !justReleased && database == e.path() {
		return
	}
	if how := max(writers()[e.path()], writers()[database]); how != notWritten || justReleased {
		r.hold(e.path(), &heldFile{worth: e.Worth, isLog: how == asOutput}, e.After)
	}
}

func (r *Recorder) hold(path string, held *heldFile, now *version) {
	last := *now
	if last.Kind == File && last.Size > 0 && (!held.isLog || last.Size <= largestLog) {
		r.pin(path, &last, held.worth)
	}
	r.pins.unpin(held.last)
	held.last, r.held[path] = &last, held
	r.tickSoon()
}

// lookAtHeld gives what has happened to held files to a step: all of it at the edge of a step, or else to those that have been closed.
func (r *Recorder) lookAtHeld(s *Step, edge bool) {
	writers := sync.OnceValue(guardedWriters)
	for path := range r.held {
		if writers()[path] == notWritten && writers()[databaseOf(path)] == notWritten {
			r.letGo(path, s)
		} else if edge {
			r.lookAgain(path, s)
		}
	}
}

func (r *Recorder) letGo(path string, s *Step) {
	if r.held[path] != nil {
		r.lookAgain(path, s)
		r.pins.unpin(r.held[path].last)
		delete(r.held, path)
	}
}

func (r *Recorder) lookAgain(path string, s *Step) {
	held := r.held[path]
	before := *held.last
	now, err := look(path)
	if err != nil || before.untouchedIn(now) && !before.racy {
		return
	}
	r.owners.check(path, &before)
	r.hold(path, held, now)
	if now = held.last; isVoid(&before, now) {
		r.owners.settle(path, now)
		return
	}
	s = r.live(s)
	if s.start() != nil {
		return
	}
	if s.daemons && !held.isLog {
		r.owners.forget(path)
	} else if before.Kind == Absent {
		r.markNew(s, path, now)
	}
	r.owners.settle(path, now)
	if !s.holder.holdAll(r.store, &before, held.worth) {
		before.Chunks = nil
	}
	s.holder.holdAll(r.store, now, afterWorth(held.worth))
	s.add(entry{Path: raw(path), Worth: held.worth, Before: &before, After: now})
	_ = s.commit()
}
