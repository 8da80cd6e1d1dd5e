package guard

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"wicket/intercept"
	"wicket/internal/action"
	"wicket/internal/session"
	"wicket/rules"
	"wicket/rules/argv"
)

// A scope decides for one program, and holds the permits that were given there.
type scope struct {
	guard   *Guard
	parent  *scope    // the nearest one above that has permits for its children
	call    *toolCall // nil outside a tool call
	holder  *holder   // nil if it lasts
	lasting bool      // the agent or an interactive shell, which does many unrelated things

	migration atomic.Uint32          // an action.Migration, which children inherit
	tried     atomic.Pointer[judged] // the last that Try gave up on, so that Decide need not judge it again

	mu      sync.Mutex
	permits []*permit
	asking  chan struct{} // holds a token while a question is open
}

func (sc *scope) child() *scope {
	child := &scope{guard: sc.guard, parent: sc.parent, call: sc.call, holder: &holder{parent: sc.holder}}
	child.migration.Store(sc.migration.Load())
	if !sc.lasting && (len(sc.ownPermits()) > 0 || sc.call != nil && sc == &sc.call.scope) {
		child.parent = sc
	}
	return child
}

func (sc *scope) Program() intercept.Scope { return sc.child() }

// A judged is an action with its verdict, and the plan for it.
type judged struct {
	*action.Action
	captured bool // as the verdict saw it: a source looks at where output goes only after Try has given up
	verdict  action.Verdict
	plan     Plan
	approval *approval // the one that the action runs under, if any
}

// prepare adds to an action what the session knows of it.
func (sc *scope) prepare(a *action.Action) {
	a.Suspect, a.Migration = sc.guard.session.Suspect() != "", action.Migration(sc.migration.Load())
	a.Routine = a.Routine || sc.call == nil && (sc.guard.tools.readsForItself(a) || sc.guard.startup.loads(a, sc.guard.session.AgentLoads) && sc.guard.tools.atWork() == nil)
	sc.addHeld(a)
}

func (sc *scope) planFor(a *action.Action, verdict action.Verdict) judged {
	sc.guard.session.Secrets.Typed(verdict.Passwords)
	state := State{Mode: sc.guard.session.CurrentMode(), Permits: sc.permitsFor(a), Cautious: a.Suspect}
	state.Starting = sc.call == nil && onlyStarts(a, verdict)
	j := judged{Action: a, captured: a.Actor.Captured, verdict: verdict, plan: plan(verdict, state)}
	if j.plan.By != nil {
		j.approval = j.plan.By.approval
	}
	// Stop conditions take in every file under the approved paths, also those that would not have asked.
	for _, p := range state.Permits {
		if j.approval == nil && p.approval != nil && a.Depth == action.AtEffect && p.Names(a.Effects[len(a.Effects)-1]) {
			j.approval = p.approval
		}
	}
	return j
}

// onlyStarts is true of a program whose every effect will be judged as it comes, and of an agent's helper.
func onlyStarts(a *action.Action, verdict action.Verdict) bool {
	outbound := slices.ContainsFunc(verdict.Findings, func(f action.Finding) bool { return f.Outbound })
	return (a.Depth == action.AtProgram || a.Depth == action.AtScript) && (a.Actor.Helper || !unwatched(a, verdict) && !outbound)
}

// unwatched reports whether no deeper level will see an action's effects one by one.
func unwatched(a *action.Action, verdict action.Verdict) bool {
	return a.Shallow || a.Depth == action.AtProgram && slices.ContainsFunc(verdict.Findings, func(f action.Finding) bool { return f.Unwatched || f.Elevates })
}

// Try is the fast path: the plan is to run, with nothing else to do.
func (sc *scope) Try(a *action.Action) (runs bool) {
	defer func() {
		if recover() != nil {
			runs = false // Decide will say why
		}
	}()
	sc.prepare(a)
	verdict, quick := sc.guard.session.Rules.JudgeQuickly(*a)
	if !quick || a.Gains != action.NoPrivileges {
		return false
	}
	j := sc.planFor(a, verdict)
	if j.plan.Step != Run || j.approval.limited() || withholds(verdict) || takesMore(&j) || sc.guard.mayLend(a) || sc.reviewerFor(&j) != nil || !sc.recordQuickly(&j) {
		sc.tried.Store(&judged{Action: a, captured: j.captured, verdict: verdict})
		return false
	}
	sc.released(&j)
	return true
}

// Decide is the slow path, which carries the plan out.
func (sc *scope) Decide(ctx context.Context, a *action.Action) (ruling intercept.Ruling) {
	defer func() {
		if failure := recover(); failure != nil {
			ruling = intercept.Ruling{Decision: action.Decision{Exit: action.ExitDenied, Message: "wicket: refused: " + rules.Failure(failure).Reason + "\n"}}
		}
	}()
	ruling, took := sc.decide(ctx, a)
	if took {
		if refusal, refused := sc.guard.judgeOpenConnections(ctx); refused {
			return refusal
		}
	}
	return ruling
}

