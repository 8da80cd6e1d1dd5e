package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"time"

	"wicket/internal/action"
)

// A ClosedError says that a request is past the point where it could be
// answered, used or revoked. The first answer wins.
type ClosedError struct {
	Record *Record
	Status string
}

func (e *ClosedError) Error() string {
	switch e.Status {
	case "approved":
		return fmt.Sprintf("%s is already approved; `wicket revoke %[1]s` takes that back", e.Record.ID)
	case "withdrawn":
		if d := e.Record.Decision; d.Operator == Itself {
			return fmt.Sprintf("%s is already withdrawn, since %s", e.Record.ID, d.Reason)
		}
	case "refused":
		return fmt.Sprintf("%s was approved and then refused: %s", e.Record.ID, e.Record.Refused)
	case "lapsed":
		return fmt.Sprintf("the approval of %s has lapsed; running the command again asks anew", e.Record.ID)
	}
	return fmt.Sprintf("%s is already %s; see `wicket show %[1]s`", e.Record.ID, e.Status)
}

func (t *txn) closed(r *Record) error { return &ClosedError{r, r.Status(t.now)} }

// Itself is the operator of what wicket closes unasked.
var Itself = Operator{By: "wicket"}

// Person returns the user of this process as an operator.
func Person(via Via) Operator {
	if current, err := user.Current(); err == nil {
		return Operator{current.Username, via}
	}
	return Operator{"uid " + strconv.Itoa(os.Getuid()), via}
}

func (l *Ledger) change(id string, change func(*txn, *Record) error) (r *Record, err error) {
	err = l.write(func(t *txn) error {
		r, err = t.record(id)
		if err != nil {
			return err
		}
		return change(t, r)
	})
	return r, err
}

// end gives a pending request its outcome.
func (t *txn) end(r *Record, state State, kind EventKind, decision Decision) error {
	if r.State != Pending {
		return t.closed(r)
	}
	decision.At = t.now
	if decision.Word != "" && !r.IsReview() {
		decision.Until = t.now.Add(r.Window())
	}
	r.State, r.Decision = state, &decision
	event := r.event(kind)
	event.By, event.Detail = decision.By, decision.Reason
	return t.save(r, event)
}

// Answer ends a pending request. An approval and a denial are the same row.
// Allow also makes grants for the request's own rules and targets.
// Of a card's words a review takes only Stop; see DecideReview.
func (l *Ledger) Answer(id string, answer action.Answer, by Operator) (*Record, error) {
	decision := Masked(l, Decision{Answer: answer, Operator: by})
	return l.change(id, func(t *txn, r *Record) error {
		if r.IsReview() && answer.Word != action.Stop && r.State == Pending {
			return fmt.Errorf("%s is a review, which takes more than yes or no; answer it with `wicket inbox` or `wicket decide`", r.ID)
		}
		switch answer.Word {
		case action.Allow:
			if err := t.end(r, Decided, EventApproved, decision); err != nil {
				return err
			}
			return t.grantLike(r)
		case action.Confirm:
			return t.end(r, Decided, EventApproved, decision)
		case action.No:
			return t.end(r, Decided, EventDenied, decision)
		case action.Why:
			return t.end(r, Decided, EventSentBack, decision)
		case action.Stop:
			return t.end(r, Discarded, EventDiscarded, decision)
		}
		return fmt.Errorf("%q is not an answer", answer.Word)
	})
}

// Withdraw ends a pending request because its question no longer stands.
func (l *Ledger) Withdraw(id, reason string, by Operator) (*Record, error) {
	decision := Masked(l, Decision{Answer: action.Answer{Reason: reason}, Operator: by})
	return l.change(id, func(t *txn, r *Record) error { return t.end(r, Withdrawn, EventWithdrawn, decision) })
}

// Revoke takes back an answer: the approval if it has not been used, and the grants that came with it.
func (l *Ledger) Revoke(id, reason, by string) (*Record, error) {
	reason = Masked(l, reason)
	return l.change(id, func(t *txn, r *Record) error {
		if r.State == Pending {
			return fmt.Errorf("%s is still pending, so there is no approval to revoke; refuse it with `wicket deny %[1]s`", r.ID)
		}
		revoked, err := t.revokeAnswer(r, reason, by)
		if err == nil && !revoked {
			return t.closed(r)
		}
		return err
	})
}

