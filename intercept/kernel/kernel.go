// Package kernel sees what an agent really runs, through a seccomp filter that
// hands its programs and their effects to the supervisor. It needs Linux, and
// neither root nor the agent's help.
package kernel

import (
	"math"
	"runtime"
	"runtime/debug"

	"wicket/intercept"
	"wicket/intercept/agent"
	"wicket/intercept/wire"
	"wicket/internal/action"
)

// Config is what the source needs of its session.
type Config struct {
	Server *wire.Server // answers callers at the session door

	// WatchRead says by its path alone whether a read is worth judging. Nil leaves reads untrapped.
	WatchRead func(path string) bool
	// ReadOnly says whether even a change of a file's times or attributes is worth judging.
	ReadOnly func() bool
	// IsResolver says whether the daemon at a socket would look up names unseen.
	IsResolver func(socket string) bool
	// ServesTerminals says whether a program opens terminals for whoever connects to it.
	ServesTerminals func(program string) bool
	// MindsTracing says whether a program may act otherwise when it is traced.
	MindsTracing func(*action.Action) bool
	// Reached hears of each host that a program reaches, and of the bytes that it sends there.
	Reached func(host, program string, sent int64)
	// Notice tells the person something.
	Notice func(text string)

	Front    int    // the process that holds the person's terminal
	Terminal string // that terminal's path, if the agent was given another
}

// A Root is how the first guarded process, or one that joins the session, is treated.
type Root struct {
	Scope   intercept.Scope
	Profile *agent.Profile // nil if it is no agent: a shell, or a tool call
}

// PauseCollector must hold from before the process has other goroutines until Start has returned. A thread that
// forks cannot be stopped until the receiver has answered its child, so a collection at that moment would stop the
// receiver and then wait for ever. Pausing later is not enough, as a collection may have been decided on already.
func PauseCollector() (resume func()) {
	// One processor for that thread, one for the receiver, and one for the rest.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 3))
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(math.MaxInt64)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
