package report

import (
	"slices"

	"wicket/intercept/job"
	"wicket/internal/action"
	"wicket/internal/files"
)

// A Daemon is a process that outlived the tool call that started it.
type Daemon struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`

	name string
}

// daemonsOf lists the orphans that a session's supervisor has adopted.
func daemonsOf(supervisor int, agentEnded bool) []Daemon {
	daemons := []Daemon{}
	if !slices.Contains(job.Arguments(supervisor), "--supervisor") { // the id is of another namespace
		return daemons
	}
	for _, orphan := range job.Orphans(supervisor) {
		daemons = append(daemons, Daemon{orphan.PID, action.Quote(orphan.Argv), files.Base(orphan.Argv[0])})
	}
	if !agentEnded && len(daemons) > 0 {
		return daemons[1:] // the agent is the oldest
	}
	return daemons
}