// revokeAnswer ends all that still stands of one answer, since the command would run on any part that was left.
func (t *txn) revokeAnswer(r *Record, reason, by string) (revoked bool, err error) {
	grants, err := t.activeGrants()
	for _, g := range grants {
		if g.Request == r.ID {
			revoked, err = true, errors.Join(err, t.revokeGrant(g, by))
		}
	}
	if err != nil || !r.Approved() || !r.live(t.now) {
		return revoked, err
	}
	r.Revoked = &Stamp{t.now, by}
	event := r.event(EventRevoked)
	event.By, event.Detail = by, reason
	return true, t.save(r, event)
}

// Refuse ends an approval that wicket found it could not act on.
func (l *Ledger) Refuse(id, cause string) error {
	cause = Masked(l, cause)
	_, err := l.change(id, func(t *txn, r *Record) error { return t.refuse(r, cause) })
	return err
}

func (t *txn) refuse(r *Record, cause string) error {
	if !r.Approved() || !r.live(t.now) {
		return t.closed(r)
	}
	r.Refused = cause
	event := r.event(EventRefused)
	event.Detail, event.Exit = cause, new(action.ExitDenied)
	return t.save(r, event)
}

// A Use is one attempt to run a command, in the terms that an answer binds.
type Use struct {
	Session string
	Mode    action.Mode
	Command []string // the exact, unmasked command and its directory; only their keyed hash is stored
}

func (k key) bind(use Use) string { return k.seal(append([]string{"command"}, use.Command...)...) }

// claims returns what a verdict would do, spelled as a stored one spells it.
func (l *Ledger) claims(verdict action.Verdict) []action.Reach {
	var stored action.Verdict
	text, _ := json.Marshal(Masked(l, verdict))
	_ = json.Unmarshal(text, &stored)
	return stored.Claims()
}

// ErrNotBound says that an answer was given for another command or other targets.
var ErrNotBound = errors.New("the answer was given for something else")

// Spend hands a request's answer to a session, once. An approval may be acted
// on only if Spend returns nil, and by then its use is on disk.
func (l *Ledger) Spend(id string, use Use, verdict action.Verdict) (*Record, error) {
	claims := l.claims(verdict)
	return l.change(id, func(t *txn, r *Record) error {
		if r.live(t.now) && (r.Binding != t.key.bind(use) || !r.Permit().Binds(claims)) {
			return ErrNotBound
		}
		return t.spend(r, use)
	})
}

func (t *txn) spend(r *Record, use Use) error {
	if !r.live(t.now) {
		return t.closed(r)
	}
	r.Used = &Stamp{t.now, use.Session}
	event := r.event(EventTold)
	if r.Approved() {
		event.Kind = EventUsed
	}
	event.Session, event.Mode = use.Session, use.Mode
	return t.save(r, event)
}

// A Question is a command that needs permission.
type Question struct {
	Request action.Request // its ID and Created are set by the ledger
	Use     Use
	Project string
	Window  time.Duration // how long an answer is good for
	Expiry  time.Duration // how long it may stay pending; zero is no limit
}

func (t *txn) draft(q Question) (*Record, error) {
	r := &Record{Request: q.Request, Project: q.Project, Mode: q.Use.Mode, WindowSeconds: q.Window.Seconds()}
	r.Binding = t.key.bind(q.Use)
	if q.Expiry > 0 {
		r.Expires = t.now.Add(q.Expiry)
	}
	return r, t.create(r)
}

func (l *Ledger) maskQuestion(q Question) Question {
	q.Request, q.Project = Masked(l, q.Request), Masked(l, q.Project)
	return q
}

// release records an approval that nobody was asked for, and its use.
func (t *txn) release(q Question, by Operator, reason string) (*Record, error) {
	r, err := t.draft(q)
	if err != nil {
		return nil, err
	}
	r.Used = &Stamp{t.now, q.Use.Session}
	return r, t.end(r, Decided, EventApproved, Decision{Answer: action.Answer{Word: action.Confirm, Reason: reason}, Operator: by})
}

