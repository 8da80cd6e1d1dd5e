// Package launch runs a session as two processes. The front is the one that the person's
// shell waits for, and holds their terminal. The supervisor, its child, guards the agent, and
// stays behind for daemons: it must be their ancestor, since Yama lets it read no others.
package launch

import (
	"syscall"

	"wicket/internal/action"
	"wicket/internal/session"
	"wicket/probe"
)

// Enforcement is how a session sees what its agent does.
type Enforcement string

// The enforcements.
const (
	Auto     Enforcement = "auto"
	Kernel   Enforcement = "kernel"
	Portable Enforcement = "portable"
)

// Options are a session's command line.
type Options struct {
	session.Options
	Argv          []string `json:"-"` // passed as arguments, since JSON would spoil bytes that are not UTF-8
	Enforce       Enforcement
	FailOnRefusal bool
	Quiet         bool         // wicket stands in for a shell, so it adds no line of its own
	Retry         action.Retry // if the command is one that an earlier session asked about

	Hosted   bool   // the agent runs on a PTY of wicket's
	Terminal string // the person's own, if so

	LimitedArenas bool // the front set arenasVariable, which is not for the agent
}

// A message goes between the two processes. One field, or one group of them, is set.
type message struct {
	// From the front.
	Signal syscall.Signal `json:",omitempty"`
	Answer *action.Answer `json:",omitempty"` // to Card; none means that there is no terminal
	Marked *probe.Finding `json:",omitempty"` // in an interactive shell's output

	Card int `json:",omitempty"`

	// From the supervisor.
	Ask      *action.Request `json:",omitempty"`
	TakeDown bool            `json:",omitempty"`
	Notice   string          `json:",omitempty"`
	Started  int             `json:",omitempty"` // the agent's id
	Stopped  bool            `json:",omitempty"`
	Ended    *ending         `json:",omitempty"`
}

type ending struct {
	Status  syscall.WaitStatus
	Summary string
	Failed  bool   // something was refused or left pending
	Error   string // the agent never started
}

func exited(code int) syscall.WaitStatus { return syscall.WaitStatus(code << 8) }
