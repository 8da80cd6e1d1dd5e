// Package insight reads the ledger for patterns: how often a person is asked,
// how they answer, and which rules would spare them the asking.
package insight

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

// Rubber-stamping is nearly all of the latest answers being yes, mostly given
// faster than a card can be read.
const (
	stampSample    = 20
	stampApprovals = 19
	readingTime    = 3 * time.Second
)

// Stats sums up a period.
type Stats struct {
	Commands          int     `json:"commands"` // tool calls that ran, and actions that were kept from running
	Prompts           int     `json:"prompts"`  // questions put to a person
	PromptsPerHundred float64 `json:"prompts_per_hundred"`
	Answered          int     `json:"answered"`
	Approved          int     `json:"approved"`
	ApprovedShare     float64 `json:"approved_share"` // of those answered, from 0 to 1
	MedianSeconds     float64 `json:"median_seconds_to_answer"`
	SlowSeconds       float64 `json:"p90_seconds_to_answer"`
	Unasked           int     `json:"released_unasked"` // by a grant, relaxed mode or the reviewer
	Refused           int     `json:"refused"`          // by a rule, the mode or a changed target
	ProbeHits         int     `json:"probe_hits"`

	Rules          []RuleStats    `json:"rules"` // those that ask most come first
	PromptsByDay   map[string]int `json:"prompts_by_day"`
	RubberStamping bool           `json:"rubber_stamping"`
}

// RuleStats counts one rule's questions.
type RuleStats struct {
	Rule     string `json:"rule"`
	Prompts  int    `json:"prompts"`
	Approved int    `json:"approved"`
	Denied   int    `json:"denied"`
}

// An answer is how a person met one prompt.
type answer struct {
	approved bool
	took     time.Duration
}

// answeredByPerson reports whether a person said yes, no, stop or why.
func answeredByPerson(r *ledger.Record) bool {
	return r.Decision != nil && r.Decision.IsPerson() && r.Decision.Word != ""
}

func denied(r *ledger.Record) bool {
	return answeredByPerson(r) && (r.Decision.Word == action.No || r.Decision.Word == action.Stop)
}

// Measure reads the ledger from a time on.
func Measure(book *ledger.Ledger, since time.Time) (Stats, error) {
	s := Stats{PromptsByDay: map[string]int{}, Rules: []RuleStats{}}
	rules := map[string]RuleStats{}
	var answers []answer // newest first
	err := book.Each(ledger.Query{Commands: true, Since: since}, func(r *ledger.Record) {
		if r.Approved() && !r.Decision.IsPerson() {
			s.Unasked++
			return
		}
		s.Prompts++
		s.PromptsByDay[r.Created.Local().Format(time.DateOnly)]++
		// What ran, or was found while a call ran, is among the calls already.
		if (!r.Approved() || r.Used == nil) && (r.Depth == action.AtScript || r.Depth == action.AtTool) {
			s.Commands++
		}
		name := r.Verdict.Top().Rule
		rule := rules[name]
		rule.Rule, rule.Prompts = name, rule.Prompts+1
		if r.Approved() {
			rule.Approved++
			s.Approved++
		} else if denied(r) {
			rule.Denied++
		}
		rules[name] = rule
		if answeredByPerson(r) {
			answers = append(answers, answer{r.Approved(), r.Decision.At.Sub(r.Created)})
		}
	})
	if err == nil {
		err = s.countEvents(book, since)
	}
	s.Rules = slices.AppendSeq(s.Rules, maps.Values(rules))
	slices.SortFunc(s.Rules, func(a, b RuleStats) int { return cmp.Or(b.Prompts-a.Prompts, cmp.Compare(a.Rule, b.Rule)) })
	s.Answered, s.RubberStamping = len(answers), rubberStamping(answers)
	s.PromptsPerHundred = 100 * float64(s.Prompts) / float64(max(s.Commands, 1))
	s.ApprovedShare = float64(s.Approved) / float64(max(s.Answered, 1))
	s.MedianSeconds, s.SlowSeconds = percentile(answers, 50).Seconds(), percentile(answers, 90).Seconds()
	return s, err
}

func (s *Stats) countEvents(book *ledger.Ledger, since time.Time) error {
	calls, err := book.Calls(since)
	if err != nil {
		return err
	}
	s.Commands += calls
	_, err = book.Events(ledger.Filter{Since: since, Kinds: []ledger.EventKind{ledger.EventRefused, ledger.EventProbe}}, func(e ledger.Event) error {
		if e.Kind == ledger.EventProbe {
			s.ProbeHits++
			return nil
		}
		s.Refused++
		if e.ID == "" {
			s.Commands++
		}
		return nil
	})
	return err
}

// percentile uses the nearest rank.
func percentile(answers []answer, percent int) time.Duration {
	if len(answers) == 0 {
		return 0
	}
	sorted := slices.SortedFunc(slices.Values(answers), func(a, b answer) int { return cmp.Compare(a.took, b.took) })
	return sorted[(len(sorted)*percent+99)/100-1].took
}

func rubberStamping(answers []answer) bool {
	if len(answers) < stampSample {
		return false
	}
	approvals := slices.DeleteFunc(slices.Clone(answers[:stampSample]), func(a answer) bool { return !a.approved })
	return len(approvals) >= stampApprovals && percentile(approvals, 50) < readingTime
}
