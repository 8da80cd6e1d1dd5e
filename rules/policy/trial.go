package policy

import (
	"errors"
	"fmt"
	"slices"

	"wicket/rules/argv"
)

// A trial reports whether a rule of a policy matches an example.
type trial func(p *Policy, r *Rule, example string) bool

// WithPattern returns the policy with one more rule, which matches a pattern.
func (p *Policy) WithPattern(pattern string) (*Policy, *Rule, error) {
	r := &Rule{ID: "trial", MatchText: argv.Phrases{pattern}, LevelText: "L1", Reason: "A trial."}
	if err := r.compile(); err != nil {
		return nil, nil, err
	}
	return newPolicy(append(slices.Clone(p.layers), &file{Rules: []*Rule{r}, origin: CommandLine, trusted: true})), r, nil
}

// CheckExamples tries the examples of the layers' wanted rules, and returns how many there are.
func (p *Policy) CheckExamples(wanted func(*Rule) bool, matches trial) (int, error) {
	var faults []error
	count := 0
	for i, layer := range p.layers {
		trusted := *layer // an example shows what its file means, trusted or not
		trusted.trusted = true
		var upToHere *Policy
		for index, r := range layer.Rules {
			examples := len(r.Examples.Matches) + len(r.Examples.Passes)
			if examples == 0 || !wanted(r) {
				continue
			}
			if upToHere == nil {
				upToHere = newPolicy(append(slices.Clone(p.layers[:i]), &trusted))
			}
			count += examples
			if err := upToHere.CheckRule(r, matches); err != nil && len(faults) < 20 {
				faults = append(faults, layer.errorAt(layer.tableLine("rule", index), err))
			}
		}
	}
	return count, errors.Join(faults...)
}

// CheckRule tries one rule's examples.
func (p *Policy) CheckRule(r *Rule, matches trial) error {
	var faults []error
	for _, example := range r.Examples.Matches {
		if !matches(p, r, example) {
			faults = append(faults, fmt.Errorf("the example %q should match, but does not; fix the rule or the example", example))
		}
	}
	for _, example := range r.Examples.Passes {
		if matches(p, r, example) {
			faults = append(faults, fmt.Errorf("the example %q should pass, but matches; fix the rule or the example", example))
		}
	}
	return errors.Join(faults...)
}
