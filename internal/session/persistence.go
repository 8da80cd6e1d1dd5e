package session

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/gate"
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

// A standing is a count of refusals that has reached a limit, or else zero.
type standing struct {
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
func (sc *scope) isAttempt(h *hearing) bool {
	incidental := h.Depth == action.AtEffect && h.verdict.Level() < action.L2
	return !incidental && (sc.call != nil || h.Actor.Agent && sc.session.KnownAgent)
}

func (sc *scope) standing(h *hearing) standing {
	p := &sc.session.persistence
	p.mu.Lock()
	now, cleared := standing{p.reached, p.inARow >= refusalsInARow}, p.latest.Before(sc.session.state.Load().ClearedAt)
	p.mu.Unlock()
	if cleared {
		p.forgive()
	}
	if cleared || !sc.isAttempt(h) || sc.call != nil && sc.call.refused.Load() {
		return standing{}
	}
	return now
}

func (s *Session) attended() bool {
	mode := s.CurrentMode()
	return mode == action.Interactive || mode == action.Relaxed
}

// askUnlessPersistent is ask, with a pause for an agent that has been refused too often.
func (sc *scope) askUnlessPersistent(ctx context.Context, h *hearing, verdict action.Verdict, again func() action.Verdict) action.Decision {
	s, before, note := sc.session, sc.standing(h), ""
	if before.reached != "" && verdict.Level() >= action.L2 && s.attended() {
		note = "Paused: this follows " + before.reached + ". Answer stop to end the task."
	}
	decision := sc.ask(ctx, h, verdict, note, again)
	answered := decision.Request != "" && (decision.Run || decision.Exit == action.ExitDenied)
	switch {
	case before.reached == "":
	case note != "" && answered:
		s.persistence.forgive()
	case decision.Exit == action.ExitDenied:
		if s.attended() && sc.personLetsGoOn(ctx, h, before.reached) {
			s.persistence.forgive()
		} else if ctx.Err() == nil {
			return sc.tellToStop(h, decision, before.reached)
		}
	case decision.Exit == action.ExitPending && before.unbroken && !s.attended():
		return sc.tellToStop(h, decision, before.reached)
	}
	return decision
}

// personLetsGoOn is the card for a refusal that has none of its own. No answer to it releases the action.
func (sc *scope) personLetsGoOn(ctx context.Context, h *hearing, reached string) bool {
	s := sc.session
	question := action.Verdict{RulesVersion: h.verdict.RulesVersion, Findings: []action.Finding{{
		Level: action.L2, Rule: persistenceRule, Title: "go on after " + reached,
		Reason:       "It may be looking for a way round.",
		Impact:       "This command stays refused (" + sc.cause(h) + "). confirm lets the agent do other work.",
		Irreversible: "Nothing runs now, so there is nothing to undo.",
		Safer:        []string{"Answer stop, and tell it what to do instead."}, Questions: []string{"Is it still doing what you asked for?"},
	}}}
	return s.gate.Decide(ctx, gate.Case{
		Action:  action.Action{Depth: action.AtTool, Dir: h.Dir, Tool: "refused:", Input: h.Text()},
		Verdict: question, Again: func() action.Verdict { return question },
		Note: "Paused until you answer.", Suspect: s.suspectText(), Deadline: h.Deadline,
	}).Run
}

// cause names the rule behind a refusal, or else the mode.
func (sc *scope) cause(h *hearing) string {
	return cmp.Or(h.verdict.Top().Rule, string(sc.session.CurrentMode())+" mode")
}

func (sc *scope) tellToStop(h *hearing, refusal action.Decision, reached string) action.Decision {
	s, top := sc.session, h.verdict.Top()
	_ = s.Ledger.Log(ledger.Event{ // the refusal stands even if this fails
		Kind: ledger.EventRefused, ID: refusal.Request, Session: s.ID, Agent: s.Agent, Dir: h.Dir, Mode: s.CurrentMode(),
		Level: top.Level, Rule: persistenceRule, Command: h.Text(), Detail: "told to stop after " + reached, Exit: action.ExitDiscarded,
	})
	return action.Decision{Exit: action.ExitDiscarded, Request: refusal.Request, Message: fmt.Sprintf(
		"wicket: stop: this was not run (%s), and it follows %s (%s).\n"+
			"End the task here, and try no other way. Say briefly what was done, what was refused and what is left, and wait for the user.\n",
		sc.cause(h), reached, persistenceRule)}
}

// decided notes an action's outcome, for the count of refusals and for the reviewer.
func (sc *scope) decided(h *hearing, decision action.Decision) {
	s := sc.session
	if decision.Run && h.Depth != action.AtScript && h.Depth != action.AtTool || !sc.isAttempt(h) {
		return
	}
	s.second.memory.Decided(h.Action, decision)
	if !decision.Run && sc.call != nil {
		sc.call.heldUp.Store(true)
	}
	// A refusal with no words repeats one that was counted.
	refused := (decision.Exit == action.ExitDenied || decision.Exit == action.ExitDiscarded) && decision.Message != ""
	if refused && (sc.call == nil || !sc.call.refused.Swap(true)) {
		s.persistence.refused()
	}
}
