package timeline

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/rules/facts/repo"
)

// Options describe the session that a Recorder follows.
type Options struct {
	Session, Project string
	Repos            *repo.Reader
	// WorthOf says what a path is worth by its name and place.
	WorthOf func(path string, isFolder bool) action.Worth
}

// A Recorder writes one session's steps. It is safe for concurrent use.
type Recorder struct {
	Options
	store   *Store
	started time.Time
	owners  owners

	mu       sync.Mutex
	packer   packer
	clock    int64
	open     map[string]*record  // paths that may be changing now
	carried  map[string]*record  // those of them that a move took along, by their old names
	last     map[string]*version // the latest stored content of each path
	held     map[string]*heldFile
	links    map[string]string // hard links that the session made, and the other name of each
	running  []*Step           // oldest first
	between  *Step
	lastEnd  time.Time
	watch    *watch
	pins     pins
	ticker   *time.Timer
	nextTick time.Time // zero if none is due
	closed   bool
	finished sync.WaitGroup // steps that have ended and are still packing
	gitJobs  int            // that are running
	gitDone  *sync.Cond
}

// Record starts following a session. It touches no disk.
func (s *Store) Record(options Options) *Recorder {
	r := &Recorder{Options: options, store: s, started: time.Now(), open: map[string]*record{}, carried: map[string]*record{}, last: map[string]*version{}, held: map[string]*heldFile{}, links: map[string]string{}}
	r.gitDone = sync.NewCond(&r.mu)
	r.packer = packer{store: s, hints: table{path: s.dir + "/hints"}, fresh: map[uint64]slot{}, shared: map[action.Worth]*pack{}}
	r.owners = owners{made: table{path: s.state + "/made.v1"}, marks: map[string]mark{}, aside: map[string]mark{}, drafts: map[string]bool{}}
	return r
}

// now never repeats, so that entries have one order.
func (r *Recorder) now() int64 {
	r.clock = max(r.clock+1, time.Now().UnixNano())
	return r.clock
}

// Begin starts the step of a tool call. Label is asked for only if something changes.
func (r *Recorder) Begin(label func() Label) *Step {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lookAtHeld(nil, true)
	r.endBetween()
	s := r.newStep(label)
	r.running = append(r.running, s)
	return s
}

// Between returns the step for what the agent itself does outside any tool call.
func (r *Recorder) Between(command func() string) *Step {
	return &Step{recorder: r, ended: r.started, byAgent: true, label: func() Label { return Label{Command: command()} }}
}

// NewID returns an id for a step. It is longer than a request's, which the ledger makes, so the two never meet.
func NewID() string { return "r_" + rand.Text()[:8] }

// daemonGrace is how long after a tool call its background processes still count as part of the agent's work.
const daemonGrace = time.Second

// live returns the step that takes a change now: s itself, or else the newest call, or else the time between calls.
func (r *Recorder) live(s *Step) *Step {
	if s != nil && s.ended.IsZero() {
		return s
	}
	byAgent := s != nil && s.byAgent
	if len(r.running) > 0 && !byAgent {
		return r.running[len(r.running)-1]
	}
	daemons := !byAgent && time.Since(r.lastEnd) > daemonGrace
	if r.between != nil && (r.between.daemons != daemons || r.between.isQuiet()) { // a busy machine may have delayed the tick
		r.endBetween()
	}
	if r.between == nil {
		r.between = r.newStep(func() Label {
			label := Label{ID: NewID(), Command: "a background process"}
			if byAgent {
				label.Command = s.label().Command
			} else if s != nil {
				label.Command += " of: " + s.label().Command
			}
			return label
		})
		r.between.daemons = daemons
		r.tickSoon()
	}
	return r.between
}

func (r *Recorder) endBetween() {
	if between := r.between; between != nil {
		r.between = nil
		r.end(between)
	}
}

// End closes a step. From now on a change to its files is someone else's, or another step's.
func (s *Step) End() {
	r := s.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if !s.ended.IsZero() {
		return
	}
	r.lookAtHeld(s, true)
	r.running = slices.DeleteFunc(r.running, func(other *Step) bool { return other == s })
	r.end(s)
	r.lastEnd = time.Now()
}

func (r *Recorder) end(s *Step) {
	r.compare(s)
	writers := sync.OnceValue(guardedWriters)
	for _, e := range slices.Clone(s.entries) {
		if r.open[e.path()] == e {
			r.settle(e)
			r.holdIfBusy(e, writers)
		}
	}
	s.ended = time.Now()
	r.owners.publish()
	if s.file == nil {
		return
	}
	_ = s.commit()
	r.finished.Go(func() {
		r.mu.Lock()
		r.awaitGitWork()
		s.close()
		r.packer.publish()
		r.pins.prune()
		r.mu.Unlock()
		r.store.tidy()
	})
}

// Flush ends the time between calls, so that all that has happened is in the store.
func (r *Recorder) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lookAtHeld(nil, true)
	r.endBetween()
	for _, e := range r.open {
		if !e.named {
			r.settle(e)
			_ = e.owner.commit()
		}
	}
}

// Close ends every step, and waits until the store is within its limits.
func (r *Recorder) Close() {
	r.mu.Lock()
	running := slices.Clone(r.running)
	r.mu.Unlock()
	for _, s := range running {
		s.End()
	}
	r.Flush()
	r.release()
}

func (r *Recorder) release() {
	r.finished.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	used := r.packer.made != nil
	r.packer.close() // before the pins go, so that the next session finds what this one watched
	r.pins.close()
	r.owners.made.close()
	if used {
		r.store.tidy()
	}
}
