package kernel

import (
	"errors"
	"runtime"

	"golang.org/x/sys/unix"
)

// isUnreadable is true of a program that may be executed but not read. The kernel closes its memory to wicket.
func isUnreadable(path string, mode uint32) bool {
	return mode&0o444 != 0o444 && errors.Is(unix.Access(path, unix.R_OK), unix.EACCES)
}

// run lets the exec go on, as the start of an image.
func (e *heldExec) run(next *image) {
	e.caller.image.Store(next)
	if e.unreadable && int(e.tid) == e.caller.pid {
		go e.runDumpable()
	} else {
		e.listener.proceed(e.id)
	}
}

// runDumpable has the new program make one more system call after its first, which opens its memory as any other program's is.
func (e *heldExec) runDumpable() {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	tid := int(e.tid)
	err := ptrace(unix.PTRACE_SEIZE, tid, unix.PTRACE_O_TRACESYSGOOD)
	if err == nil {
		_ = unix.PtraceInterrupt(tid)
	}
	e.listener.proceed(e.id)
	if err != nil {
		return
	}
	defer detach(tid)
	var after registers
	if _, stopped := nextStop(tid); !stopped || !throughCall(tid) || after.load(tid) != nil {
		return
	}
	added := after
	added.repeatAs(after.next(), unix.SYS_PRCTL, [5]uint64{unix.PR_SET_DUMPABLE, 1})
	if added.store(tid) == nil && throughCall(tid) {
		_ = after.store(tid)
	}
}

// throughCall runs a stopped thread to the end of its next system call.
func throughCall(tid int) bool {
	const atCall = unix.SIGTRAP | 0x80
	var deliver unix.Signal
	for edges := 0; edges < 2; {
		_ = ptrace(unix.PTRACE_SYSCALL, tid, uintptr(deliver))
		at, stopped := nextStop(tid)
		switch deliver = 0; {
		case !stopped:
			return false
		case at.signal == atCall:
			edges++
		case at.event == 0:
			deliver = at.signal
		}
	}
	return true
}
