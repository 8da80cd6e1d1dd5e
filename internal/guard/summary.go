package guard

import (
	"slices"

	"wicket/internal/action"
)

// A summary is what --fail-on-refusal needs to know of a session's actions.
type summary struct {
	Refused int      // by a rule, the mode or a person
	Pending []string // requests that the agent was told to wait for, and has not been released for

	unstated map[string]bool // commands that were sent back and have not come again
}

// failed reports whether anything was refused or left waiting.
func (g *asker) failed() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.summary.Refused > 0 || len(g.summary.Pending) > 0 || len(g.summary.unstated) > 0
}

func (g *asker) count(h *hearing, d action.Decision) action.Decision {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := &g.summary
	s.Pending = slices.DeleteFunc(s.Pending, func(id string) bool { return id == d.Request })
	delete(s.unstated, h.command)
	switch {
	case d.Run:
	case d.Exit == action.ExitPending:
		s.Pending = append(s.Pending, d.Request)
	case d.Exit == action.ExitStatement:
		s.unstated[h.command] = true
	default:
		s.Refused++
	}
	return d
}
