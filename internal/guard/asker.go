package guard

import (
	"context"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

// askerSettings are read for each decision, so they may change during a session.
type askerSettings struct {
	Window       time.Duration // how long an answer is good for
	PendingAfter time.Duration // how long the agent waits on a card
	Wait         time.Duration // how long it waits on a queued request
	Notify       []string      // a command to run for each new request
}

type askerConfig struct {
	Ledger                  *ledger.Ledger
	Session, Agent, Project string

	Mode     func() action.Mode
	Settings func() askerSettings
	// Ask shows a card. Its ctx is cancelled when the request is answered elsewhere.
	Ask func(context.Context, action.Request) (action.Answer, error)
	// Tell passes a line to the person.
	Tell func(string)
}

// An asker carries out the plans that need the ledger or a person.
type asker struct {
	askerConfig
	open     context.Context // ends with close
	takeDown context.CancelFunc
	cards    sync.WaitGroup

	mu      sync.Mutex
	showing map[string]*showing
	summary summary
	late    lateAnswers
}

// A question is a verdict that no permit of the session answers.
type question struct {
	Action  action.Action // a script still holds its statement
	Verdict action.Verdict

	NeedsStatement bool              // send a script back if it has none
	Statement      *action.Statement // of the enclosing tool call, for an action found while it runs
	Suspect        string            // the marked output that it follows
	Note           string            // why it is paused, so that only a person may release it

	Detail func(*action.Request) // if set, completes a request that a person is to see
	Review secondStage           // if the reviewer is to see it
	// Again, if set, repeats the judgement at release. Any difference from Verdict refuses.
	Again func() action.Verdict
}

func newAsker(config askerConfig) *asker {
	g := &asker{askerConfig: config, showing: map[string]*showing{}, summary: summary{unstated: map[string]bool{}}}
	g.open, g.takeDown = context.WithCancel(context.Background())
	return g
}

// close takes down the cards that are still up. Their requests stay pending.
func (g *asker) close() {
	g.mu.Lock()
	g.takeDown()
	g.mu.Unlock()
	g.cards.Wait()
}

// inBackground starts work that close waits for, unless that has been called.
func (g *asker) inBackground(work func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open.Err() == nil {
		g.cards.Go(work)
	}
}

// decide says whether an action runs. If ctx ends while it waits, the request is withdrawn.
func (g *asker) decide(ctx context.Context, q question) action.Decision {
	h := g.hear(q)
	decision := g.count(h, h.decide(ctx))
	g.expect(decision)
	return decision
}

func (h *hearing) decide(ctx context.Context) action.Decision {
	p := plan(h.Verdict, h.state)
	if p.Step == Run && h.raised(ctx) {
		p = plan(h.Verdict, h.state)
	}
	switch p.Step {
	case Run:
		return action.Decision{Run: true}
	case Release:
		return h.release(ledger.Operator{By: "relaxed mode", Via: ledger.ViaMode}, "it can be undone")
	case SendBack:
		return h.sendBack()
	case Ask:
		return h.findAnswer(ctx)
	}
	return h.forbid("", p.Cause)
}

// findAnswer takes an answer or a grant that the ledger holds, else the reviewer's word, else asks.
func (h *hearing) findAnswer(ctx context.Context) action.Decision {
	standing, err := h.asker.Ledger.Resume(h.forLedger(), h.state.routine(h.Verdict))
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
