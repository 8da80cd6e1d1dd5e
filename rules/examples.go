package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/rules/policy"
)

// CheckExamples judges the examples in the rule files in use, here and now,
// and returns how many there are. Nothing is run.
func (e *Engine) CheckExamples() (int, error) {
	return e.policy.Load().CheckExamples(e.matches)
}

// Matches reports whether a `match` pattern, in a rule of its own, would match a command of the script.
func (e *Engine) Matches(pattern, script string) (bool, error) {
	p, r, err := e.policy.Load().WithPattern(pattern)
	return err == nil && e.matches(p, r, script), err
}

func (e *Engine) matches(p *policy.Policy, r *policy.Rule, example string) bool {
	a := action.Action{Depth: action.AtScript, Script: example, Shallow: true}
	if r.Tool != nil {
		a.Depth = action.AtTool
		a.Tool, a.Input, _ = strings.Cut(example, " ")
	}
	// An example of a rule for some circumstance is judged in that circumstance.
	needs := func(name string) bool { return slices.Contains(r.WhenText, name) }
	a.Suspect, a.Actor.Agent, a.Actor.Helper = needs("suspect"), needs("agent"), needs("helper")
	a.PersonsPanes = needs("persons-panes")
	j := e.begin(p, &a, false)
	j.everyDeleteAsks = j.everyDeleteAsks || needs("every-delete-asks")
	j.matched = map[string]bool{}
	j.verdict()
	return j.matched[r.ID]
}
