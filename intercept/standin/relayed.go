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
	output := relay.Start(ends, call)
	_, _ = standIn.Receive(&nothing) // the shell ended, or the stand-in was killed
	output.Finish()
	_ = standIn.Send(nothing)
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
	ownTerminal := leadsTerminal(diversion)
	if ownTerminal {
		restore, err := moveIn(diversion, attr)
		if err != nil {
			return 0, err
		}
		defer restore()
	} else {
		wire.CloseAll(diversion.Ends)
	}
	runtime.LockOSThread() // a parent-death signal is tied to the thread that forked
	pid, err := syscall.ForkExec(shell, argv, attr)
	diversion.Close()
	if err != nil {
		return 0, err
	}
	go ForwardSignals(func(signal syscall.Signal) {
		switch {
		case !ownTerminal:
			_ = syscall.Kill(pid, signal)
		case signal == syscall.SIGWINCH:
			relay.CopySize(1, diversion.Master)
		default:
			_ = syscall.Kill(-pid, signal)
		}
	})
	status, err := wait(pid)
	if session.Send(nothing) == nil {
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
