package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"wicket/intercept/job"
	"wicket/intercept/relay"
	"wicket/intercept/standin"
	"wicket/intercept/terminal"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/ui/card"
)

const arenasVariable = "MALLOC_ARENA_MAX"

type front struct {
	Options
	say        func(format string, args ...any)
	supervisor *wire.Conn
	host       *terminal.Host // nil where the streams pass through

	borrowing sync.Mutex
	showing   sync.WaitGroup
	cards     map[int]context.CancelFunc
}

// Run guards a command, and returns how it ended. say prints one of wicket's lines.
func Run(options Options, say func(format string, args ...any)) (syscall.WaitStatus, error) {
	f := &front{Options: options, say: say, cards: map[int]context.CancelFunc{}}
	if f.Hosted {
		var err error
		f.host, err = terminal.Open(os.Stdin, os.Stdout)
		if err != nil {
			return 0, err
		}
		defer f.host.Close()
		f.Terminal, _ = os.Readlink("/proc/self/fd/0")
		if err := f.probeShell(); err != nil {
			return 0, err
		}
	}
	if err := f.startSupervisor(); err != nil {
		return 0, fmt.Errorf("starting the supervisor: %w", err)
	}
	job.Seal()
	go standin.ForwardSignals(f.forward)
	ended, err := f.follow()
	for _, takeDown := range f.cards {
		takeDown()
	}
	f.showing.Wait()
	if f.host != nil {
		_ = f.host.Close()
	}
	if err != nil {
		return 0, err
	}
	if ended.Error != "" {
		say("%s", ended.Error)
	} else if ended.Summary != "" {
		say("%s", ended.Summary)
	}
	if ended.Failed && f.FailOnRefusal {
		return exited(action.ExitDenied), nil
	}
	return ended.Status, nil
}

func (f *front) startSupervisor() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var theirs int
	f.supervisor, theirs, err = wire.Pair()
	if err != nil {
		return err
	}
	defer unix.Close(theirs)
	// It keeps its number, so that descriptors which the agent should inherit keep theirs.
	if _, err := unix.FcntlInt(uintptr(theirs), unix.F_SETFD, 0); err != nil {
		return err
	}
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}}
	// In a build with cgo, glibc reserves 64 MB for each thread, which soon uses up what `ulimit -v` allows.
	if _, isSet := os.LookupEnv(arenasVariable); !isSet {
		attr.Env, f.LimitedArenas = append(attr.Env, arenasVariable+"=1"), true
	}
	if f.host != nil {
		slave := f.host.Slave().Fd()
		attr.Files[0], attr.Files[1] = slave, slave
		if relay.SameFile(1, 2) {
			attr.Files[2] = slave
		}
		// It leads the PTY's session and the agent is a job in it, since a session's leader cannot be stopped by Ctrl-Z.
		attr.Sys = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	}
	if _, err := syscall.ForkExec(self, append([]string{"wicket", SupervisorFlag, strconv.Itoa(theirs)}, f.Argv...), attr); err != nil {
		return err
	}
	return f.supervisor.Send(f.Options)
}

// forward passes on a signal, unless the terminal has already sent it to the agent too.
func (f *front) forward(signal syscall.Signal) {
	fromTerminal := signal == syscall.SIGINT || signal == syscall.SIGQUIT
	if signal != syscall.SIGWINCH && (f.host != nil || !fromTerminal || !inForeground()) {
		_ = f.supervisor.Send(message{Signal: signal})
	}
}

func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// follow does what the supervisor asks until the agent has ended.
func (f *front) follow() (*ending, error) {
	agent := 0
	for {
		var m message
		if _, err := f.supervisor.Receive(&m); err != nil {
			if agent != 0 {
				_ = syscall.Kill(agent, syscall.SIGKILL)
			}
			return nil, errors.New("the supervisor died, so the agent was ended: nothing runs unguarded")
		}
		switch {
		case m.Ended != nil:
			return m.Ended, nil
		case m.Started != 0:
			agent = m.Started
		case m.Stopped:
			go func() {
				f.host.Suspend()
				_ = f.supervisor.Send(message{Signal: syscall.SIGCONT})
			}()
		case m.Ask != nil:
			var ctx context.Context
			ctx, f.cards[m.Card] = context.WithCancel(context.Background())
			f.showing.Go(func() { _ = f.supervisor.Send(message{Card: m.Card, Answer: f.ask(ctx, *m.Ask)}) })
		case m.TakeDown:
			f.cards[m.Card]()
			delete(f.cards, m.Card)
		case f.host != nil:
			f.host.Notice(m.Notice)
		default:
			f.say("%s", m.Notice)
		}
	}
}

func (f *front) ask(ctx context.Context, request action.Request) *action.Answer {
	var answer action.Answer
	show := func(ctx context.Context, screen *terminal.Loan) (err error) {
		answer, err = card.Ask(ctx, screen, request)
		return err
	}
	var err error
	if f.host != nil {
		err = f.host.Overlay(ctx, show)
	} else {
		f.borrowing.Lock()
		defer f.borrowing.Unlock()
		err = terminal.BorrowControlling(ctx, show)
	}
	if err != nil {
		return nil
	}
	return &answer
}

// HasTerminal reports whether a person is at this process's terminal, and whether the agent can be hosted on it.
func HasTerminal() (person, hostable bool) {
	in, out := term.IsTerminal(0), term.IsTerminal(1)
	return in && out || (in || term.IsTerminal(2)) && inForeground(), in && out
}
