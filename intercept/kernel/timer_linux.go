package kernel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A signal that comes before a trapped call has been received fails it with EINTR, which no program expects of mkdir.
// A timer makes that likely. So a process with one is traced, and such a signal is put off until the call has been
// received. The call then ends as it would have with no filter: only one that really waits is interrupted.

// delays are the signals of one traced process that were put off.
type delays struct {
	wanted atomic.Bool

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
	if traced := caller.tracer.Load(); traced != nil {
		traced.delays.wanted.Store(true)
		return c.proceed()
	}
	go func(s *Source, id uint64) {
		runtime.LockOSThread() // a tracer is a thread
		defer runtime.UnlockOSThread()
		traced := s.trace(caller, unix.PTRACE_O_TRACEEXEC)
		s.listener.proceed(id)
		if traced != nil {
			traced.delays.wanted.Store(true)
			traced.follow(func(*syscall.WaitStatus) {})
		}
	}(c.Source, c.id)
	return nil
}

// putsOff is asked at each signal's delivery. With true, the signal is not to be delivered now.
func (t *tracer) putsOff(signal unix.Signal) bool {
	const firstQueued = 32
	d := &t.delays
	if !d.wanted.Load() || signal == unix.SIGSTOP {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	isIt := func(info unix.Siginfo) bool { return unix.Signal(info.Signo) == signal }
	if i := slices.IndexFunc(d.resent, isIt); i >= 0 {
		_ = ptraceWith(unix.PTRACE_SETSIGINFO, t.tid, 0, unsafe.Pointer(&d.resent[i])) // as from its real sender
		d.resent = slices.Delete(d.resent, i, i+1)
		return false
	}
	var regs registers
	var info unix.Siginfo
	if regs.load(t.tid) != nil || ptraceWith(unix.PTRACE_GETSIGINFO, t.tid, 0, unsafe.Pointer(&info)) != nil {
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
	if known := c.table.known(int(c.tid)); known != nil {
		if traced := known.process.tracer.Load(); traced != nil && traced.tid == int(c.tid) {
			traced.resend()
		}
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
		_ = unix.Tgkill(t.tid, t.tid, unix.Signal(info.Signo))
	}
	d.owed, d.resent = nil, append(d.resent, d.owed...)
	t.source.owing.Add(-1)
}

// yieldTo answers a debugger's attachment to a process, once wicket no longer traces that for its timer.
func (c *trap) yieldTo(target int) error {
	known := c.table.known(target)
	if known == nil || known.process.hold.Load() != nil {
		return c.proceed()
	}
	traced := known.process.tracer.Load()
	if traced == nil {
		return c.proceed()
	}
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
