package guard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wicket/internal/action"
)

// A summary counts what became of a session's actions.
type summary struct {
	Ran, Marked int
	Asked       int      // new requests for a person
	Approved    int      // released by a person, a grant, the mode or the reviewer
	SentBack    int      // for a statement
	Refused     int      // by a rule, the mode or a person
	Pending     []string // requests that the agent was told to wait for, and has not been released for

	unstated map[string]bool // commands that were sent back and have not come again
}

// Failed reports whether anything was refused or left waiting, for --fail-on-refusal.
func (s summary) Failed() bool { return s.Refused > 0 || len(s.Pending) > 0 || len(s.unstated) > 0 }

// String gives the counts for the line at exit, or "" if all are zero.
func (s summary) String() string {
	var parts []string
	add := func(count int, what string) {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", what))
		}
	}
	add(s.Ran, "ran")
	add(s.Asked, "asked")
	add(s.Approved, "approved")
	add(s.SentBack, "sent back")
	add(s.Refused, "refused")
	add(len(s.Pending), "pending (see `wicket pending`)")
	add(s.Marked, "marked as suspect")
	return strings.Join(parts, ", ")
}

func (g *asker) counts() summary {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.summary
	s.Pending, s.unstated = slices.Clone(s.Pending), maps.Clone(s.unstated)
	return s
}

func (g *asker) count(h *hearing, d action.Decision) action.Decision {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := &g.summary
	s.Pending = slices.DeleteFunc(s.Pending, func(id string) bool { return id == d.Request })
	delete(s.unstated, h.command)
	switch {
	case d.Run && d.Request == "":
	case d.Run:
		s.Approved++
	case d.Exit == action.ExitPending:
		s.Pending = append(s.Pending, d.Request)
	case d.Exit == action.ExitStatement:
		s.SentBack++
		s.unstated[h.command] = true
	default:
		s.Refused++
	}
	return d
}
