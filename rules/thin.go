package rules

import (
	"fmt"
	"slices"

	"wicket/internal/action"
)

// manyFindings is the count from which a verdict leaves out findings that add nothing.
const manyFindings = 1024

// A findingKind is what a decision depends on, of a finding.
type findingKind struct {
	enclosing                                int // a wrapper needs to see what its own commands did
	level                                    action.Level
	rule, subject                            string
	background, outbound, unwatched, unknown bool
}

// thin drops repeats among the findings from start on, so that a huge script's verdict stays small.
// A finding that asks or discards goes only if it says exactly what an earlier one does.
func (j *judgement) thin(start int) {
	if start < manyFindings {
		return
	}
	if j.kinds == nil {
		j.kinds = map[findingKind]bool{}
	}
	kept := slices.DeleteFunc(j.findings[start:], func(f action.Finding) bool {
		kind := findingKind{j.enclosing, f.Level, f.Rule, "", f.Background, f.Outbound, f.Unwatched, f.Unknown}
		if f.Level >= action.L2 || f.Kept != nil {
			kind.subject = fmt.Sprint(f.Command, f.Effects, f.Targets)
		}
		repeats := j.kinds[kind]
		j.kinds[kind] = true
		return repeats
	})
	j.findings = j.findings[:start+len(kept)]
}
