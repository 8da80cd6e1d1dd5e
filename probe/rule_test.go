package probe

import "testing"

// New does not check the built-in rules, which would slow every start.
func TestBuiltinRulesAreWellFormed(t *testing.T) {
	for _, rule := range builtinRules() {
		if err := rule.Check(); err != nil || rule.Reason == "" {
			t.Errorf("%s: error %v, reason %q", rule.ID, err, rule.Reason)
		}
	}
}