// decide also reports whether the action runs, and gives its process a secret.
func (sc *scope) decide(ctx context.Context, a *action.Action) (ruling intercept.Ruling, took bool) {
	s := sc.guard.session
	if a.Depth == action.AtScript && s.AgentRuns.Err() == nil { // a tool call is withdrawn when its agent ends
		var withdraw context.CancelFunc
		ctx, withdraw = context.WithCancel(ctx)
		defer withdraw()
		defer context.AfterFunc(s.AgentRuns, withdraw)()
	}
	j := sc.planFor(a, sc.judge(a))
	if a.Depth == action.AtEffect && j.plan.Step != Run || j.approval.limited() {
		// Threads and forks reach one folder together. The first asks, and the rest find the answer.
		done := sc.takeTurn(ctx)
		if done == nil {
			return intercept.Ruling{Decision: action.Decision{Exit: action.ExitWithdrawn}}, false
		}
		defer done()
		j = sc.planFor(a, j.verdict)
	}
	decision := sc.carryOut(ctx, &j)
	if decision.Run {
		decision = sc.record(ctx, &j, decision)
	}
	sc.count(&j, decision)
	if !decision.Run {
		return intercept.Ruling{Decision: decision}, false
	}
	sc.released(&j)
	ruling = intercept.Ruling{Decision: decision, Lend: sc.lend(a)}
	if a.Gains != action.NoPrivileges {
		sc.settlePrivileges(&j, &ruling)
	}
	if a.Depth == action.AtEffect && withholds(j.verdict) {
		ruling.Withhold = true
		ruling.Instead, ruling.Message = sc.guard.withhold(a)
	}
	return ruling, takesMore(&j)
}

func (sc *scope) judge(a *action.Action) action.Verdict {
	sc.prepare(a)
	if tried := sc.tried.Swap(nil); tried != nil && tried.Action == a && tried.captured == a.Actor.Captured {
		return tried.verdict
	}
	return sc.guard.session.Rules.Judge(*a)
}

// carryOut decides on what no permit answers, and remembers the answer.
func (sc *scope) carryOut(ctx context.Context, j *judged) action.Decision {
	if j.plan.Step == Repeat {
		return action.Decision{Exit: j.plan.By.exit}
	}
	if reached := j.approval.spend(j); reached != "" {
		if decision := sc.askAtLimit(ctx, j, reached); !decision.Run {
			return decision
		}
	}
	review := sc.reviewerFor(j)
	if j.plan.Step == Run && review == nil {
		return action.Decision{Run: true}
	}
	q := sc.question(j, sc.widen(j))
	q.Review = review
	q.Again = func() action.Verdict {
		again := sc.planFor(j.Action, sc.guard.session.Rules.Judge(*j.Action))
		return sc.widen(&again)
	}
	decision := sc.askUnlessPersistent(ctx, j, q)
	if q.Verdict.Level() >= action.L2 || decision.Request != "" {
		sc.remember(j, q.Verdict, decision)
	}
	return decision
}

// question prepares a verdict on an action for the asker.
func (sc *scope) question(j *judged, verdict action.Verdict) question {
	q := question{Action: *j.Action, Verdict: sc.guard.withOrigins(verdict), Suspect: sc.guard.session.Suspect(), Detail: sc.detail(j)}
	if sc.call != nil && j.Depth == action.AtScript {
		q.NeedsStatement = sc.call.needsStatement()
	} else if sc.call != nil {
		q.Statement = sc.call.statement()
	}
	return q
}

// released is the one place where an action that runs leaves its trace.
func (sc *scope) released(j *judged) {
	s := sc.guard.session
	s.Rules.Remember(j.verdict.Notes)
	sc.permitWork(j)
	sc.followSecrets(j)
	if sc.call != nil && sc.readsFromOutside(j) {
		sc.call.fromOutside.Store(true)
	}
	for _, f := range j.verdict.Findings {
		if f.Migration != 0 && j.Depth == action.AtProgram && !argv.IsShell(j.Program) {
			sc.migration.Or(uint32(f.Migration))
		}
	}
	if sc.call != nil || !j.Actor.Helper && j.verdict.Consequential() {
		sc.row(j).Add(j.Action, j.verdict)
	}
	if sc.call != nil && j.approval != nil && slices.ContainsFunc(j.verdict.Asking(), func(f action.Finding) bool { return f.Reveals }) {
		sc.call.revealed.Store(true)
	}
}

// row returns the log's row that an action belongs to.
func (sc *scope) row(j *judged) *session.Row {
	var row *session.Row
	if sc.call != nil {
		row = sc.call.row
	} else if tools := sc.guard.tools.atWork(); len(tools) > 0 {
		row = tools[len(tools)-1].row
	} else {
		row = sc.guard.session.RowBetweenCalls()
	}
	row.Name(j.Action)
	return row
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

func (sc *scope) TellLater(message string) { sc.guard.session.TellLater(message) }

func withholds(verdict action.Verdict) bool {
	return slices.ContainsFunc(verdict.Findings, func(f action.Finding) bool { return f.Withhold })
}
