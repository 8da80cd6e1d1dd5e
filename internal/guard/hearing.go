package guard

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/statement"
)

// queuedExpiry is how long a request that no card shows waits for an answer.
const queuedExpiry = 7 * 24 * time.Hour

var errNoStatement = errors.New("no statement")

// A hearing is one question on its way to an answer.
type hearing struct {
	question
	asker    *asker
	state    State
	settings askerSettings

	command        string // unmasked, without its statement
	statementFault error
	judged         action.Permit // the reach of the rules' own verdict
	opinion        *opinion
	missed         string // why an earlier approval does not count
}

func (g *asker) hear(q question) *hearing {
	h := &hearing{question: q, asker: g, settings: g.Settings(), command: q.Action.Text(), judged: action.Permit{Reach: q.Verdict.Claims()}}
	if q.Action.Depth == action.AtScript {
		var stated *action.Statement
		h.command, stated, h.statementFault = statement.Split(q.Action.Script)
		h.Statement = cmp.Or(stated, q.Statement)
		if h.Statement == nil && h.statementFault == nil && q.NeedsStatement {
			h.statementFault = errNoStatement
		}
	}
	h.state = State{Mode: g.Mode(), Cautious: q.Suspect != "" || q.Action.Suspect || q.Note != "", Unstated: h.statementFault != nil}
	return h
}

func (h *hearing) use() ledger.Use {
	a, command := h.Action, h.command
	if top := h.Verdict.Top(); a.Depth == action.AtEffect && top.Effects != nil {
		a.Effects = top.Effects // as they were asked about
		command = a.Text()
	}
	return ledger.Use{Session: h.asker.Session, Mode: h.state.Mode, Command: []string{string(a.Depth), a.Dir, a.Program, command}}
}

func (h *hearing) forLedger() ledger.Question {
	q := ledger.Question{Use: h.use(), Project: h.asker.Project, Window: h.settings.Window, Request: action.Request{
		Session: h.asker.Session, Agent: h.asker.Agent, Depth: h.Action.Depth, Command: h.command, Dir: h.Action.Dir,
		Verdict: h.Verdict, Statement: h.Statement, Suspect: h.Suspect, Note: cmp.Or(h.Note, h.missed),
	}}
	if h.opinion != nil {
		q.Request.Opinion = h.opinion.Text
	}
	if !h.showsCard() {
		q.Expiry = queuedExpiry
	}
	return q
}

func (h *hearing) showsCard() bool { return h.asker.Ask != nil && h.state.Mode != action.Unattended }

// recheck repeats, after a wait, what was checked before it. It returns a
// refusal if the mode, the rules or a target is no longer as it was.
func (h *hearing) recheck(id string) (refusal action.Decision, refused bool) {
	now := h.Verdict
	if h.Again != nil {
		now = h.Again()
	}
	h.state.Mode = h.asker.Mode()
	if cause := cmp.Or(plan(now, h.state).Cause, plan(h.Verdict, h.state).Cause); cause != nil {
		return h.forbid(id, cause), true
	}
	if h.Again != nil && !h.judged.Binds(now.Claims()) {
		return h.drifted(id, difference(h.Verdict, now)), true
	}
	return refusal, false
}

// difference says, of two verdicts whose claims differ, what changed.
func difference(before, after action.Verdict) string {
	type name struct {
		kind action.TargetKind
		name string
	}
	targets := map[name]action.Target{}
	for _, finding := range after.Findings {
		for _, t := range finding.Targets {
			targets[name{t.Kind, t.Name}] = t
		}
	}
	for _, finding := range before.Asking() {
		for _, was := range finding.Targets {
			switch now, ok := targets[name{was.Kind, was.Name}]; {
			case !ok:
				return fmt.Sprintf("its target is no longer %s", was.Name)
			case now.Identity != was.Identity:
				return fmt.Sprintf("%s now leads to %s, not %s", was.Name, now.Identity, was.Identity)
			case now != was:
				return was.Name + " has changed"
			}
		}
	}
	return "its targets or the rules have changed"
}

// whyMissed tells the person and the agent why an approval of the same command does not count.
func (h *hearing) whyMissed(r *ledger.Record) string {
	switch r.Status(time.Now()) {
	case "used":
		return r.ID + " approved this command once, and was used."
	case "revoked":
		return r.ID + " approved this command, and was revoked."
	case "lapsed":
		return r.ID + " approved this command, but its window has passed."
	}
	return r.ID + " approved this command, but " + difference(r.Verdict, ledger.Masked(h.asker.Ledger, h.Verdict)) + "."
}

// release lets the action run without a person, once that is on disk.
func (h *hearing) release(by ledger.Operator, reason string) action.Decision {
	r, err := h.asker.Ledger.Release(h.forLedger(), by, reason)
	if err != nil {
		return h.unrecorded(err)
	}
	return h.outcome(r)
}

// outcome is the decision that a record stands for. An approval must be spent first.
func (h *hearing) outcome(r *ledger.Record) action.Decision {
	if !r.Approved() {
		return h.refusal(r.Exit(), r.ID, h.outcomeText(r))
	}
	decision := action.Decision{Run: true, Request: r.ID}
	// The limits are those that the person saw, whatever a retry states.
	if stated := cmp.Or(r.Statement, h.Statement); stated != nil {
		decision.Limits = stated.Limits
	}
	return decision
}
