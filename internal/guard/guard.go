// Package guard makes every decision. Sources report actions to it and the rules give each a verdict;
// plan weighs that against the mode and the permits in force, and the rest of the package carries the plan out.
package guard

import (
	"sync"
	"time"

	"wicket/intercept"
	"wicket/internal/action"
	"wicket/internal/session"
)

// A Guard decides for one session. It is safe for concurrent use.
type Guard struct {
	session     *session.Session
	asker       *asker
	standing    scope // holds the permits that last beyond a tool call
	tools       toolUses
	startup     startup
	persistence persistence
	plumbing    plumbing

	lostPrivileges sync.Map // the programs that were said to run without theirs
}

// New returns a session's guard.
func New(s *session.Session) *Guard {
	g := &Guard{session: s, asker: newAsker(askerConfig{
		Ledger: s.Ledger, Session: s.ID, Agent: s.Agent, Project: s.Project(), Mode: s.CurrentMode, Ask: s.Person.Ask, Tell: s.Person.Notice,
		Settings: func() askerSettings {
			set := s.Rules.Settings()
			if s.Canary {
				set.Notify = nil
			}
			return askerSettings{Window: set.ApprovalWindow, PendingAfter: set.PendingAfter, Wait: s.Wait, Notify: set.Notify}
		},
	})}
	if s.Cardless {
		g.asker.Ask = nil
	}
	g.standing.guard, g.startup.began = g, time.Now()
	return g
}

// Root returns the scope of the agent's own process.
func (g *Guard) Root() intercept.Scope { return &scope{guard: g, lasting: true} }

// Pause is for when the agent has ended. It takes down cards and ends open calls, but goes on deciding for daemons, unattended.
func (g *Guard) Pause() {
	g.session.EndAgent()
	g.asker.close()
	g.tools.endAll()
	g.session.Flush()
}

// Failed reports whether anything was refused or left waiting.
func (g *Guard) Failed() bool { return g.asker.failed() }

// A Preview is the plan for a command that is not run.
type Preview struct {
	Verdict action.Verdict
	Step    Step
	Grants  []string `json:",omitempty"` // those that release it
	Notices []string `json:",omitempty"` // of rule files that do not count
}

// Preview plans a script as a tool call with a person to ask, and nothing deeper to see it. It leaves no trace.
func (g *Guard) Preview(script action.Action, explain bool) Preview {
	s := g.session
	script.Depth, script.Shallow, script.Suspect = action.AtScript, true, s.Suspect() != ""
	judge := s.Rules.Judge
	if explain {
		judge = s.Rules.Explain
	}
	verdict, state := judge(script), State{Mode: s.CurrentMode(), Cautious: script.Suspect}
	if state.Mode != action.Relaxed && state.Mode != action.Background {
		state.Mode = action.Interactive
	}
	preview := Preview{Verdict: verdict, Step: plan(verdict, state).Step, Notices: s.Rules.Policy().Notices}
	if preview.Step != Ask || !state.routine(verdict) || !s.Ledger.Exists() {
		return preview
	}
	grants, _ := s.Ledger.GrantsFor(s.Project(), action.Request{Command: script.Script, Verdict: verdict}) // without them it asks
	for _, grant := range grants {
		state.Permits, preview.Grants = append(state.Permits, &permit{Permit: *grant.Permit()}), append(preview.Grants, grant.ID)
	}
	preview.Step = plan(verdict, state).Step
	return preview
}
