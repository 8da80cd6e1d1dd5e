package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/statement"
)

// queuedExpiry is how long a request that no card shows waits for an answer.
const queuedExpiry = 7 * 24 * time.Hour

var errNoStatement = errors.New("no statement")

// A hearing is one case on its way through the gate.
type hearing struct {
	Case
	gate     *Gate
	mode     action.Mode
	settings Settings

	command        string // unmasked, without its statement
	statementFault error
	judged         []string // the scope of the rules' own verdict
	opinion        *Opinion
	missed         string // why an earlier approval does not count
}

func (g *Gate) hear(c Case) *hearing {
	h := &hearing{Case: c, gate: g, mode: g.Mode(), settings: g.settings(), command: c.Action.Text(), judged: scope(c.Verdict)}
	if c.Action.Depth == action.AtScript {
		var stated *action.Statement
		h.command, stated, h.statementFault = statement.Split(c.Action.Script)
		if h.Statement = cmp.Or(stated, c.Statement); h.Statement == nil && h.statementFault == nil && c.NeedsStatement {
			h.statementFault = errNoStatement
		}
	}
	return h
}

// scope lists all that an approval allows besides the command: each rule that
// asks, with its effects and resolved targets. Order and wording do not count.
func scope(verdict action.Verdict) []string {
	var lines []string
	for _, f := range verdict.Asking() {
		rule := fmt.Sprintf("%q %s %t %t", f.Rule, f.Level, f.Reveals, f.Elevates)
		lines = append(lines, rule)
		for _, e := range f.Effects {
			lines = append(lines, fmt.Sprintf("%s effect %s %q %q %v %t", rule, e.Op, e.Target, e.To, e.Mode, e.Recursive))
		}
		for _, t := range f.Targets {
			lines = append(lines, fmt.Sprintf("%s target %s %q %q %q %d %d", rule, t.Kind, t.Name, t.Identity, t.State, t.Files, t.Bytes))
		}
	}
	slices.Sort(lines)
	return lines
}

func (h *hearing) use() ledger.Use {
	a := &h.Action
	return ledger.Use{
		Session: h.gate.Session, Mode: h.mode, Scope: h.judged,
		Command: []string{string(a.Depth), a.Dir, a.Program, h.command},
	}
}

func (h *hearing) question() ledger.Question {
	q := ledger.Question{Use: h.use(), Project: h.gate.Project, Window: h.settings.Window, Request: action.Request{
		Session: h.gate.Session, Agent: h.gate.Agent, Depth: h.Action.Depth, Command: h.command, Dir: h.Action.Dir,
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

func (h *hearing) showsCard() bool { return h.gate.Ask != nil && h.mode != action.Unattended }

// recheck repeats, after a wait, what was checked before it. It returns a
// refusal if the mode, the rules or a target is no longer as it was.
func (h *hearing) recheck(id string) (refusal action.Decision, refused bool) {
	var now action.Verdict
	if h.Again != nil {
		now = h.Again()
	} else {
		now = h.gate.Judge(h.Action)
	}
	h.mode = h.gate.Mode()
	if finding := cmp.Or(forbidden(now, h.mode), forbidden(h.Verdict, h.mode)); finding != nil {
		return h.forbid(finding), true
	}
	if !slices.Equal(scope(now), h.judged) {
		return h.drifted(id, difference(h.Verdict, now)), true
	}
	return refusal, false
}

// difference says, of two verdicts whose scopes differ, what changed.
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
	return r.ID + " approved this command, but " + difference(r.Verdict, ledger.Masked(h.gate.Ledger, h.Verdict)) + "."
}

// release lets the action run without a person, once that is on disk.
func (h *hearing) release(by ledger.Operator, reason string) action.Decision {
	r, err := h.gate.Ledger.Release(h.question(), by, reason)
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
