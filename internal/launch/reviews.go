package launch

import (
	"wicket/internal/guard"
	"wicket/internal/ledger"
	"wicket/internal/ui/review"
)

// serveReviews takes `wicket submit` and `wicket wait` from inside the session, and tells the person of each new review.
func (s *supervisor) serveReviews() {
	origin := review.Origin{Session: s.session.ID, Agent: s.Agent, Project: s.session.Project()}
	review.Serve(s.server, s.session.Ledger, origin, func(r *ledger.Record) {
		if s.Hosted {
			s.person.Notice(r.ID + " waits for your review: run `wicket inbox` in another terminal")
		}
		guard.Notify(s.session.Rules.Settings().Notify, r, func(err error) { s.person.Notice("the notify command failed: " + err.Error()) })
	})
}
