// Package gate turns a verdict into a decision: it weighs the mode, the agent's
// statement and what the ledger holds, and asks a person when nothing else settles it.
package gate

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

// ErrNoTerminal is what Config.Ask returns when there is nowhere to show a card.
var ErrNoTerminal = errors.New("there is no terminal")

// Settings are read for each decision, so they may change during a session.
type Settings struct {
	Window       time.Duration // how long an answer is good for; an hour if zero
	PendingAfter time.Duration // how long the agent waits on a card; 15 minutes if zero
	Wait         time.Duration // how long it waits on a queued request
	Notify       []string      // a command to run for each new request
	LogDays      int           // how long the ledger keeps things; zero leaves it alone
}

// Config is what a gate needs from its session.
type Config struct {
	Ledger                  *ledger.Ledger
	Session, Agent, Project string

	Mode     func() action.Mode
	Settings func() Settings
	// Judge resolves an action's targets again at release. See Case.Again.
	Judge func(action.Action) action.Verdict
	// Ask shows a card. Its ctx is cancelled when the request is answered elsewhere.
	Ask func(context.Context, action.Request) (action.Answer, error)
	// Mask hides secrets. New hands it to the ledger, for everything stored there.
	Mask func(string) string
	// Review, if set, is the second stage.
	Review Reviewer
	// Tell, if set, passes a line to the person.
	Tell func(string)
}

// A Case is an action that has been judged.
type Case struct {
	Action  action.Action // a script still holds its statement
	Verdict action.Verdict

	NeedsStatement bool              // send a script back if it has none
	Statement      *action.Statement // of the enclosing tool call, for an action found while it runs
	Suspect        string            // the marked output that it follows
	Note           string            // a stop condition was reached, so only a person may release it
	Deadline       time.Time         // say "pending" by then at the latest

	// Again repeats the judgement at release, and any difference from Verdict
	// refuses. Set it if Verdict is not simply what Config.Judge returned.
	Again func() action.Verdict
}

// A Gate decides for one session. It is safe for concurrent use.
type Gate struct {
	Config

	open  context.Context // ends with Close
	close context.CancelFunc
	cards sync.WaitGroup

	mu      sync.Mutex
	showing map[string]*showing
	summary Summary
}

// New returns a gate. It does no I/O.
func New(config Config) *Gate {
	g := &Gate{Config: config, showing: map[string]*showing{}, summary: Summary{unstated: map[string]bool{}}}
	g.open, g.close = context.WithCancel(context.Background())
	g.Ledger.MaskWith(config.Mask)
	g.settings()
	return g
}

// Close takes down the cards that are still up. Their requests stay pending.
func (g *Gate) Close() {
	g.mu.Lock()
	g.close()
	g.mu.Unlock()
	g.cards.Wait()
}

func (g *Gate) settings() (s Settings) {
	if g.Settings != nil {
		s = g.Settings()
	}
	s.Window, s.PendingAfter = cmp.Or(s.Window, time.Hour), cmp.Or(s.PendingAfter, 15*time.Minute)
	g.Ledger.Retain(s.LogDays)
	return s
}

// Runs reports, with no I/O, whether Decide would let an action straight through.
func (g *Gate) Runs(verdict action.Verdict) bool { return runs(verdict, g.Mode()) }

func runs(verdict action.Verdict, mode action.Mode) bool {
	return verdict.Level() <= action.L1 && forbidden(verdict, mode) == nil
}

// Decide says whether an action runs. If ctx ends while it waits, the request is withdrawn.
func (g *Gate) Decide(ctx context.Context, c Case) action.Decision {
	if g.Runs(c.Verdict) && !g.reviewable(&c) {
		return action.Decision{Run: true}
	}
	h := g.hear(c)
	return g.count(h, h.decide(ctx))
}

// decide is the whole policy. The order is always: block rules, mode,
// statement, approval or grant, ask.
func (h *hearing) decide(ctx context.Context) action.Decision {
	if runs(h.Verdict, h.mode) && !h.raised(ctx) {
		return action.Decision{Run: true}
	}
	if finding := forbidden(h.Verdict, h.mode); finding != nil {
		return h.forbid(finding)
	}
	if h.mode == action.Relaxed && h.routine() && h.Verdict.Undoable() {
		return h.release(ledger.Operator{By: "relaxed mode", Via: ledger.ViaMode}, "it can be undone")
	}
	if h.statementFault != nil {
		return h.sendBack()
	}
	standing, err := h.gate.Ledger.Resume(h.question(), h.routine())
	switch {
	case err != nil:
		return h.unrecorded(err)
	case standing.Answered != nil:
		return h.outcome(standing.Answered)
	case standing.Waiting == nil && h.reviewerApproves(ctx):
		return h.releaseForReviewer()
	}
	return h.ask(ctx, standing.Missed)
}

// forbidden returns a finding that no answer can release in this mode.
func forbidden(verdict action.Verdict, mode action.Mode) *action.Finding {
	var worst *action.Finding
	for i := range verdict.Findings {
		finding := &verdict.Findings[i]
		if finding.Block {
			return finding
		}
		if !admits(mode, finding) && (worst == nil || finding.Level > worst.Level) {
			worst = finding
		}
	}
	return worst
}

func admits(mode action.Mode, finding *action.Finding) bool {
	switch mode {
	case action.Interactive, action.Relaxed:
		return true
	case action.Unattended:
		return finding.Level <= action.L2
	}
	// Background, and so any mode that is not known.
	return finding.Level == action.L0 || finding.Level == action.L1 && finding.Background
}

// routine reports whether anything short of a person's answer may release the action.
func (h *hearing) routine() bool {
	return h.Verdict.Level() == action.L2 && h.Suspect == "" && !h.Action.Suspect && h.Note == ""
}
