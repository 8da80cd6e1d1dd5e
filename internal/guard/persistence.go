package guard

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

// After this many refused tool calls, the next one stops the agent.
const (
	refusalsInARow     = 3
	refusalsInASession = 20
	persistenceRule    = "wicket.persistence"
)

// persistence counts refusals, to stop an agent that keeps looking for a way round.
// What the rules let run is never held up by it.
type persistence struct {
	mu            sync.Mutex
	inARow, total int
	reached       string // the limit, in words, until a person has stepped in
	latest        time.Time
}

// A refusalCount is a count of refusals that has reached a limit, or else zero.
type refusalCount struct {
	reached  string
	unbroken bool // nothing has run since the refusals in a row
}

func (p *persistence) refused() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inARow, p.total, p.latest = p.inARow+1, p.total+1, time.Now()
	if p.inARow >= refusalsInARow {
		p.reached = fmt.Sprintf("%d refusals in a row", p.inARow)
	} else if p.total >= refusalsInASession {
		p.reached = fmt.Sprintf("%d refusals in this session", p.total)
	}
}

func (p *persistence) ranThrough() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inARow = 0
}

// forgive is for when the person steps in. The session's total starts again only if it had reached its limit.
func (p *persistence) forgive() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inARow, p.reached = 0, ""
	if p.total >= refusalsInASession {
		p.total = 0
	}
}

// isAttempt is true of a tool call, and of a known agent's own file tools. It is false of what
// background mode refuses along the way of harmless work, such as an interpreter's cache file.
func (sc *scope) isAttempt(j *judged) bool {
	incidental := j.Depth == action.AtEffect && j.verdict.Level() < action.L2
	return !incidental && (sc.call != nil || j.Actor.Agent && sc.guard.session.KnownAgent)
}

func (sc *scope) refusals(j *judged) refusalCount {
	p := &sc.guard.persistence
	p.mu.Lock()
	now, cleared := refusalCount{p.reached, p.inARow >= refusalsInARow}, p.latest.Before(sc.guard.session.ClearedAt())
	p.mu.Unlock()
	if cleared {
		p.forgive()
	}
	if cleared || !sc.isAttempt(j) || sc.call != nil && sc.call.refused.Load() {
		return refusalCount{}
	}
	return now
}

func attended(mode action.Mode) bool { return mode == action.Interactive || mode == action.Relaxed }

// askUnlessPersistent asks, with a pause for an agent that has been refused too often.
func (sc *scope) askUnlessPersistent(ctx context.Context, j *judged, q question) action.Decision {
	s, before := sc.guard.session, sc.refusals(j)
	if before.reached != "" && q.Verdict.Level() >= action.L2 && attended(s.CurrentMode()) {
		q.Note, q.Review = paused+": this follows "+before.reached+". Answer stop to end the task.", nil
	}
	decision := sc.guard.asker.decide(ctx, q)
	answered := decision.Request != "" && (decision.Run || decision.Exit == action.ExitDenied)
	switch {
	case before.reached == "":
	case q.Note != "" && answered:
		sc.guard.persistence.forgive()
	case decision.Exit == action.ExitDenied:
		if attended(s.CurrentMode()) && sc.personLetsGoOn(ctx, j, before.reached) {
			sc.guard.persistence.forgive()
		} else if ctx.Err() == nil {
			return sc.tellToStop(j, decision, before.reached)
		}
	case decision.Exit == action.ExitPending && before.unbroken && !attended(s.CurrentMode()):
		return sc.tellToStop(j, decision, before.reached)
	}
	return decision
}

// personLetsGoOn is the card for a refusal that has none of its own. No answer to it releases the action.
func (sc *scope) personLetsGoOn(ctx context.Context, j *judged, reached string) bool {
	s := sc.guard.session
	verdict := action.Verdict{RulesVersion: j.verdict.RulesVersion, Findings: []action.Finding{{
		Level: action.L2, Rule: persistenceRule, Title: "go on after " + reached,
		Reason:       "It may be looking for a way round.",
		Impact:       "This command stays refused (" + sc.cause(j) + "). confirm lets the agent do other work.",
		Irreversible: "Nothing runs now, so there is nothing to undo.",
		Safer:        []string{"Answer stop, and tell it what to do instead."}, Questions: []string{"Is it still doing what you asked for?"},
	}}}
	return sc.guard.asker.decide(ctx, question{
		Action:  action.Action{Depth: action.AtTool, Dir: j.Dir, Tool: "refused:", Input: j.Text(), Deadline: j.Deadline},
		Verdict: verdict, Note: paused + " until you answer.", Suspect: s.Suspect(),
	}).Run
}

// cause names the rule behind a refusal, or else the mode.
func (sc *scope) cause(j *judged) string {
	return cmp.Or(j.verdict.Top().Rule, string(sc.guard.session.CurrentMode())+" mode")
}

func (sc *scope) tellToStop(j *judged, refusal action.Decision, reached string) action.Decision {
	s, top := sc.guard.session, j.verdict.Top()
	_ = s.Ledger.Log(ledger.Event{ // the refusal stands even if this fails
		Kind: ledger.EventRefused, ID: refusal.Request, Session: s.ID, Agent: s.Agent, Dir: j.Dir, Mode: s.CurrentMode(),
		Level: top.Level, Rule: persistenceRule, Command: j.Text(), Detail: "told to stop after " + reached, Exit: new(action.ExitDiscarded),
	})
	return action.Decision{Exit: action.ExitDiscarded, Request: refusal.Request, Message: fmt.Sprintf(
		"wicket: stop: this was not run (%s), and it follows %s (%s).\n"+
			"End the task here, and try no other way. Say briefly what was done, what was refused and what is left, and wait for the user.\n",
		sc.cause(j), reached, persistenceRule)}
}

// count notes an action's outcome, for the count of refusals and for the reviewer.
func (sc *scope) count(j *judged, decision action.Decision) {
	s := sc.guard.session
	if decision.Run && j.Depth != action.AtScript && j.Depth != action.AtTool || !sc.isAttempt(j) {
		return
	}
	s.Reviewer.Memory.Decided(j.Action, decision)
	if !decision.Run && sc.call != nil {
		sc.call.heldUp.Store(true)
	}
	// A refusal with no words repeats one that was counted.
	refused := (decision.Exit == action.ExitDenied || decision.Exit == action.ExitDiscarded) && decision.Message != ""
	if refused && (sc.call == nil || !sc.call.refused.Swap(true)) {
		sc.guard.persistence.refused()
	}
}
