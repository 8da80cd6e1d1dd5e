// Package kernel sees what an agent really runs, through a seccomp filter that
// hands its programs and their effects to the supervisor. It needs Linux, and
// neither root nor the agent's help.
package kernel

import (
	"wicket/intercept"
	"wicket/intercept/profile"
	"wicket/intercept/wire"
)

// Config is what the source needs of its session.
type Config struct {
	Server *wire.Server // answers callers at the session door

	// WatchRead says by its path alone whether a read is worth judging. Nil leaves reads untrapped.
	WatchRead func(path string) bool
	// ReadOnly says whether even a change of a file's times or attributes is worth judging.
	ReadOnly func() bool
	// Notice tells the person something.
	Notice func(text string)

	Front    int    // the process that holds the person's terminal
	Terminal string // that terminal's path, if the agent was given another
}

// A Root is how the first guarded process, or one that joins the session, is treated.
type Root struct {
	Scope   intercept.Scope
	Profile *profile.Profile // nil if it is no agent: a shell, or a tool call
}
