package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"wicket/internal/action"
)

// CheckExamples judges the examples in the rule files in use, here and now,
// and returns how many there are. Nothing is run.
func (e *Engine) CheckExamples() (int, error) {
	return e.checkLayers(e.policy.Load(), func(*rule) bool { return true })
}

// Matches reports whether a `match` pattern, in a rule of its own, would match a command of the script.
func (e *Engine) Matches(pattern, script string) (bool, error) {
	r := &rule{ID: "trial", Match: phrases{pattern}, Level: "L1", Reason: "A trial."}
	if err := r.compile(); err != nil {
		return false, err
	}
	layers := append(slices.Clone(e.policy.Load().layers), &file{Rules: []*rule{r}, trusted: true})
	return e.matches(newPolicy(layers), r, script), nil
}

// checkPatterns judges the examples whose result cannot depend on the machine's state.
func (e *Engine) checkPatterns(p *policy) error {
	_, err := e.checkLayers(p, func(r *rule) bool { return r.Effect == nil && len(r.When)+len(r.Unless) == 0 })
	return err
}

func (e *Engine) checkLayers(p *policy, wanted func(*rule) bool) (int, error) {
	var faults []error
	count := 0
	for i, layer := range p.layers {
		trusted := *layer // an example shows what its file means, trusted or not
		trusted.trusted = true
		var upToHere *policy
		for index, r := range layer.Rules {
			examples := len(r.Examples.Matches) + len(r.Examples.Passes)
			if examples == 0 || !wanted(r) {
				continue
			}
			if upToHere == nil {
				upToHere = newPolicy(append(slices.Clone(p.layers[:i]), &trusted))
			}
			count += examples
			if err := e.checkRule(upToHere, r); err != nil && len(faults) < 20 {
				faults = append(faults, layer.errorAt(layer.tableLine("rule", index), err))
			}
		}
	}
	return count, errors.Join(faults...)
}

func (e *Engine) checkRule(p *policy, r *rule) error {
	var faults []error
	for _, example := range r.Examples.Matches {
		if !e.matches(p, r, example) {
			faults = append(faults, fmt.Errorf("the example %q should match, but does not; fix the rule or the example", example))
		}
	}
	for _, example := range r.Examples.Passes {
		if e.matches(p, r, example) {
			faults = append(faults, fmt.Errorf("the example %q should pass, but matches; fix the rule or the example", example))
		}
	}
	return errors.Join(faults...)
}

func (e *Engine) matches(p *policy, r *rule, example string) bool {
	a := action.Action{Depth: action.AtScript, Script: example, Shallow: true}
	if r.Tool != nil {
		a.Depth = action.AtTool
		a.Tool, a.Input, _ = strings.Cut(example, " ")
	}
	// An example of a rule for some circumstance is judged in that circumstance.
	needs := func(name string) bool { return slices.Contains(r.When, name) }
	a.Suspect, a.Actor.Agent, a.Actor.Helper = needs("suspect"), needs("agent"), needs("helper")
	j := e.begin(p, &a, false)
	j.everyDeleteAsks = j.everyDeleteAsks || needs("every-delete-asks")
	j.matched = map[string]bool{}
	j.verdict()
	return j.matched[r.ID]
}
