package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"wicket/intercept/wire"
	"wicket/internal/ledger"
)

// The verbs that a session answers. None of them decides anything.
const (
	submitVerb   = "review.submit"
	waitVerb     = "review.wait"
	withdrawVerb = "review.withdraw"
)

const longestTitle = 300

// A Submission asks for a review.
type Submission struct {
	Kind, Title, Dir string
	Payload          json.RawMessage
	Expiry           time.Duration
}

// A Desk is where reviews are handed in: the ledger itself, or the enclosing session.
type Desk interface {
	Submit(context.Context, Submission) (*Outcome, error)
	// Wait returns once a request has ended, or after timeout if that is not zero.
	Wait(ctx context.Context, id string, timeout time.Duration) (*Outcome, error)
	Withdraw(ctx context.Context, id string) (*Outcome, error)
}

// Origin says whose reviews a desk takes. With no Session, they are the person's own.
type Origin struct{ Session, Agent, Project string }

type ledgerDesk struct {
	Origin
	book    *ledger.Ledger
	arrived func(*ledger.Record)
}

// NewDesk returns a desk on the ledger. It calls arrived, if that is not nil, with each new review.
func NewDesk(book *ledger.Ledger, origin Origin, arrived func(*ledger.Record)) Desk {
	return &ledgerDesk{origin, book, arrived}
}

func (d *ledgerDesk) Submit(_ context.Context, s Submission) (*Outcome, error) {
	if strings.TrimSpace(s.Title) == "" || utf8.RuneCountInString(s.Title) > longestTitle {
		return nil, fmt.Errorf("a review needs a title, of at most %d characters", longestTitle)
	}
	if len(s.Payload) > ledger.MaxReviewBytes {
		return nil, errTooLarge
	}
	kind, err := Load(s.Kind)
	if err != nil {
		return nil, err
	}
	if err := kind.CheckPayload(s.Payload); err != nil {
		return nil, err
	}
	r, err := d.book.Submit(ledger.Review{
		Kind: s.Kind, Title: s.Title, Payload: s.Payload, Expiry: s.Expiry,
		Session: d.Session, Agent: d.Agent, Dir: s.Dir, Project: d.Project,
	})
	if err != nil {
		return nil, err
	}
	if d.arrived != nil {
		d.arrived(r)
	}
	return OutcomeOf(d.book, r)
}

// find keeps a session to its own project. A later session there may pick up an earlier one's review.
func (d *ledgerDesk) find(id string) (*ledger.Record, error) {
	r, err := d.book.Get(id)
	if d.Session != "" && (errors.Is(err, ledger.ErrNotFound) || err == nil && r.Session != d.Session && r.Project != d.Project) {
		return nil, fmt.Errorf("this project has no request %.40s; use the id that `wicket submit` printed", id)
	}
	return r, err
}

func (d *ledgerDesk) Wait(ctx context.Context, id string, timeout time.Duration) (*Outcome, error) {
	if _, err := d.find(id); err != nil {
		return nil, err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	r, err := d.book.Await(ctx, id)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	return OutcomeOf(d.book, r)
}

func (d *ledgerDesk) Withdraw(_ context.Context, id string) (*Outcome, error) {
	r, err := d.find(id)
	if err != nil {
		return nil, err
	}
	by := ledger.Person(ledger.ViaCLI)
	if d.Session != "" {
		by = (ledger.Operator{By: "session " + d.Session})
		if !r.IsReview() || r.Session == "" {
			return nil, fmt.Errorf("%s is not a review that an agent submitted, so only the person may withdraw it", r.ID)
		}
	}
	r, err = d.book.Withdraw(id, "", by)
	if err != nil {
		return nil, err
	}
	return OutcomeOf(d.book, r)
}

// A question is what crosses the wire about a request that exists.
type question struct {
	ID      string
	Timeout time.Duration
}

// Serve lets the processes of a session, which cannot open the ledger, submit
// reviews and wait for them. It opens no file that they name.
func Serve(server *wire.Server, book *ledger.Ledger, origin Origin, arrived func(*ledger.Record)) {
	desk := NewDesk(book, origin, arrived)
	wire.Handle(server, submitVerb, func(ctx context.Context, _ *wire.Caller, s Submission) (*Outcome, error) {
		return desk.Submit(ctx, s)
	})
	wire.Handle(server, waitVerb, func(ctx context.Context, _ *wire.Caller, q question) (*Outcome, error) {
		return desk.Wait(ctx, q.ID, q.Timeout)
	})
	wire.Handle(server, withdrawVerb, func(ctx context.Context, _ *wire.Caller, q question) (*Outcome, error) {
		return desk.Withdraw(ctx, q.ID)
	})
}

// SessionDesk is the desk that Serve offers. Outside a session it returns wire.ErrNoSession.
type SessionDesk struct{}

// Submit implements Desk.
func (SessionDesk) Submit(_ context.Context, s Submission) (*Outcome, error) {
	return askSession(submitVerb, s)
}

// Wait implements Desk.
func (SessionDesk) Wait(_ context.Context, id string, timeout time.Duration) (*Outcome, error) {
	return askSession(waitVerb, question{ID: id, Timeout: timeout})
}

// Withdraw implements Desk.
func (SessionDesk) Withdraw(_ context.Context, id string) (*Outcome, error) {
	return askSession(withdrawVerb, question{ID: id})
}

func askSession(verb string, body any) (*Outcome, error) {
	var outcome Outcome
	if err := wire.Ask(verb, body, &outcome); err != nil {
		return nil, err
	}
	return &outcome, nil
}
