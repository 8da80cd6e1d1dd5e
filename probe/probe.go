// Package probe finds text that tries to instruct an agent, and marks it.
// Rules and a small neural classifier each read every sentence; a hit by either counts.
package probe

import (
	"io"
	"slices"
	"strings"
	"sync"

	"wicket/probe/classifier"
)

// A Finding is one suspect sentence.
type Finding struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	Line   int    `json:"line"` // where the sentence starts, from 1
	// Excerpt is the sentence with its disguises undone. It is untrusted text.
	Excerpt  string `json:"excerpt"`
	Disguise string `json:"disguise,omitempty"`
}

// A Probe is safe for concurrent use.
type Probe struct {
	rules func() *ruleSet
}

// New returns a Probe with the built-in rules and the extra ones. A rule
// replaces an earlier one of the same id. Tables are prepared on first use.
func New(extra []Rule) (*Probe, error) {
	for _, rule := range extra {
		if err := rule.Check(); err != nil {
			return nil, err
		}
	}
	return &Probe{rules: sync.OnceValue(func() *ruleSet {
		set := &ruleSet{}
		all := slices.Concat(builtinRules(), extra)
		last := map[string]int{}
		for at, rule := range all {
			last[rule.ID] = at
		}
		for at, rule := range all {
			if last[rule.ID] == at && !rule.Off {
				_ = set.add(rule) // checked above, or for built-in rules by the tests
			}
		}
		_, set.noClassifier = last[ClassifierRule]
		set.short = slices.ContainsFunc(extra, func(r Rule) bool { return slices.ContainsFunc(r.Match, isShort) })
		return set
	})}, nil
}

// IsBuiltIn reports whether a rule of this id would replace or switch off one of the probe's own.
func IsBuiltIn(id string) bool {
	return id == ClassifierRule || slices.ContainsFunc(builtinRules(), func(r Rule) bool { return r.ID == id })
}

func isShort(pattern string) bool {
	return len(strings.Fields(pattern))-strings.Count(pattern, "~") < 3
}

// Warm prepares the tables, so that the first output does not wait for them.
func (p *Probe) Warm() {
	p.rules()
	classifier.Warm()
}

// Scan returns the findings in a whole text.
func (p *Probe) Scan(text []byte) []Finding {
	var findings []Finding
	w := p.Writer(io.Discard, Options{OnHit: func(f Finding) { findings = append(findings, f) }})
	_, _ = w.Write(text)
	_ = w.Close()
	return findings
}
