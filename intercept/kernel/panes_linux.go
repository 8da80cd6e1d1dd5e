package kernel

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"wicket/intercept/network"
	"wicket/intercept/standin"
	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/places"
	"wicket/rules/argv"
)

// A terminal server that the agent started is guarded, and with it every pane. But the person's own clients find it too.
// A terminal that it opens while only they are connected is theirs, and its first program runs outside the filter.

func (c *trap) servesTerminals() bool {
	caller, err := c.caller()
	if err != nil {
		return false
	}
	running := caller.image.Load()
	if c.config.ServesTerminals(running.actor.Program) {
		running.asServer.CompareAndSwap(nil, &paneServer{pid: caller.pid})
	}
	return running.asServer.Load() != nil
}

// openTerminal opens a new terminal for a server, so as to know which one it is. Whoever asked for it is still connected.
func (s *Source) openTerminal(id uint64, server int, flags uint64) {
	master, err := unix.Open("/dev/ptmx", int(flags)|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		s.listener.proceed(id)
		return
	}
	defer unix.Close(master)
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	terminal := "/dev/pts/" + strconv.Itoa(int(number))
	if env := personsEnvironment(network.Clients(server)); err == nil && env != nil {
		s.panes.Store(terminal, env)
	} else {
		s.panes.Delete(terminal)
	}
	s.listener.give(id, master, uint32(flags&unix.O_CLOEXEC))
}

// personsEnvironment returns that of the last of some clients, or nil unless all are outside every session.
func personsEnvironment(clients []int) (env []string) {
	slices.Sort(clients)
	for _, pid := range clients {
		text, err := readIn(unix.AT_FDCWD, "/proc/"+strconv.Itoa(pid)+"/environ")
		env = strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
		if err != nil || isFiltered(pid) || action.Getenv(env, places.SessionVariable) != "" {
			return nil
		}
	}
	return env
}

// isFiltered is false only of a process that is known to have no more seccomp filters than wicket.
func isFiltered(pid int) bool {
	theirs, err := strconv.Atoi(statusOf(strconv.Itoa(pid))("Seccomp_filters"))
	ours, _ := strconv.Atoi(statusOf("self")("Seccomp_filters"))
	return err != nil || theirs > ours
}

// clientOfTerminal returns the person's environment, if the caller is a server's fork that is about to start a pane of theirs.
func (c *trap) clientOfTerminal(was *image) []string {
	if was.asServer.Load() == nil {
		return nil
	}
	terminal, _ := c.link("fd/0")
	found, _ := c.panes.LoadAndDelete(terminal)
	env, _ := found.([]string)
	return env
}

// runForPerson starts the pane as it would be had the person's client started the server: with nothing of the agent's environment.
func (e *heldExec) runForPerson(server *image, client []string) {
	a := &e.action
	for _, entry := range a.Env {
		if name, value, _ := strings.Cut(entry, "="); !slices.Contains(server.env, entry) {
			client = action.Setenv(client, name, value)
		}
	}
	if shell := action.Getenv(client, "SHELL"); shell != "" && a.Program == action.Getenv(server.env, "SHELL") && shell != a.Program {
		login := strings.TrimSuffix(a.Argv[0], files.Base(a.Program))
		a.Program, a.Argv = shell, append([]string{login + files.Base(shell)}, a.Argv[1:]...)
	}
	a.Env, e.next = client, server
	e.standIn(standin.Task{Program: a.Program, Outside: true, Leads: true})
}

// A paneServer is a terminal server that was started in the session.
type paneServer struct {
	pid int

	mu       sync.Mutex
	looked   time.Time
	attended bool
}

// describePane passes on which server a program descends from, and tells the rules of the person's panes.
func (c *trap) describePane(e *heldExec, was *image) {
	e.next.server, e.next.isPaneShell = was.server, argv.ReadsCommands(e.program, e.argv)
	if own := was.asServer.Load(); own != nil {
		e.next.server = own
	}
	e.action.PersonsPanes, e.action.ByPerson = c.personsPanes.Load() > 0, c.isAttended(was)
}

// isAttended is true of what the person types in a pane that the agent left: once that has ended, and while their client is attached.
func (s *Source) isAttended(running *image) bool {
	ended, server := s.ended.Load(), running.server
	if ended == nil || server == nil || !running.isPaneShell && running.began.Before(*ended) {
		return false
	}
	return server.isAttended()
}

func (p *paneServer) isAttended() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.looked) > 100*time.Millisecond { // a look reads all of /proc
		p.attended, p.looked = personsEnvironment(network.Clients(p.pid)) != nil, time.Now()
	}
	return p.attended
}
