package ledger

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"wicket/internal/action"
)

// MaxReviewBytes bounds a review's payload, and its result.
const MaxReviewBytes = 32 << 20

// A review's two documents are kept apart from its record, so that lists stay quick.
const (
	payloadName = "payload"
	resultName  = "result"
)

// A Review asks a person to decide something that is not a command.
type Review struct {
	Kind    string
	Title   string
	Payload json.RawMessage
	Expiry  time.Duration // how long it may stay pending; zero is no limit

	Session, Agent, Dir, Project string
}

func checkDocument(name string, document []byte) error {
	if len(document) > MaxReviewBytes {
		return fmt.Errorf("the %s is larger than %d MiB; split the review", name, MaxReviewBytes>>20)
	}
	if !json.Valid(document) {
		return fmt.Errorf("the %s is not valid JSON", name)
	}
	return nil
}

// Submit makes a review pending. It then takes Answer with Stop, Withdraw,
// Await and DecideReview. Checking the payload against its kind is the caller's job.
func (l *Ledger) Submit(review Review) (*Record, error) {
	if review.Kind == "" || review.Title == "" {
		return nil, errors.New("a review needs a kind and a title")
	}
	if err := checkDocument(payloadName, review.Payload); err != nil {
		return nil, err
	}
	review = Masked(l, review)
	r := &Record{
		Request: action.Request{Session: review.Session, Agent: review.Agent, Dir: review.Dir},
		Kind:    review.Kind, Title: review.Title, Project: review.Project,
	}
	return r, l.write(func(t *txn) error {
		if review.Expiry > 0 {
			r.Expires = t.now.Add(review.Expiry)
		}
		r.PayloadSeal = t.key.seal(payloadName, string(review.Payload))
		if err := t.create(r); err != nil {
			return err
		}
		if err := t.save(r, r.event(EventAsked)); err != nil {
			return err
		}
		return t.attach(r, payloadName, review.Payload)
	})
}

// DecideReview ends a pending review with its result.
func (l *Ledger) DecideReview(id string, result json.RawMessage, by Operator) (*Record, error) {
	if err := checkDocument(resultName, result); err != nil {
		return nil, err
	}
	result = Masked(l, result)
	return l.change(id, func(t *txn, r *Record) error {
		if !r.IsReview() {
			return fmt.Errorf("%s is a command, not a review; answer it with `wicket approve` or `wicket deny`", r.ID)
		}
		r.ResultSeal = t.key.seal(resultName, string(result))
		if err := t.end(r, Decided, EventDecided, Decision{Operator: by}); err != nil {
			return err
		}
		return t.attach(r, resultName, result)
	})
}

func (t *txn) attach(r *Record, name string, document []byte) error {
	_, err := t.Exec(`INSERT INTO attachments VALUES (?, ?, ?)`, r.Cursor, name, document)
	return err
}

// Documents returns a review's payload, and its result if it is decided.
func (l *Ledger) Documents(id string) (payload, result json.RawMessage, err error) {
	err = l.read(func(t *txn) error {
		r, err := t.record(id)
		if err == nil {
			payload, result, err = t.documents(r)
		}
		return err
	})
	return payload, result, err
}

func (t *txn) documents(r *Record) (payload, result []byte, err error) {
	payload, err = t.attachment(r, payloadName, r.PayloadSeal)
	if err == nil {
		result, err = t.attachment(r, resultName, r.ResultSeal)
	}
	return payload, result, err
}

func (t *txn) attachment(r *Record, name, seal string) (document []byte, err error) {
	if seal == "" {
		return nil, nil
	}
	err = t.QueryRow(`SELECT data FROM attachments WHERE n = ? AND name = ?`, r.Cursor, name).Scan(&document)
	if errors.Is(err, sql.ErrNoRows) || err == nil && t.key.seal(name, string(document)) != seal {
		return nil, altered("the %s of %s", name, r.ID)
	}
	return document, err
}

func (t *txn) verifyAttachments() error {
	reviews, err := t.records(`kind != ''`)
	for _, r := range reviews {
		if _, _, err := t.documents(r); err != nil {
			return err
		}
	}
	return err
}
