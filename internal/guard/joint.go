package guard

import (
	"slices"

	"wicket/internal/action"
)

// answerJointly finds a permit for each claim by itself, and returns the one that is an approval, if any is.
// A file that is saved through a draft needs two: the draft's cover, and the file's approval.
func (s *State) answerJointly(claims []action.Reach) (answer *permit) {
	for i := range claims {
		at := slices.IndexFunc(s.Permits, func(p *permit) bool { return p.Answers(claims[i : i+1]) })
		if at < 0 || !s.Permits[at].Allow {
			return nil
		}
		if answer == nil || answer.approval == nil {
			answer = s.Permits[at]
		}
	}
	return answer
}
