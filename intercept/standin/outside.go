package standin

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"wicket/intercept/wire"
	"wicket/internal/action"
)

// The filter needs no_new_privs, which makes sudo useless. So the supervisor, which
// is under neither, starts the program on the stand-in's descriptors.

type outcome struct {
	Status syscall.WaitStatus
	Error  string `json:",omitempty"`
}

func runOutside(session *wire.Conn) (syscall.WaitStatus, error) {
	if err := session.Send(syscall.Signal(0), 0, 1, 2); err != nil {
		return 0, err
	}
	go ForwardSignals(func(signal syscall.Signal) { _ = session.Send(signal) })
	var ended outcome
	if _, err := session.Receive(&ended); err != nil {
		return 0, err
	}
	if ended.Error != "" {
		return 0, errors.New(ended.Error)
	}
	return ended.Status, nil
}

// ServeOutside is the session's side of an outside task. It runs the action that
// was judged, whatever the stand-in, whose id is pid, may send. finish is called before the stand-in ends.
func ServeOutside(standIn *wire.Conn, pid int, judged *action.Action, finish func(*syscall.WaitStatus)) {
	var signal syscall.Signal
	stdio, err := standIn.Receive(&signal)
	if err != nil || len(stdio) != 3 {
		wire.CloseAll(stdio)
		return
	}
	child, err := syscall.ForkExec(judged.Program, judged.Argv, &syscall.ProcAttr{
		Dir: judged.Dir, Env: judged.Env, Sys: besideCaller(pid),
		Files: []uintptr{uintptr(stdio[0]), uintptr(stdio[1]), uintptr(stdio[2])},
	})
	wire.CloseAll(stdio)
	if err != nil {
		_ = standIn.Send(outcome{Error: err.Error()})
		return
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		status, _ := wait(child)
		finish(&status)
		_ = standIn.Send(outcome{Status: status})
	}()
	for open := true; open; {
		if _, err := standIn.Receive(&signal); err != nil {
			signal, open = syscall.SIGTERM, false // sudo passes TERM on, and could not pass on KILL
		}
		select {
		case <-ended:
		default:
			_ = syscall.Kill(child, signal)
		}
	}
	<-ended
}

// besideCaller gives the program the terminal that its caller has, or none, so
// that it can ask for a password exactly where it could without wicket.
func besideCaller(pid int) *syscall.SysProcAttr {
	theirs, _ := unix.Getsid(pid)
	ours, _ := unix.Getsid(0)
	if group, err := unix.Getpgid(pid); err == nil && theirs == ours {
		return &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	}
	return &syscall.SysProcAttr{Setsid: true}
}
