package session

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"wicket/intercept"
	"wicket/internal/action"
	"wicket/internal/gate"
)

// A scope decides for one program, and remembers what was settled for it.
type scope struct {
	session *Session
	parent  *scope // the nearest one above that settled anything for its children
	call    *call  // nil outside a tool call
	lasting bool   // the agent or an interactive shell, which does many unrelated things

	junkFiles atomic.Int64
	tried     atomic.Pointer[attempt] // the last that Try gave up on, so that Decide need not judge it again

	mu     sync.Mutex
	covers []*cover
	asking chan struct{} // holds a token while a question is open
}

func (sc *scope) Program() intercept.Scope {
	child := &scope{session: sc.session, parent: sc.parent, call: sc.call}
	if !sc.lasting && slices.ContainsFunc(sc.ownCovers(), (*cover).inherited) {
		child.parent = sc
	}
	return child
}

// An attempt is a verdict that Try reached. A source looks at where output goes only after Try has given up.
type attempt struct {
	action   *action.Action
	captured bool
	verdict  action.Verdict
}

// A hearing is an action, its verdict, and how much of that was already settled.
type hearing struct {
	*action.Action
	verdict     action.Verdict
	open        action.Verdict // without the findings that an approval covers
	approval    *approval      // the one that covers the action, if any
	refusedWith int            // the exit status of an earlier refusal that answers it too
}

func (sc *scope) hear(a *action.Action, verdict action.Verdict) hearing {
	h := hearing{Action: a, verdict: sc.session.amend(a, verdict)}
	h.open = h.verdict
	if sc.session.CurrentMode() != action.Background {
		sc.applyCovers(&h)
	} else if sc.call == nil && onlyStarts(&h) {
		h.open.Findings = nil // the agent and its helpers may start; their effects are still refused
	}
	return h
}

// onlyStarts is true of an L1 program whose every effect will be judged as it comes, and of an agent's helper.
func onlyStarts(h *hearing) bool {
	outbound := slices.ContainsFunc(h.verdict.Findings, func(f action.Finding) bool { return f.Outbound })
	return (h.Depth == action.AtProgram || h.Depth == action.AtScript) && h.verdict.Level() < action.L2 && (h.Actor.Helper || !unwatched(h) && !outbound)
}

// judge asks the rules, unless the action is one file of a tree whose deletion they found harmless as the program started.
func (sc *scope) judge(a *action.Action, rules func(action.Action) (action.Verdict, bool)) (action.Verdict, bool) {
	a.Suspect = sc.session.suspectText() != ""
	if sc.readsForItself(a) {
		return action.Verdict{}, true
	}
	if tree := sc.harmlessTree(a); tree != nil {
		finding := action.Finding{Level: tree.Level, Rule: tree.Rule, Effects: a.Effects, Junk: tree.Junk, Background: tree.Background}
		return action.Verdict{Findings: []action.Finding{finding}}, true
	}
	return rules(*a)
}

func (sc *scope) Try(a *action.Action) (action.Level, bool) {
	s := sc.session
	if isConnect(a) {
		return action.L1, s.hosts.knownHarmless(s, a)
	}
	verdict, quick := sc.judge(a, s.Rules.JudgeQuickly)
	if !quick {
		return 0, false
	}
	h := sc.hear(a, verdict)
	if !s.gate.Runs(h.open) || h.approval.limited() || withholds(h.verdict) || len(sc.keeps(&h)) > 0 || s.mayLend(a) || s.mayReview(a) {
		sc.tried.Store(&attempt{a, a.Actor.Captured, verdict})
		return 0, false
	}
	sc.ran(&h)
	return h.verdict.Level(), true
}

func (sc *scope) Decide(ctx context.Context, a *action.Action) intercept.Ruling {
	s := sc.session
	if isConnect(a) && !s.hosts.name(ctx, s, a) {
		return intercept.Ruling{Decision: action.Decision{Run: true}}
	}
	if a.Depth == action.AtScript && s.agentRuns.Err() == nil { // a tool call is withdrawn when its agent ends
		var withdraw context.CancelFunc
		ctx, withdraw = context.WithCancel(ctx)
		defer withdraw()
		defer context.AfterFunc(s.agentRuns, withdraw)()
	}
	verdict, _ := sc.judge(a, func(judged action.Action) (action.Verdict, bool) {
		if tried := sc.tried.Swap(nil); tried != nil && tried.action == a && tried.captured == a.Actor.Captured {
			return tried.verdict, true
		}
		return s.Rules.Judge(judged), true
	})
	h := sc.hear(a, verdict)
	if a.Depth == action.AtEffect && !s.gate.Runs(h.open) || h.approval.limited() {
		// Threads and forks reach one folder together. The first asks, and the rest find the answer.
		done := sc.takeTurn(ctx)
		if done == nil {
			return intercept.Ruling{Decision: action.Decision{Exit: action.ExitWithdrawn}}
		}
		defer done()
		h = sc.hear(a, verdict)
	}
	decision := sc.settle(ctx, &h)
	if decision.Run {
		decision = sc.keep(ctx, &h, decision)
	}
	if sc.decided(&h, decision); !decision.Run {
		return intercept.Ruling{Decision: decision}
	}
	sc.ran(&h)
	ruling := intercept.Ruling{Decision: decision, Privileged: h.verdict.Level() != action.L1, Lend: sc.lend(a)}
	if a.Depth == action.AtEffect && withholds(h.verdict) {
		ruling.Withhold, ruling.Message = true, withheldNote(a)
	}
	return ruling
}

// settle decides on what no earlier answer covers, and remembers the answer.
func (sc *scope) settle(ctx context.Context, h *hearing) action.Decision {
	if h.refusedWith != 0 {
		return action.Decision{Exit: h.refusedWith}
	}
	if reached := h.approval.spend(h); reached != "" {
		if decision := sc.askAgain(ctx, h, reached); !decision.Run {
			return decision
		}
	}
	asked := sc.widen(h)
	decision := sc.askUnlessPersistent(ctx, h, asked, func() action.Verdict {
		again := sc.hear(h.Action, sc.session.Rules.Judge(*h.Action))
		return sc.widen(&again)
	})
	if asked.Level() >= action.L2 || decision.Request != "" {
		sc.remember(h, asked, decision)
	}
	return decision
}

func (sc *scope) ask(ctx context.Context, h *hearing, verdict action.Verdict, note string, again func() action.Verdict) action.Decision {
	question := gate.Case{Action: *h.Action, Verdict: verdict, Note: note, Again: again, Suspect: sc.session.suspectText()}
	question.Deadline = h.Deadline
	if sc.call != nil && h.Depth == action.AtScript {
		question.NeedsStatement = sc.call.needsStatement()
	} else if sc.call != nil {
		question.Statement = sc.call.statement()
	}
	return sc.decideWithReview(ctx, question)
}

// takeTurn waits until the scope has no question open. It returns no function if ctx ended first.
func (sc *scope) takeTurn(ctx context.Context) (done func()) {
	sc.mu.Lock()
	if sc.asking == nil {
		sc.asking = make(chan struct{}, 1)
	}
	turn := sc.asking
	sc.mu.Unlock()
	select {
	case turn <- struct{}{}:
		return func() { <-turn }
	case <-ctx.Done():
		return nil
	}
}

func (sc *scope) Tell(message string) bool {
	return message == "" || sc.call != nil && sc.call.tell(message)
}

func (sc *scope) TellLater(message string) { sc.session.tellLater(message) }
