package rules

import (
	"fmt"
	"slices"
	"sync"

	"wicket/internal/action"
	"wicket/rules/facts"
	"wicket/rules/policy"
)

// A floor judges by the administrator's files alone. What it finds is added to
// every verdict, so nothing that a later layer says or describes can take it away.
type floor struct {
	alone      *Engine
	differs    bool           // from the session's own engine. If not, one judgement serves for both
	uninformed func() *Engine // nil, or the floor without the administrator's facts
	// followsSecrets reports whether a rule of the administrator's asks about a process that holds one.
	followsSecrets func() bool
}

// floorOf returns nil where there is no administrator.
func (e *Engine) floorOf(p *policy.Policy) *floor {
	if !p.Administered() {
		return nil
	}
	own, otherRules, otherFacts := p.Floor()
	otherFacts = otherFacts || !e.machine.IsLikeItsTwin()
	f := &floor{alone: e.judgingBy(own, otherFacts), differs: otherRules || otherFacts}
	f.followsSecrets = sync.OnceValue(func() bool { return own.HoldsRuleOn(action.Connect, "holding") })
	if bare := own.Uninformed(); bare != nil {
		f.uninformed = sync.OnceValue(func() *Engine { return e.judgingBy(bare, true) })
	}
	return f
}

// judgingBy returns an engine for the same session and another policy.
func (e *Engine) judgingBy(p *policy.Policy, otherFacts bool) *Engine {
	other := &Engine{options: e.options, project: e.project, machine: e.machine}
	if otherFacts {
		other.machine = e.machine.Twin(p.Knowledge)
		go other.machine.Prepare()
	}
	other.policy.Store(p)
	return other
}

func (j *judgement) flooredVerdict() action.Verdict {
	verdict, f := j.verdict(), j.floor.Load()
	if f == nil || j.action.Routine {
		return verdict
	}
	return f.raise(j, verdict)
}

// raise adds the floor to a verdict, and marks what is the administrator's.
func (f *floor) raise(j *judgement, verdict action.Verdict) action.Verdict {
	for i := range verdict.Findings {
		finding := &verdict.Findings[i]
		finding.Administrator = j.policy.Holds(finding.Rule, finding.RuleFile)
	}
	lowest := verdict
	if f.differs {
		lowest = f.alone.judgeAgain(j)
	}
	f.mark(j, lowest.Findings)
	// Only what the floor itself modelled of a program's work excuses that from the floor at a deeper level.
	for i := range lowest.Covers {
		lowest.Covers[i].Administrator = true
	}
	if !f.differs {
		return verdict
	}
	verdict.Findings, verdict.Covers = withHeld(verdict.Findings, lowest.Findings), append(lowest.Covers, verdict.Covers...)
	if len(lowest.Takes) > 0 && f.followsSecrets() {
		verdict.Takes = slices.Concat(lowest.Takes, verdict.Takes)
	}
	if slices.ContainsFunc(lowest.Findings, promisesCopy) { // also of a file that a later layer calls worthless
		verdict.Changes = lowest.Changes
	}
	return verdict
}

func promisesCopy(f action.Finding) bool {
	return f.Administrator && f.Level >= action.L2 && f.Undoable
}

// judgeAgain judges the action of another engine's judgement.
func (e *Engine) judgeAgain(first *judgement) action.Verdict {
	j := e.begin(e.policy.Load(), first.action, first.quick)
	j.explains = first.explains
	if e.machine == first.machine && first.action.Depth == action.AtEffect {
		j.view, j.outcomes = first.view, first.outcomes // the same facts, so no second look at the disk
	}
	verdict := j.verdict()
	first.gaveUp = first.gaveUp || j.gaveUp || j.view.GaveUp()
	return verdict
}

// mark picks out the administrator's among the floor's findings: those of
// their rules, and those that a built-in rule makes only because of what they stated.
func (f *floor) mark(j *judgement, findings []action.Finding) {
	var without map[string]action.Level
	own := f.alone.policy.Load()
	for i := range findings {
		finding := &findings[i]
		finding.Administrator = own.Holds(finding.Rule, finding.RuleFile)
		if finding.Administrator || f.uninformed == nil || finding.Level < action.L2 && !finding.Withhold {
			continue
		}
		if without == nil {
			without = levelsOf(f.uninformed().judgeAgain(j).Findings)
		}
		finding.Administrator = slices.ContainsFunc(subjects(finding), func(subject string) bool {
			level, found := without[subject]
			return !found || level < finding.Level
		})
	}
}

// subjects names each thing that a finding's rule speaks of.
func subjects(f *action.Finding) []string {
	all := []string{f.Rule + "\x00" + f.Command}
	for _, effect := range f.Effects {
		all = append(all, f.Rule+"\x00"+effect.String())
	}
	return all
}

func levelsOf(findings []action.Finding) map[string]action.Level {
	levels := map[string]action.Level{}
	for i := range findings {
		for _, subject := range subjects(&findings[i]) {
			levels[subject] = max(levels[subject], findings[i].Level)
		}
	}
	return levels
}

// withHeld puts the administrator's findings of a floor in the place of their likes, and the rest of them first.
func withHeld(findings, floor []action.Finding) []action.Finding {
	if !slices.ContainsFunc(floor, func(f action.Finding) bool { return f.Administrator }) {
		return findings
	}
	identity := func(f *action.Finding) string { return fmt.Sprint(f.RuleFile, f.Level, subjects(f)) }
	places := map[string][]int{}
	for i := range findings {
		id := identity(&findings[i])
		places[id] = append(places[id], i)
	}
	var added []action.Finding
	for _, held := range floor {
		if !held.Administrator {
			continue
		}
		id := identity(&held)
		if at := places[id]; len(at) > 0 {
			findings[at[0]], places[id] = held, at[1:]
		} else {
			added = append(added, held)
		}
	}
	return append(added, findings...)
}

// strictestHeld is decide among the administrator's rules, which a stricter rule of another's must not hide.
func (s *site) strictestHeld(o *facts.Outcome, top *policy.Rule, level action.Level) (*policy.Rule, action.Level) {
	if level < action.L2 || !s.policy.Administered() || s.policy.HoldsRule(top) {
		return nil, action.L0
	}
	return s.decideAmong(o, s.policy.HoldsRule)
}

// Processes returns what is known of them. It decides what runs unwatched, so under an administrator no other layer adds to it.
func (e *Engine) Processes() *facts.Processes {
	if f := e.floor.Load(); f != nil {
		return f.alone.machine.Processes()
	}
	return e.machine.Processes()
}
