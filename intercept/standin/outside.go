package standin

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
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

func runOutside(session *wire.Conn, leads bool) (syscall.WaitStatus, error) {
	if leads { // a terminal belongs to one session, and hangs up on the one that leaves it
		signal.Ignore(syscall.SIGHUP)
		_ = unix.IoctlSetInt(0, unix.TIOCNOTTY, 0)
	}
	fds := Inherited()
	fds = fds[:min(len(fds), wire.MaxDescriptors)]
	if err := session.Send(fds, fds...); err != nil {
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
func ServeOutside(standIn *wire.Conn, pid int, judged *action.Action, leads bool, finish func(*syscall.WaitStatus)) {
	var numbers []int
	fds, err := standIn.Receive(&numbers)
	if err != nil || len(fds) == 0 || len(fds) != len(numbers) || slices.Min(numbers) < 0 || slices.Max(numbers) > 1<<20 {
		wire.CloseAll(fds)
		return
	}
	attr := &syscall.ProcAttr{Dir: judged.Dir, Env: judged.Env, Sys: besideCaller(pid)}
	attr.Files = slices.Repeat([]uintptr{^uintptr(0)}, slices.Max(numbers)+1) // closed
	for i, number := range numbers {
		attr.Files[number] = uintptr(fds[i])
	}
	if leads {
		attr.Sys = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	}
	child, err := forkHeedingSignals(judged, attr)
	wire.CloseAll(fds)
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
		var signal syscall.Signal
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

var forking sync.Mutex

// forkHeedingSignals keeps a program from inheriting the supervisor's deafness to two signals.
func forkHeedingSignals(program *action.Action, attr *syscall.ProcAttr) (int, error) {
	forking.Lock()
	defer forking.Unlock()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTTOU, syscall.SIGPIPE)
	defer signal.Ignore(syscall.SIGTTOU, syscall.SIGPIPE)
	return syscall.ForkExec(program.Program, program.Argv, attr)
}

// Inherited returns the descriptors that this process was started with, the lowest first.
func Inherited() (fds []int) {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	slices.Sort(fds)
	return fds
}
