package kernel

import (
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A tracer follows one thread: the first of a tool call's own process, or any of a process that has a timer.
type tracer struct {
	source   *Source
	process  *process
	tid      int
	redirect atomic.Pointer[func()]      // set when it is to let go
	frozen   atomic.Pointer[atomic.Bool] // set when it is to keep the thread stopped, until that is true
	done     chan struct{}
	delays   delays
}

// trace attaches the calling thread, which must be locked and go on to follow. It returns nil if the thread has a tracer.
func (s *Source) trace(p *process, tid int, options uintptr) *tracer {
	if ptrace(unix.PTRACE_SEIZE, tid, unix.PTRACE_O_TRACEEXIT|options) != nil {
		return nil
	}
	t := &tracer{source: s, process: p, tid: tid, done: make(chan struct{})}
	s.tracers.Store(tid, t)
	return t
}

func (s *Source) tracerOf(tid int) *tracer {
	found, _ := s.tracers.Load(tid)
	t, _ := found.(*tracer)
	return t
}

// follow passes the process its signals until it is about to exit, when it calls exiting, or until the tracer has given way.
func (t *tracer) follow(exiting func(*syscall.WaitStatus)) {
	defer close(t.done)
	redirected := false
	for {
		at, stopped := nextStop(t.tid)
		if !stopped || at.event == unix.PTRACE_EVENT_EXIT {
			exiting(exitStatus(t.tid))
			t.letGo(stopped)
			return
		}
		if redirect := t.redirect.Swap(nil); redirect != nil {
			(*redirect)()
			redirected = true
		}
		byJobControl := at.event == unix.PTRACE_EVENT_STOP && at.signal != unix.SIGTRAP
		switch {
		case redirected && at == stop{signal: unix.SIGSTOP}:
			t.letGo(true)
			return
		// A timer's handler ends with its program. And the session hears of its agent's Ctrl-Z only from one that it does not trace.
		case !redirected && (at.event == unix.PTRACE_EVENT_EXEC || byJobControl && !t.holdsExit()):
			t.letGo(true)
			return
		case at == stop{signal: unix.SIGSTOP} && t.frozen.Load() != nil:
			t.keepStopped(t.frozen.Swap(nil))
		case byJobControl: // and so it stays until SIGCONT
			_ = ptrace(unix.PTRACE_LISTEN, t.tid, 0)
		case at.event == 0 && !t.putsOff(at.signal):
			_ = ptrace(unix.PTRACE_CONT, t.tid, uintptr(at.signal))
		default:
			_ = ptrace(unix.PTRACE_CONT, t.tid, 0)
		}
	}
}

func (t *tracer) holdsExit() bool { return t.tid == t.process.pid && t.process.hold.Load() != nil }

func (t *tracer) letGo(stopped bool) {
	t.source.tracers.Delete(t.tid)
	t.resend()
	if stopped {
		detach(t.tid)
	}
}

// exitStatus returns the status of a tracee that is stopped at its exit, or nil if it is gone.
func exitStatus(tid int) *syscall.WaitStatus {
	status, err := unix.PtraceGetEventMsg(tid)
	if err != nil {
		return nil
	}
	return new(syscall.WaitStatus(status))
}

// giveWay has the tracer run redirect at the process's next stop, and let it go. Only a tracer can
// interrupt it, and that is waiting, so this sends a signal which the tracer swallows.
func (t *tracer) giveWay(redirect func()) {
	t.redirect.Store(&redirect)
	_ = unix.Tgkill(t.process.pid, t.tid, unix.SIGSTOP)
}

// yieldTo answers a debugger's attachment to a thread, once wicket no longer traces that.
func (c *trap) yieldTo(tid int) error {
	traced := c.tracerOf(tid)
	if traced == nil {
		return c.proceed()
	}
	traced.process.timed.Store(nil)
	traced.giveWay(func() {})
	go func(l listener, id uint64) {
		select {
		case <-traced.done:
		case <-time.After(time.Second): // it may be waiting for this very caller
		}
		l.proceed(id)
	}(c.listener, c.id)
	return nil
}

// waits returns what tells whether a held call still wants its answer. A signal that ends any other process only waits in a traced one.
func (s *Source) waits(id uint64, pid int) func() bool {
	return func() bool { return s.listener.held(id) && (s.tracerOf(pid) == nil || !isDoomed(pid)) }
}

// isDoomed reports whether a signal to end a process is pending, which it neither catches, blocks nor ignores.
func isDoomed(pid int) bool {
	const ending = 1<<(unix.SIGHUP-1) | 1<<(unix.SIGINT-1) | 1<<(unix.SIGQUIT-1) | 1<<(unix.SIGALRM-1) | 1<<(unix.SIGTERM-1)
	field := statusOf(strconv.Itoa(pid))
	mask := func(label string) uint64 {
		signals, _ := strconv.ParseUint(field(label), 16, 64)
		return signals
	}
	return ending&mask("ShdPnd")&^(mask("SigCgt")|mask("SigBlk")|mask("SigIgn")) != 0
}