// Release records that the mode or the reviewer lets a command run now.
func (l *Ledger) Release(q Question, by Operator, reason string) (r *Record, err error) {
	q, reason = l.maskQuestion(q), Masked(l, reason)
	err = l.write(func(t *txn) error {
		r, err = t.release(q, by, reason)
		return err
	})
	return r, err
}

// Standing is what the ledger already holds for a command.
type Standing struct {
	Answered *Record // an answer or a grant, now spent on this use
	Waiting  *Record // otherwise, the same question, still pending
	Missed   *Record // otherwise, the latest approval of this command, which does not cover this use

	outdated []*Record // of this command on these targets, whose content has changed since
}

// Resume spends the answer that waits for exactly this use, or else, if grants
// count, those that cover it. Of racing callers one gets an answer.
func (l *Ledger) Resume(q Question, grants bool) (s Standing, err error) {
	q, claims := l.maskQuestion(q), l.claims(q.Request.Verdict)
	err = l.write(func(t *txn) error {
		s, err = t.standing(q.Use, claims)
		if err != nil {
			return err
		}
		if s.Answered != nil {
			return t.spend(s.Answered, q.Use)
		}
		if grants {
			s.Answered, err = t.releaseByGrant(q)
		}
		if s.Answered == nil || s.Waiting == nil || err != nil {
			return err
		}
		// Left open, it could be approved into a second run.
		return t.end(s.Waiting, Withdrawn, EventWithdrawn, Decision{Answer: action.Answer{Reason: "it ran as " + s.Answered.ID}, Operator: s.Answered.Decision.Operator})
	})
	return s, err
}

func (t *txn) standing(use Use, claims []action.Reach) (s Standing, err error) {
	binding := t.key.bind(use)
	earlier, err := t.records(`binding = ?1 AND (state = 'pending' OR n IN (SELECT n FROM requests WHERE binding = ?1 ORDER BY n DESC LIMIT 20)) ORDER BY n`, binding)
	for _, r := range earlier {
		same := r.Binding == binding && r.Permit().Binds(claims)
		if !same && slices.EqualFunc(r.Verdict.Claims(), claims, sameButForState) {
			s.outdated = append(s.outdated, r)
		}
		switch {
		case same && r.State == Pending:
			s.Waiting = r
		case same && r.live(t.now):
			s.Answered = r
		case r.Approved() && r.Decision.IsPerson():
			// One that was used long ago is nothing that anyone still counts on.
			s.Missed = r
			if r.Used != nil && t.now.After(r.Decision.Until) {
				s.Missed = nil
			}
		}
	}
	return s, err
}

func sameButForState(a, b action.Reach) bool {
	return a.Target == b.Target && a.Rule == b.Rule && slices.Equal(a.Ops, b.Ops)
}

// Ask makes a question pending. If the same one is already pending, or was
// answered this instant, it returns that, and isNew is false.
func (l *Ledger) Ask(q Question) (r *Record, isNew bool, err error) {
	q, claims := l.maskQuestion(q), l.claims(q.Request.Verdict)
	err = l.write(func(t *txn) error {
		s, err := t.standing(q.Use, claims)
		r = s.Answered
		if r == nil {
			r = s.Waiting
		}
		if err != nil || r != nil {
			return err
		}
		r, err = t.draft(q)
		if err != nil {
			return err
		}
		isNew = true
		event := r.event(EventAsked)
		event.Detail = r.Note
		return errors.Join(t.save(r, event), t.supersede(s.outdated, r))
	})
	return r, isNew, err
}

// supersede closes the requests and approvals that a newer request has made moot.
func (t *txn) supersede(outdated []*Record, newer *Record) (err error) {
	cause := "its targets changed, so it was asked anew as " + newer.ID
	for _, r := range outdated {
		if r.State == Pending {
			err = errors.Join(err, t.end(r, Withdrawn, EventWithdrawn, Decision{Answer: action.Answer{Reason: cause}, Operator: Itself}))
		} else if r.Approved() && r.live(t.now) {
			err = errors.Join(err, t.refuse(r, cause))
		}
	}
	return err
}
