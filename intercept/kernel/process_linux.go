package kernel

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"wicket/intercept"
	"wicket/intercept/profile"
	"wicket/internal/action"
)

// An image is a running program: what one exec started, and its threads and forks share.
type image struct {
	actor   action.Actor
	env     []string
	dir     string // where it started
	scope   intercept.Scope
	profile *profile.Profile // the agent that it works for, outside any tool call
	git     bool
	relayed [2]uint64 // the pipes that carry its tool call's output to the agent

	// binary is the file that it runs, once the receiver has had to look.
	binary string
	// online is set once an agent has reached the network. Until then no model
	// can have asked it for anything, so what it reads is its own settings.
	online atomic.Bool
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
	hold      atomic.Pointer[hold] // set while it is a tool call's traced shell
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

func (t *thread) alive() bool { return unix.Faccessat(t.dir, "stat", unix.F_OK, 0) == nil }

// A table knows each guarded thread that has made a trapped call, and its ancestors.
type table struct {
	mu      sync.Mutex
	threads map[int]*thread
	// sessions finds the tool call of an orphan: agents give each call a session of its own.
	sessions map[int]*image
	stray    *image // for an orphan that left even that
	sweepAt  int
}

// known returns a thread with no check that it is still the same one.
func (t *table) known(tid int) *thread {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.threads[tid]
}

// find returns a living thread, or nil. Only the receiver may use its folder.
func (t *table) find(tid int) *thread {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep()
	return t.learn(tid)
}

func (t *table) learn(tid int) *thread {
	if known := t.threads[tid]; known != nil {
		if known.alive() {
			return known
		}
		t.forget(tid)
	}
	dir, err := unix.Open("/proc/"+strconv.Itoa(tid), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	learnt := &thread{dir: dir}
	pid, parent := family(tid, dir)
	if pid != tid {
		if leader := t.learn(pid); leader != nil {
			learnt.process = leader.process
		}
	}
	if learnt.process == nil {
		learnt.process = &process{pid: tid}
		learnt.process.image.Store(t.inherit(learnt.process, parent))
	}
	t.threads[tid] = learnt
	return learnt
}

func (t *table) inherit(child *process, parent int) *image {
	pid, from := child.pid, t.stray
	if parent > 1 && parent != os.Getpid() {
		if known := t.learn(parent); known != nil {
			from, child.ancestors = known.process.image.Load(), known.process.lineage()
		}
	}
	// An orphan's new parent is the supervisor, or the first process of the agent's sandbox.
	if from == t.stray || from.profile != nil {
		if session, err := unix.Getsid(pid); err == nil && t.sessions[session] != nil && session != pid {
			return t.sessions[session]
		}
	}
	return from
}

// lead records the image that orphans of a process's session belong to.
func (t *table) lead(pid int, leader *image) {
	if session, err := unix.Getsid(pid); err == nil && session == pid {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sessions[session] = leader
	}
}

// sweep forgets the dead each time the table has doubled.
func (t *table) sweep() {
	if len(t.threads) < t.sweepAt {
		return
	}
	for tid, known := range t.threads {
		if !known.alive() {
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
	_ = unix.Close(t.threads[tid].dir)
	delete(t.threads, tid)
}

// family returns a thread's process and that process's parent.
func family(tid, dir int) (pid, parent int) {
	// Since Linux 6.13 a process can be asked directly, in a fifth of the time.
	if fd, err := unix.PidfdOpen(tid, 0); err == nil {
		defer unix.Close(fd)
		if info := (unix.PidfdInfo{}); unix.IoctlPidfdInfo(fd, &info) == nil {
			return int(info.Tgid), int(info.Ppid)
		}
	}
	status := readStatus(dir)
	return statusField(status, "\nTgid:\t"), statusField(status, "\nPPid:\t")
}

func readStatus(dir int) []byte {
	fd, err := unix.Openat(dir, "status", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	status := make([]byte, 320)
	n, _ := unix.Read(fd, status)
	return status[:max(n, 0)]
}

func statusField(status []byte, label string) int {
	_, rest, _ := bytes.Cut(status, []byte(label))
	end := max(bytes.IndexAny(rest, "\t\n"), 0)
	value, _ := strconv.Atoi(string(rest[:end]))
	return value
}
