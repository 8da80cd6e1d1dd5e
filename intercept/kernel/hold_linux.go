package kernel

import (
	"runtime"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"wicket/intercept/relay"
	"wicket/intercept/wire"
)

// A hold relays a tool call with no stand-in, whose start costs more than the shell's own. The
// supervisor swaps the shell's output for pipes, and traces it only to keep it from exiting before
// that output is delivered. Tracing upsets sanitizers and test runners, so if the shell executes
// anything but a known reader in its own place, a stand-in takes over.
type hold struct {
	tid      int
	output   *relay.Relay
	redirect atomic.Pointer[func()] // set when a stand-in is to take over
}

// holdShell runs the held tool call to its end, or reports false at once if it needs a stand-in:
// for a terminal, under a debugger, or where the kernel will not lend a descriptor, as in Docker.
func (e *heldExec) holdShell() bool {
	stdio := borrow(e.caller.pid, 1, 2)
	defer func() { wire.CloseAll(stdio) }()
	if len(stdio) != 2 || term.IsTerminal(stdio[0]) || term.IsTerminal(stdio[1]) || int(e.tid) != e.caller.pid {
		return false
	}
	diversion, err := relay.Divert(stdio[0], stdio[1])
	if err != nil {
		return false
	}
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	h := &hold{tid: int(e.tid)}
	if !e.listener.held(e.id) || ptrace(unix.PTRACE_SEIZE, h.tid, unix.PTRACE_O_TRACEEXIT) != nil {
		diversion.Close()
		wire.CloseAll(diversion.Ends)
		return false
	}
	for i, fd := range []int{diversion.Stdout, diversion.Stderr} {
		_, _ = e.listener.add(addition{id: e.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, fd: uint32(fd), newFD: uint32(1 + i)})
	}
	e.next.relayed = [2]uint64{pipeAt(diversion.Stdout, ""), pipeAt(diversion.Stderr, "")}
	e.table.lead(h.tid, e.next)
	h.output = relay.Start(diversion.Ends, e.call)
	e.caller.hold.Store(h)
	e.caller.image.Store(e.next)
	e.listener.proceed(e.id)
	diversion.Close()
	wire.CloseAll(stdio)
	stdio = nil
	h.follow()
	return true
}

// borrow returns copies of a process's descriptors, as far as the kernel lends them.
func borrow(pid int, numbers ...int) (fds []int) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(process)
	for _, theirs := range numbers {
		if fd, err := unix.PidfdGetfd(process, theirs, 0); err == nil {
			fds = append(fds, fd)
		}
	}
	return fds
}

// follow passes the shell its signals until it is about to exit, or has given way to a stand-in.
func (h *hold) follow() {
	redirected := false
	for {
		status, stopped := nextStop(h.tid)
		signal, event := status.StopSignal(), int(status>>16)
		if !stopped || event == unix.PTRACE_EVENT_EXIT {
			h.output.Finish(exitStatus(h.tid))
			if stopped {
				detach(h.tid)
			}
			return
		}
		if redirect := h.redirect.Swap(nil); redirect != nil {
			(*redirect)()
			redirected = true
		}
		switch {
		case redirected && signal == unix.SIGSTOP && event == 0:
			detach(h.tid)
			return
		case event != unix.PTRACE_EVENT_STOP:
			_ = ptrace(unix.PTRACE_CONT, h.tid, uintptr(signal))
		case signal != unix.SIGTRAP: // stopped by job control, and so it stays until SIGCONT
			_ = ptrace(unix.PTRACE_LISTEN, h.tid, 0)
		default:
			_ = ptrace(unix.PTRACE_CONT, h.tid, 0)
		}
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

// giveWay has the tracer run redirect at the shell's next stop. Only a tracer can
// interrupt it, and that is waiting, so this sends a signal which the tracer swallows.
func (h *hold) giveWay(redirect func()) {
	h.redirect.Store(&redirect)
	_ = unix.Tgkill(h.tid, h.tid, unix.SIGSTOP)
}
