package kernel

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"wicket/intercept"
	"wicket/intercept/agent"
	"wicket/intercept/network"
	"wicket/intercept/relay"
	"wicket/internal/action"
)

// An image is a running program: what one exec started, and its threads and forks share.
type image struct {
	actor   action.Actor
	env     []string
	dir     string // where it started
	began   time.Time
	scope   intercept.Scope
	profile *agent.Profile // the agent that it works for, outside any tool call
	isAgent bool           // it is the agent itself, or its launcher
	relayed [2]uint64      // the pipes that carry its tool call's output to the agent

	// online is set once an agent has reached the network. Until then no model
	// can have asked it for anything, so what it reads is its own settings.
	online atomic.Bool
	names  network.Names

	asServer    atomic.Pointer[paneServer] // set once it has opened a terminal as a terminal server
	server      *paneServer                // the one in whose pane it runs
	isPaneShell bool                       // it reads commands as they are typed

	// standIn is set while the image is wicket's binary in place of another program.
	standIn *standIn
	// joined is how the next program is treated, after wicket inside wicket asked to join.
	joined *Root
}

// A process is a thread group.
type process struct {
	pid       int
	ancestors []int // the nearest few
	image     atomic.Pointer[image]
	timed     atomic.Pointer[timing]      // set once it has a timer
	hold      atomic.Pointer[relay.Relay] // set while it is a tool call's traced shell

	// execsFromThread says that its first thread is about to end, but not the process.
	execsFromThread atomic.Bool
}

// lineage returns the ancestors of a process's child.
func (p *process) lineage() []int {
	const nearest = 16
	return append([]int{p.pid}, p.ancestors[:min(len(p.ancestors), nearest)]...)
}

func (p *process) descendsFrom(other *process) bool { return slices.Contains(p.ancestors, other.pid) }

func (p *process) exists() bool { return unix.Kill(p.pid, 0) == nil }

// A thread holds its folder in /proc open, which tells it from a later one with the same id.
type thread struct {
	dir     int
	process *process
}

// gone is true only when the kernel says so: a thread that is forgotten loses its permits and its place.
func (t *thread) gone() bool {
	err := unix.Faccessat(t.dir, "stat", unix.F_OK, 0)
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH)
}

// A table knows each guarded thread that has made a trapped call, and its ancestors.
type table struct {
	mu      sync.Mutex
	threads map[int]*thread
	// sessions finds the tool call of an orphan: agents give each call a session of its own.
	sessions map[int]*image
	ended    []*image // the latest whose processes were forgotten, since a fork may show up after its parent's end
	stray    *image   // for an orphan of which nothing is known
	sweepAt  int
}

// known returns a thread with no check that it is still the same one.
func (t *table) known(tid int) *thread {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.threads[tid]
}

// find returns a living thread. Only the receiver may use its folder.
func (t *table) find(tid int) (*thread, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep()
	return t.learn(tid)
}

func (t *table) learn(tid int) (*thread, error) {
	if known := t.threads[tid]; known != nil {
		if !known.gone() {
			return known, nil
		}
		t.forget(tid)
	}
	dir, err := unix.Open("/proc/"+strconv.Itoa(tid), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	owner, err := t.processOf(tid, dir)
	if err != nil {
		_ = unix.Close(dir)
		return nil, err
	}
	t.threads[tid] = &thread{dir: dir, process: owner}
	return t.threads[tid], nil
}

func (t *table) processOf(tid, dir int) (*process, error) {
	pid, parent, err := family(tid, dir)
	if err != nil {
		return nil, err
	}
	if pid != tid {
		leader, err := t.learn(pid)
		if err != nil {
			return nil, err
		}
		return leader.process, nil
	}
	child, from := &process{pid: pid}, t.stray
	if parent > 1 && parent != os.Getpid() {
		known, err := t.learn(parent)
		if err == nil {
			from, child.ancestors = known.process.image.Load(), known.process.lineage()
		} else if !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ESRCH) {
			return nil, err
		}
	}
	// An orphan's new parent is the supervisor, or the first process of the agent's sandbox.
	if from == t.stray || from.profile != nil {
		if call := t.callOf(pid); call != nil || from == t.stray {
			from = t.imageOfOrphan(dir, call)
		}
	}
	child.image.Store(from)
	return child, nil
}

// sweep forgets the dead each time the table has doubled. Each entry holds a descriptor,
// so it also forgets the threads that can be learnt again from their process.
func (t *table) sweep() {
	if len(t.threads) < t.sweepAt {
		return
	}
	for tid, known := range t.threads {
		if tid != known.process.pid || known.gone() {
			t.forget(tid)
		}
	}
	for session := range t.sessions {
		if unix.Kill(-session, 0) == unix.ESRCH {
			delete(t.sessions, session)
		}
	}
	t.sweepAt = 2*len(t.threads) + 32
}

func (t *table) forget(tid int) {
	t.noteEnded(t.threads[tid].process.image.Load())
	_ = unix.Close(t.threads[tid].dir)
	delete(t.threads, tid)
}

// family returns a thread's process and that process's parent.
func family(tid, dir int) (pid, parent int, err error) {
	// Since Linux 6.13 a process can be asked directly, in a fifth of the time.
	if fd, err := unix.PidfdOpen(tid, 0); err == nil {
		defer unix.Close(fd)
		if info := (unix.PidfdInfo{}); unix.IoctlPidfdInfo(fd, &info) == nil {
			return int(info.Tgid), int(info.Ppid), nil
		}
	}
	fields, err := procFields(dir, "status", "Tgid", "PPid")
	return fields[0], fields[1], err
}

// procFields returns the first number after each of some labels, from a file in /proc.
func procFields(dir int, name string, labels ...string) ([]int, error) {
	values := make([]int, len(labels))
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return values, err
	}
	defer unix.Close(fd)
	text := make([]byte, 320)
	n, err := unix.Read(fd, text)
	for i := 0; err == nil && i < len(labels); i++ {
		_, rest, _ := strings.Cut(string(text[:n]), "\n"+labels[i]+":\t")
		values[i], err = strconv.Atoi(rest[:max(strings.IndexAny(rest, "\t\n"), 0)])
	}
	return values, err
}

// statusOf returns what finds a field in the whole of a process's status. One that is not there is empty.
func statusOf(process string) func(label string) string {
	status, _ := readIn(unix.AT_FDCWD, "/proc/"+process+"/status")
	return func(label string) string {
		_, rest, _ := strings.Cut(status, "\n"+label+":\t")
		value, _, _ := strings.Cut(rest, "\n")
		return value
	}
}
