package session

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"wicket/internal/action"
	"wicket/internal/gate"
	"wicket/internal/ledger"
	"wicket/internal/reviewer"
	"wicket/rules/argv"
)

// A secondStage is the session's model reviewer, and what it is told.
type secondStage struct {
	model   atomic.Pointer[reviewer.Reviewer] // nil while none is configured
	memory  reviewer.Memory                   // kept regardless, for one that is switched on later
	failing atomic.Bool                       // the person has been told
}

// Heard takes one of the user's own messages, from the agent's prompt hook.
func (s *Session) Heard(text string) {
	s.second.memory.UserSaid(text)
	s.persistence.forgive()
}

func (s *Session) openReviewer() error {
	s.second.memory.UserSaid(s.Goal)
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
		s.second.model.Store(nil)
		return nil
	} else if old := s.second.model.Load(); old != nil && old.Config == config {
		return nil
	}
	key := os.Getenv(config.KeyEnv)
	model, err := reviewer.New(config, key)
	if err != nil {
		return err
	}
	if key != "" && s.secrets.Current().MaskKnown(key) == key { // its variable's name does not say that it is secret
		s.secrets.Add("REVIEWER_API_KEY=" + key)
	}
	s.second.model.Store(model)
	s.second.failing.Store(false)
	return nil
}

// reviewedKey carries an action past the gate, which masks its own copy: comments must be parsed out of the text as written.
type reviewedKey struct{}

// decideWithReview puts a case to the gate, and offers it to the reviewer if it is one for that.
func (sc *scope) decideWithReview(ctx context.Context, c gate.Case) action.Decision {
	s := sc.session
	// Only a person can release a case with a note, and its findings may quote the statement.
	if s.second.model.Load() != nil && c.Note == "" && !sc.isPersons() {
		ctx = context.WithValue(ctx, reviewedKey{}, &c)
	} else if s.gate.Runs(c.Verdict) {
		return action.Decision{Run: true}
	}
	return s.gate.Decide(ctx, c)
}

// isPersons is true of what is typed at a guarded shell.
func (sc *scope) isPersons() bool { return sc.call == nil && argv.IsShell(sc.session.Agent) }

// mayReview reports whether an action that the rules would run may still have to wait.
func (s *Session) mayReview(a *action.Action) bool {
	return (a.Depth == action.AtScript || a.Depth == action.AtTool) && s.second.model.Load() != nil
}

var errNotReviewed = errors.New("not a case for the reviewer")

// review is the gate's second stage.
func (s *Session) review(ctx context.Context, _ action.Request) (gate.Opinion, error) {
	model, memory := s.second.model.Load(), &s.second.memory
	c, _ := ctx.Value(reviewedKey{}).(*gate.Case)
	if model == nil || c == nil {
		return gate.Opinion{}, errNotReviewed
	}
	known := s.secrets.Current()
	dossier := memory.Dossier(&c.Action, c.Verdict, known.Mask)
	review, doubted := memory.Doubted(dossier)
	if !doubted {
		var err error
		if review, err = model.Review(ctx, dossier); err != nil {
			if ctx.Err() == nil && !s.second.failing.Swap(true) {
				s.person.Notice("the reviewer failed, so the rules decide alone: " + known.Mask(err.Error()))
			}
			return gate.Opinion{}, err
		}
		s.second.failing.Store(false)
		if review.Word == reviewer.Flag {
			memory.Doubt(dossier, review)
		}
	}
	if review.Word == reviewer.Pass && !dossier.Sufficient() {
		review = reviewer.Review{Word: reviewer.Unsure, Why: "It sees nothing wrong, but lacks your request or part of the action."}
	}
	// The person may have taken the right away while the model thought.
	allowed := model.MayApprove && s.second.model.Load() == model && c.Verdict.Level() == action.L2
	return gate.Opinion{
		Text: review.Text(known.Mask), Raise: review.Word == reviewer.Flag, By: "reviewer (" + model.Model + ")",
		Approve: allowed && review.Word == reviewer.Pass && s.suspectText() == "" && !memory.Refused() && !s.deniedLately(c.Verdict),
	}, nil
}

// deniedLately keeps the reviewer from overruling a person, also one who answered in another session.
func (s *Session) deniedLately(verdict action.Verdict) bool {
	const most = 500
	records, err := s.Ledger.History(ledger.Query{Commands: true, Since: time.Now().Add(-24 * time.Hour), Limit: most})
	return err != nil || slices.ContainsFunc(records, func(r *ledger.Record) bool {
		denied := r.Exit() == action.ExitDenied || r.Exit() == action.ExitDiscarded || r.Revoked != nil
		return denied && r.Project == s.project() && slices.ContainsFunc(r.Verdict.Asking(), func(old action.Finding) bool {
			return slices.ContainsFunc(verdict.Asking(), func(f action.Finding) bool { return f.Rule == old.Rule })
		})
	})
}
