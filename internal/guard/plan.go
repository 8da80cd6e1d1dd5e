package guard

import (
	"slices"

	"wicket/internal/action"
)

// A Step is what is to be done about an action.
type Step uint8

// The steps. The zero Step refuses.
const (
	Refuse   Step = iota // a rule or the mode forbids it, whoever approves
	Repeat               // an earlier refusal answers it
	SendBack             // a person is needed, and first the agent's statement
	Ask                  // a person is needed, unless the ledger holds their answer
	Release              // the mode lets it run, on the record
	Run
)

// State is all that a plan depends on beside the verdict.
type State struct {
	Mode     action.Mode
	Permits  []*permit // those in force, the nearest first
	Cautious bool      // nothing short of a person's answer may release an action
	Unstated bool      // the agent owes a statement
	Starting bool      // outside any tool call a program starts, whose effects will be judged as they come
}

// A Plan says what happens to an action. The zero Plan refuses.
type Plan struct {
	Step  Step
	Open  action.Verdict  // without the findings that a permit allows
	Cause *action.Finding // of a refusal
	By    *permit         // the refusal that is repeated, or an approval that allows some of it
}

// plan is the whole policy: the fast path, the slow path and `wicket check` all follow it.
func plan(v action.Verdict, s State) Plan {
	p := Plan{Open: v}
	var allowed []int
	for i := range v.Findings {
		f := &v.Findings[i]
		switch answer := s.answer(f); {
		case answer != nil && !answer.Allow:
			return Plan{Step: Repeat, Open: v, By: answer}
		case answer != nil:
			allowed = append(allowed, i)
			if answer.approval != nil {
				p.By = answer
			}
		case !s.admits(f) && (p.Cause == nil || f.Stricter(p.Cause)):
			p.Cause = f
		}
	}
	p.Open.Findings = without(v.Findings, allowed)
	switch {
	case p.Cause != nil:
		p.Step = Refuse
	case p.Open.Level() <= action.L1:
		p.Step = Run
	case s.Mode == action.Relaxed && s.routine(p.Open) && p.Open.Undoable():
		p.Step = Release
	case s.Unstated:
		p.Step = SendBack
	default:
		p.Step = Ask
	}
	return p
}

// answer returns the permit that settles a finding. In background mode none does.
func (s *State) answer(f *action.Finding) *permit {
	if f.Level < action.L2 || len(s.Permits) == 0 || s.Mode == action.Background {
		return nil
	}
	claims := f.Claims()
	for _, candidate := range s.Permits {
		if candidate.Answers(claims) {
			return candidate
		}
	}
	return s.answerJointly(claims)
}

// admits reports whether any answer could let a finding run in this mode.
func (s *State) admits(f *action.Finding) bool {
	switch {
	case f.Block:
		return false
	case s.Mode == action.Interactive || s.Mode == action.Relaxed:
		return true
	case s.Mode == action.Unattended:
		return f.Level <= action.L2
	}
	// Background, and so any mode that is not known.
	return f.Level == action.L0 || f.Level == action.L1 && (f.Background || s.Starting)
}

// routine reports whether a grant, the mode or the reviewer may release a verdict.
func (s *State) routine(v action.Verdict) bool { return v.Waivable() && !s.Cautious }

func without(findings []action.Finding, dropped []int) []action.Finding {
	if dropped == nil {
		return findings
	}
	var kept []action.Finding
	for i := range findings {
		if _, found := slices.BinarySearch(dropped, i); !found {
			kept = append(kept, findings[i])
		}
	}
	return kept
}
