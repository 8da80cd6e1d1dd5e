package timeline

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"sync"
	"time"

	"wicket/internal/action"
)

// tick is how often open entries are looked at. Within three, a change to a file that a guarded process has closed counts as someone else's.
const tick = 40 * time.Millisecond

// tickSoon has the open entries looked at. Files that are only held need that seldom, but must not put off the look at a new entry.
func (r *Recorder) tickSoon() {
	wait := tick
	if len(r.open) == 0 && r.between == nil && time.Since(r.lastEnd) > daemonGrace {
		wait = time.Second
	}
	due := time.Now().Add(wait)
	if r.closed || !r.nextTick.IsZero() && r.nextTick.Before(due) {
		return
	}
	r.nextTick = due
	if r.ticker == nil {
		r.ticker = time.AfterFunc(wait, r.tick)
	} else {
		r.ticker.Reset(wait)
	}
}

func (r *Recorder) tick() {
	r.mu.Lock()
	due := r.idleEntries()
	r.mu.Unlock()
	// A checkout has thousands, and no trapped call should wait for them.
	lookAtIdle(due)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.nextTick = time.Time{}
	if !r.closed && r.settleIdle(due) {
		r.tickSoon()
	}
}

// A glance is a look at the path of an open entry, taken without the lock.
type glance struct {
	*record
	wasAt        string
	asOfTouch    int // it is stale if the entry has been touched again
	earlier, now *version
	wantsContent bool
}

func (r *Recorder) idleEntries() (due []glance) {
	room := int64(mostAfter)
	for path, e := range r.open {
		if e.named || time.Since(e.touched) < tick || e.isLocked() {
			e.idle = nil
			continue
		}
		g := glance{record: e, wasAt: path, asOfTouch: e.touches, earlier: e.idle}
		if was := e.idle; was != nil && was.Kind == File && was.Size <= min(smallFile, room) && e.Worth >= action.Scratch && e.isMade() {
			g.wantsContent, room = true, room-was.Size
		}
		due = append(due, g)
	}
	return due
}

// lookAtIdle leaves out the files that a guarded process has open for writing.
func lookAtIdle(due []glance) {
	writers := sync.OnceValue(guardedWriters)
	for i := range due {
		g := &due[i]
		if writers()[g.wasAt] != notWritten {
			continue
		}
		var content []byte
		if g.wantsContent {
			content = readSmall(g.wasAt, g.earlier.Size)
		}
		if now, err := look(g.wasAt); err == nil {
			g.now = now
			if now.Kind == File && int64(len(content)) == now.Size {
				now.data = content
			}
		}
	}
}

func readSmall(path string, size int64) []byte {
	file, err := openContent(path)
	if err != nil {
		return nil
	}
	defer file.close()
	content := make([]byte, size)
	n, _ := io.ReadFull(file, content)
	return content[:n]
}

// settleIdle closes the entries whose writers are done, and reports whether anything is left to look at later.
func (r *Recorder) settleIdle(due []glance) (more bool) {
	runnable, settled, busy := map[int]bool{}, map[*Step]bool{}, map[*Step]bool{}
	for _, g := range due {
		e := g.record
		if r.open[g.wasAt] != e || e.touches != g.asOfTouch {
			continue
		}
		// The look at a process's descriptors can miss one that is being opened or moved,
		// so it must say twice that the file is closed, which has not changed in between.
		e.idle = g.now
		switch {
		case g.now == nil:
		case g.earlier == nil || !g.earlier.untouchedIn(g.now) || !e.isMade() && !e.isGivenUp(runnable):
			if g.now.Kind == File { // every absent path shares one version
				g.now.data = nil
			}
		case e.Before.isListing():
			r.settle(e)
			settled[e.owner] = true
		default:
			r.settleAs(e, g.now)
			settled[e.owner] = true
		}
	}
	for s := range settled {
		_ = s.commit()
	}
	for _, e := range r.open {
		if !e.named {
			busy[e.owner] = true
		}
	}
	for s := range busy {
		now := time.Now()
		_ = os.Chtimes(s.file.Name(), now, now) // a sign of life, should wicket be killed
	}
	r.owners.publish()
	r.lookAtHeld(nil, false)
	if between := r.between; between != nil && (!busy[between] || between.isQuiet()) {
		r.endBetween()
	}
	return len(busy) > 0 || len(r.held) > 0 || r.between != nil
}

// isMade reports whether an idle entry's last call has been made. A change shows that only if no earlier call can have made it.
func (e *record) isMade() bool {
	return e.hasChanged() && (e.touches == 1 || e.created || e.idle.Kind == Absent) // as a listing's path always is
}

// isGivenUp is true once a call that changed nothing can no longer be waiting for a processor. runnable remembers the answers.
func (e *record) isGivenUp(runnable map[int]bool) bool {
	if time.Since(e.touched) <= 20*tick {
		return false
	}
	if _, known := runnable[e.toucher]; !known {
		runnable[e.toucher] = isRunnable(e.toucher)
	}
	return !runnable[e.toucher]
}

// isQuiet is true of a step that has touched no file for a while. An agent's transcript does not keep the step of an edit going.
func (s *Step) isQuiet() bool {
	last := cmp.Or(s.worked, s.touched)
	return !last.IsZero() && time.Since(last) >= 4*tick
}

func (e *record) hasChanged() bool {
	now := e.idle
	if e.Before.isListing() {
		now, _ = e.owner.recorder.lookAtAny(e.path(), true)
	}
	if now.Kind == Refs {
		return !bytes.Equal(now.data, e.Before.data)
	}
	return !e.Before.untouchedIn(now)
}
