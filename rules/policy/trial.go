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

// CheckExamples tries the examples of the layers' rules, and returns how many there are.
func (p *Policy) CheckExamples(matches trial) (int, error) {
	return p.checkExamples(func(*Rule) bool { return true }, matches)
}

// CheckPatterns tries the examples whose result cannot depend on the machine's state.
func (p *Policy) CheckPatterns(matches trial) error {
	_, err := p.checkExamples((*Rule).isStateless, matches)
	return err
}

func (r *Rule) isStateless() bool { return r.Effect == nil && len(r.WhenText)+len(r.UnlessText) == 0 }

func (p *Policy) checkExamples(wanted func(*Rule) bool, matches trial) (total int, faults error) {
	for i, layer := range p.layers {
		if p.lenient && layer.origin != CommandLine {
			continue
		}
		count, err := layer.checkExamples(p.layers[:i], wanted, matches)
		total, faults = total+count, errors.Join(faults, err)
	}
	return total, faults
}

func (f *file) checkExamples(below []*file, wanted func(*Rule) bool, matches trial) (count int, err error) {
	trusted := *f // an example shows what its file means, trusted or not
	trusted.trusted = true
	var upToHere *Policy
	var faults []error
	for index, r := range f.Rules {
		examples := len(r.Examples.Matches) + len(r.Examples.Passes)
		if examples == 0 || !wanted(r) {
			continue
		}
		if upToHere == nil {
			upToHere = newPolicy(append(slices.Clone(below), &trusted))
		}
		count += examples
		if err := upToHere.CheckRule(r, matches); err != nil && len(faults) < 20 {
			faults = append(faults, f.errorAt(f.tableLine("rule", index), err))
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
