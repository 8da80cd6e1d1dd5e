package kernel

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"wicket/intercept/standin"
	"wicket/intercept/wire"
	"wicket/internal/action"
)

// A standIn is wicket's binary, running in place of a program.
type standIn struct {
	pid  int
	task standin.Task
	exec *heldExec

	arrived, claimed, released atomic.Bool
}

// arriving is true once, for the exec of wicket's binary itself.
func (s *standIn) arriving() bool { return !s.arrived.Swap(true) }

// claim is true once, for the stand-in's knock at the task door.
func (s *standIn) claim() bool { return !s.claimed.Swap(true) }

// release returns the image of the program that was allowed, when the stand-in starts it.
func (s *standIn) release(argv []string) *image {
	if s == nil || s.task.Program == "" || s.task.Outside || !slices.Equal(argv, s.exec.argv) || s.released.Swap(true) {
		return nil
	}
	return s.exec.next
}

func (s *standIn) serve(conn *wire.Conn) {
	defer conn.Close()
	finish := func(*syscall.WaitStatus) {}
	if held := s.exec.held; held != nil {
		finish = held.Finish
	}
	if s.task.Program == "" {
		finish(new(syscall.WaitStatus(s.task.Exit << 8)))
	}
	_ = conn.Send(s.task)
	switch {
	case s.task.Relay:
		standin.ServeRelay(conn, s.exec.call)
	case s.task.Outside:
		if s.task.Leads {
			s.exec.personsPanes.Add(1)
			defer s.exec.personsPanes.Add(-1)
		}
		standin.ServeOutside(conn, s.pid, &s.exec.action, s.task.Leads, finish)
	case s.task.Wait:
		standin.ServeWait(conn, finish)
	}
}

// standIn has the caller execute wicket's binary, to carry out a task.
func (e *heldExec) standIn(task standin.Task) {
	was := e.caller.image.Load()
	e.caller.image.Store(&image{
		actor: action.Actor{Program: "wicket", Argv: []string{"wicket"}}, env: e.action.Env, dir: e.action.Dir, scope: e.next.scope, relayed: e.next.relayed,
		standIn: &standIn{pid: e.caller.pid, task: task, exec: e},
	})
	if task.Relay {
		e.table.lead(e.caller.pid, e.next)
	}
	err := e.redirect()
	if err == nil {
		return
	}
	// The caller is gone, or is under a debugger and cannot be redirected.
	if task.Relay {
		e.call.End()
	}
	if task.Program == "" {
		e.caller.image.Store(was)
		e.writeToCaller(task.Message)
		e.listener.fail(e.id, unix.EPERM)
		return
	}
	if e.listener.held(e.id) {
		e.warn(fmt.Sprintf("could not stand in for %s, so it runs judged but with its output unprobed: %v", task.Program, err))
	}
	e.run(e.next)
}

// redirect fails the held exec and has the caller make another at once, of wicket's binary.
// It writes no memory: after vfork that would be the parent's. With an error, the exec is still held.
func (e *heldExec) redirect() error {
	binary, err := e.listener.add(addition{id: e.id, fd: uint32(e.binary), newFlags: unix.O_CLOEXEC})
	if err != nil {
		return err
	}
	tid := int(e.tid)
	repeat := func() {
		var regs registers
		if regs.load(tid) == nil {
			regs.repeatAs(e.after, unix.SYS_EXECVEAT, [5]uint64{uint64(binary), e.pointers[0], e.pointers[1], e.pointers[2], unix.AT_EMPTY_PATH})
			_ = regs.store(tid)
		}
	}
	e.caller.timed.Store(nil)
	if traced := e.tracerOf(tid); traced != nil {
		e.caller.hold.Store(nil)
		traced.giveWay(repeat)
		e.listener.fail(e.id, unix.EPERM)
		return nil
	}
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	if err := unix.PtraceSeize(tid); err != nil {
		return fmt.Errorf("ptrace: %w", err)
	}
	e.caller.hold.Store(nil)
	_ = unix.PtraceInterrupt(tid)
	e.listener.fail(e.id, unix.EPERM)
	if _, stopped := nextStop(tid); !stopped {
		return unix.ESRCH
	}
	repeat()
	detach(tid)
	return nil
}

func (e *heldExec) writeToCaller(message string) {
	stderr, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/2", e.tid), os.O_WRONLY|os.O_APPEND|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		e.next.scope.TellLater(message)
		return
	}
	defer stderr.Close()
	fmt.Fprintln(stderr, message)
}
