package kernel

import (
	"errors"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"wicket/intercept/relay"
	"wicket/intercept/wire"
)

// holdShell relays a tool call with no stand-in, whose start costs more than the shell's own. The
// supervisor swaps the shell's output for pipes, and traces it only to keep it from exiting before
// that output is delivered. Tracing upsets sanitizers and test runners, so if the shell executes
// a program that may be one in its own place, a stand-in takes over.
//
// It runs the call to its end, or reports false at once if that needs a stand-in from the start:
// for a terminal, under a debugger, or where the kernel will not lend a descriptor, as in Docker.
func (e *heldExec) holdShell() bool {
	stdio := borrow(e.caller.pid, 1, 2)
	defer func() { wire.CloseAll(stdio) }()
	if len(stdio) != 2 || term.IsTerminal(stdio[0]) || term.IsTerminal(stdio[1]) || int(e.tid) != e.caller.pid || e.unreadable {
		return false
	}
	diversion, err := relay.Divert(stdio[0], stdio[1])
	if err != nil {
		return false
	}
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	var traced *tracer
	if e.listener.held(e.id) {
		traced = e.trace(e.caller, e.caller.pid, 0)
	}
	if traced == nil {
		diversion.Close()
		wire.CloseAll(diversion.Ends)
		return false
	}
	for i, fd := range []int{diversion.Stdout, diversion.Stderr} {
		_, _ = e.listener.add(addition{id: e.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, fd: uint32(fd), newFD: uint32(1 + i)})
	}
	e.next.relayed = [2]uint64{pipeAt(diversion.Stdout, ""), pipeAt(diversion.Stderr, "")}
	e.table.lead(traced.tid, e.next)
	output := relay.Start(diversion.Ends, e.call)
	e.caller.hold.Store(output)
	e.caller.image.Store(e.next)
	e.listener.proceed(e.id)
	diversion.Close()
	wire.CloseAll(stdio)
	stdio = nil
	traced.follow(func(status *syscall.WaitStatus) {
		if e.caller.hold.Swap(nil) != nil || !e.caller.execsFromThread.Load() {
			output.Finish(status)
		}
	})
	if e.caller.hold.Load() == nil {
		return true
	}
	// A debugger has taken over, so the exit cannot be held up.
	awaitEnd(traced.tid)
	if e.caller.hold.Swap(nil) != nil {
		output.Finish(nil)
	}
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

func awaitEnd(pid int) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return
	}
	defer unix.Close(process)
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, -1)
	}
}
