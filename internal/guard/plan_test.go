package guard

import (
	"testing"

	"wicket/internal/action"
)

func TestTheZeroPlanRefuses(t *testing.T) {
	if (Plan{}).Step != Refuse || plan(deleting(action.L1), State{}).Step != Refuse {
		t.Error("what was never decided should not run")
	}
}

func TestPlan(t *testing.T) {
	with := func(edit func(*action.Finding)) action.Verdict {
		verdict := deleting(action.L2)
		edit(&verdict.Findings[0])
		return verdict
	}
	everything := []action.Reach{{Level: action.L3, Extent: action.Anywhere}}
	yes, no := &permit{Permit: action.Permit{Reach: everything, Allow: true}}, &permit{Permit: action.Permit{Reach: everything}}
	notes := &permit{Permit: action.Permit{Reach: deleting(action.L2).Claims(), Allow: true}}
	undoable, blocked := with(func(f *action.Finding) { f.Undoable = true }), with(func(f *action.Finding) { f.Level, f.Block = action.L3, true })
	both := action.Verdict{Findings: append(deleting(action.L2).Findings, with(func(f *action.Finding) { f.Rule = "files.ci" }).Findings...)}
	for name, c := range map[string]struct {
		verdict action.Verdict
		state   State
		want    Step
	}{
		"nothing found":             {action.Verdict{}, State{Mode: action.Background}, Run},
		"reversible":                {deleting(action.L1), State{Mode: action.Unattended}, Run},
		"reversible, in background": {deleting(action.L1), State{Mode: action.Background}, Refuse},
		"only starting":             {deleting(action.L1), State{Mode: action.Background, Starting: true}, Run},
		"a loss":                    {deleting(action.L2), State{Mode: action.Interactive}, Ask},
		"a loss, with no statement": {deleting(action.L2), State{Mode: action.Interactive, Unstated: true}, SendBack},
		"a secret, unattended":      {deleting(action.L3), State{Mode: action.Unattended}, Refuse},
		"relaxed":                   {undoable, State{Mode: action.Relaxed, Unstated: true}, Release},
		"relaxed, with no way back": {deleting(action.L2), State{Mode: action.Relaxed}, Ask},
		"relaxed, but suspect":      {undoable, State{Mode: action.Relaxed, Cautious: true}, Ask},
		"approved":                  {deleting(action.L2), State{Mode: action.Unattended, Permits: []*permit{notes}}, Run},
		"approved in part":          {both, State{Mode: action.Unattended, Permits: []*permit{notes}}, Ask},
		"approved, in background":   {deleting(action.L2), State{Mode: action.Background, Permits: []*permit{notes}}, Refuse},
		"approved, but blocked":     {blocked, State{Mode: action.Interactive, Permits: []*permit{yes}}, Refuse},
		"refused before":            {deleting(action.L2), State{Mode: action.Relaxed, Permits: []*permit{no, yes}}, Repeat},
		"harmless after a refusal":  {deleting(action.L1), State{Mode: action.Interactive, Permits: []*permit{no}}, Run},
	} {
		if got := plan(c.verdict, c.state); got.Step != c.want {
			t.Errorf("%s: step %d, want %d", name, got.Step, c.want)
		}
	}
	if open := plan(both, State{Mode: action.Interactive, Permits: []*permit{notes}}).Open; len(open.Findings) != 1 || open.Top().Rule != "files.ci" {
		t.Errorf("the question should be only about what is left: %+v", open)
	}
}
