package session

import (
	"context"
	"os"
	"strings"
	"sync/atomic"

	"wicket/internal/action"
	"wicket/internal/reviewer"
)

// A Reviewer is the session's model reviewer, and what it is told.
type Reviewer struct {
	Model   atomic.Pointer[reviewer.Reviewer] // nil while none is configured
	Memory  reviewer.Memory                   // kept regardless, for one that is switched on later
	failing atomic.Bool                       // the person has been told
}

func (s *Session) openReviewer() error {
	s.Reviewer.Memory.UserSaid(s.Goal)
	// A variable of any other name may be the agent's own key too, so that is only masked.
	if name := s.Rules.Settings().Reviewer.KeyEnv; strings.HasPrefix(name, "WICKET_") {
		s.withheld = append(s.withheld, name)
	}
	return s.loadReviewer()
}

// loadReviewer follows the rules, and leaves the reviewer as it was if they are at fault.
func (s *Session) loadReviewer() error {
	config := reviewer.Config(s.Rules.Settings().Reviewer)
	if config == (reviewer.Config{}) {
		s.Reviewer.Model.Store(nil)
		return nil
	} else if old := s.Reviewer.Model.Load(); old != nil && old.Config == config {
		return nil
	}
	key := os.Getenv(config.KeyEnv)
	model, err := reviewer.New(config, key)
	if err != nil {
		return err
	}
	if key != "" && s.Secrets.Current().MaskKnown(key) == key { // its variable's name does not say that it is secret
		s.Secrets.Add("REVIEWER_API_KEY=" + key)
	}
	s.Reviewer.Model.Store(model)
	s.Reviewer.failing.Store(false)
	return nil
}

// Review returns the model's word on an action, and remembers a doubt.
func (s *Session) Review(ctx context.Context, model *reviewer.Reviewer, a *action.Action, verdict action.Verdict) (reviewer.Review, error) {
	memory, known := &s.Reviewer.Memory, s.Secrets.Current()
	dossier := memory.Dossier(a, verdict, known.Mask)
	if review, doubted := memory.Doubted(dossier); doubted {
		return review, nil
	}
	review, err := model.Review(ctx, dossier)
	if err != nil {
		if ctx.Err() == nil && !s.Reviewer.failing.Swap(true) {
			s.Person.Notice("the reviewer failed, so the rules decide alone: " + known.Mask(err.Error()))
		}
		return review, err
	}
	s.Reviewer.failing.Store(false)
	if review.Word == reviewer.Flag {
		memory.Doubt(dossier, review)
	} else if review.Word == reviewer.Pass && !dossier.Sufficient() {
		review = reviewer.Review{Word: reviewer.Unsure, Why: "It sees nothing wrong, but lacks your request or part of the action."}
	}
	return review, nil
}
