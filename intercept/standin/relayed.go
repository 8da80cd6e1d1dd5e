package standin

import (
	"io"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"wicket/intercept"
	"wicket/intercept/relay"
	"wicket/intercept/wire"
)

// ServeRelay is the session's side of a relayed task. It returns when the shell's output is delivered.
func ServeRelay(standIn *wire.Conn, call intercept.Call) {
	var nothing struct{}
	ends, err := standIn.Receive(&nothing)
	if err != nil {
		call.End()
		return
	}
	ServeWait(standIn, relay.Start(ends, call).Finish)
}

// ServeWait calls finish when the stand-in's program has ended, and only then lets the stand-in end.
func ServeWait(standIn *wire.Conn, finish func(*syscall.WaitStatus)) {
	var status *syscall.WaitStatus
	_, _ = standIn.Receive(&status) // an error says that the stand-in was killed
	finish(status)
	_ = standIn.Send(struct{}{})
}

func runRelayed(session *wire.Conn, shell string, argv, env []string) (syscall.WaitStatus, error) {
	diversion, err := relay.Divert(1, 2)
	if err != nil {
		return 0, err
	}
	var nothing struct{}
	if err := session.Send(nothing, diversion.Ends...); err != nil {
		return 0, err
	}
	attr := &syscall.ProcAttr{Env: env, Files: []uintptr{0, uintptr(diversion.Stdout), uintptr(diversion.Stderr)}, Sys: dieWithParent()}
	if !leadsTerminal(diversion) {
		wire.CloseAll(diversion.Ends)
		return runAndWait(session, shell, argv, attr, nil)
	}
	restore, err := moveIn(diversion, attr)
	if err != nil {
		return 0, err
	}
	defer restore()
	return runAndWait(session, shell, argv, attr, func() { relay.CopySize(1, diversion.Master) })
}

// runAndWait runs a program as this process's other self. resize is set if it has a terminal of its own.
func runAndWait(session *wire.Conn, program string, argv []string, attr *syscall.ProcAttr, resize func()) (syscall.WaitStatus, error) {
	runtime.LockOSThread() // a parent-death signal is tied to the thread that forked
	pid, err := syscall.ForkExec(program, argv, attr)
	if err != nil {
		return 0, err
	}
	go ForwardSignals(func(signal syscall.Signal) {
		switch {
		case resize == nil:
			_ = syscall.Kill(pid, signal)
		case signal == syscall.SIGWINCH:
			resize()
		default:
			_ = syscall.Kill(-pid, signal)
		}
	})
	status, err := wait(pid)
	var nothing struct{}
	if session.Send(status) == nil {
		_, _ = session.Receive(&nothing)
	}
	return status, err
}

// leadsTerminal reports whether the agent made a terminal for this call alone.
func leadsTerminal(d *relay.Diversion) bool {
	leader, _ := unix.Getsid(0)
	return d.Master >= 0 && leader == os.Getpid() && relay.SameFile(0, 1) && relay.SameFile(1, 2)
}

// moveIn makes the relay's terminal the shell's own, input and job control too, since
// editors and shells set modes on their output and expect them to hold for their input.
func moveIn(d *relay.Diversion, attr *syscall.ProcAttr) (restore func(), err error) {
	modes, err := term.MakeRaw(0)
	if err != nil {
		return nil, err
	}
	attr.Files[0] = attr.Files[1]
	attr.Sys.Setsid, attr.Sys.Setctty = true, true
	_ = unix.SetNonblock(d.Master, true)
	go func() { _, _ = io.Copy(os.NewFile(uintptr(d.Master), "terminal"), os.Stdin) }()
	return func() { _ = term.Restore(0, modes) }, term.Restore(d.Stdout, modes)
}
