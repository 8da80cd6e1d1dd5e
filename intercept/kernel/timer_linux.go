package kernel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A signal that comes before a trapped call has been received fails it with EINTR, which no program expects of mkdir.
// A timer makes that likely. So a process with one is traced, and such a signal is put off until the call has been
// received. The call then ends as it would have with no filter: only one that really waits is interrupted.

// delays are the signals of one traced process that were put off.
type delays struct {
	mu           sync.Mutex
	owed, resent []unix.Siginfo
}

// setTimer traces a caller whose timer repeats or is about to go off. A long alarm is there to interrupt whatever it meets.
func (c *trap) setTimer() error {
	caller, err := c.caller()
	if err != nil {
		return err
	}
	times, err := c.memory.wordsAt(c.arg(c.shape.value), 4) // the interval and the time left, as seconds and a fraction
	if err != nil || times[0]|times[1] == 0 && (times[2] > 0 || times[3] == 0) {
		return c.proceed()
	}
	if !caller.hasTimer() {
		caller.timed.Store(&timing{image: caller.image.Load()})
	}
	if !c.traceForTimer(caller, caller.pid, c.id) {
		return c.proceed()
	}
	return nil
}

// A timing is the tracing of one program for its timer.
type timing struct {
	image   *image
	threads sync.Map // those that are traced, or cannot be
	count   atomic.Int32
}

func (p *process) hasTimer() bool {
	timed := p.timed.Load()
	return timed != nil && timed.image == p.image.Load()
}

// traceForTimer starts to trace a thread, and reports whether it does. It then lets the call with that id go on, if there is one.
func (s *Source) traceForTimer(p *process, tid int, id uint64) bool {
	const mostThreads = 32 // each takes one of wicket's
	timed := p.timed.Load()
	if timed == nil || timed.image != p.image.Load() || s.tracerOf(tid) != nil || timed.count.Load() >= mostThreads {
		return false
	} else if _, tried := timed.threads.LoadOrStore(tid, true); tried {
		return false
	}
	timed.count.Add(1)
	go func() {
		defer timed.count.Add(-1)
		runtime.LockOSThread() // a tracer is a thread
		defer runtime.UnlockOSThread()
		traced := s.trace(p, tid, unix.PTRACE_O_TRACEEXEC)
		if id != 0 {
			s.listener.proceed(id)
		}
		if traced != nil {
			traced.follow(func(*syscall.WaitStatus) {})
			timed.threads.Delete(tid) // it is traced again at its next call, as after Ctrl-Z
		}
	}()
	return true
}

// putsOff is asked at each signal's delivery. With true, the signal is not to be delivered now.
func (t *tracer) putsOff(signal unix.Signal) bool {
	const firstQueued = 32
	d := &t.delays
	if !t.process.hasTimer() || signal == unix.SIGSTOP {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	isIt := func(info unix.Siginfo) bool { return unix.Signal(info.Signo) == signal }
	if i := slices.IndexFunc(d.resent, isIt); i >= 0 {
		_ = ptraceWith(unix.PTRACE_SETSIGINFO, t.tid, unsafe.Pointer(&d.resent[i])) // as from its real sender
		d.resent = slices.Delete(d.resent, i, i+1)
		return false
	}
	var regs registers
	var info unix.Siginfo
	if regs.load(t.tid) != nil || ptraceWith(unix.PTRACE_GETSIGINFO, t.tid, unsafe.Pointer(&info)) != nil {
		return false
	}
	if call, found := regs.interrupted(t.tid); !found || !traps(t.source.filter, call) {
		return false
	}
	if len(d.owed) == 0 {
		t.source.owing.Add(1)
	}
	if signal >= firstQueued || !slices.ContainsFunc(d.owed, isIt) {
		d.owed = append(d.owed, info)
	}
	return true
}

// resendSignals is for a call that has just been received.
func (c *trap) resendSignals() {
	if traced := c.tracerOf(int(c.tid)); traced != nil {
		traced.resend()
	}
}

func (t *tracer) resend() {
	d := &t.delays
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.owed) == 0 {
		return
	}
	for _, info := range d.owed {
		_ = unix.Tgkill(t.process.pid, t.tid, unix.Signal(info.Signo))
	}
	d.owed, d.resent = nil, append(d.resent, d.owed...)
	t.source.owing.Add(-1)
}
