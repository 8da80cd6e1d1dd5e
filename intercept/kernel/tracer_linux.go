package kernel

import (
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// A tracer follows the first thread of a process: a tool call's shell, or one that has a timer.
type tracer struct {
	source   *Source
	process  *process
	tid      int
	redirect atomic.Pointer[func()] // set when it is to let go
	done     chan struct{}
	delays   delays
}

// trace attaches the calling thread, which must be locked and go on to follow. It returns nil if the process has a tracer.
func (s *Source) trace(p *process, options uintptr) *tracer {
	if ptrace(unix.PTRACE_SEIZE, p.pid, unix.PTRACE_O_TRACEEXIT|options) != nil {
		return nil
	}
	t := &tracer{source: s, process: p, tid: p.pid, done: make(chan struct{})}
	p.tracer.Store(t)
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
		case !redirected && (at.event == unix.PTRACE_EVENT_EXEC || byJobControl && t.process.hold.Load() == nil):
			t.letGo(true)
			return
		case byJobControl: // and so it stays until SIGCONT
			_ = ptrace(unix.PTRACE_LISTEN, t.tid, 0)
		case at.event == 0 && !t.putsOff(at.signal):
			_ = ptrace(unix.PTRACE_CONT, t.tid, uintptr(at.signal))
		default:
			_ = ptrace(unix.PTRACE_CONT, t.tid, 0)
		}
	}
}

func (t *tracer) letGo(stopped bool) {
	t.process.tracer.Store(nil)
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
	_ = unix.Tgkill(t.tid, t.tid, unix.SIGSTOP)
}
