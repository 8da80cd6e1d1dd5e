package review

import (
	"encoding/json"
	"fmt"

	"wicket/internal/ledger"
)

// A Review is a stored review, opened with its kind.
type Review struct {
	Kind     *Kind
	Payload  json.RawMessage
	Decision json.RawMessage // nil unless it is decided
	Intro    string          // the payload's description
	Document string          // the Markdown that its sections are cut from
	Items    []Item

	id   string
	book *ledger.Ledger
}

// Open reads a review's documents.
func Open(book *ledger.Ledger, r *ledger.Record) (*Review, error) {
	if !r.IsReview() {
		return nil, fmt.Errorf("%s is a command, not a review; answer it with `wicket approve` or `wicket deny`", r.ID)
	}
	kind, err := Load(r.Kind)
	if err != nil {
		return nil, err
	}
	return openAs(kind, book, r.ID)
}

func openAs(kind *Kind, book *ledger.Ledger, id string) (opened *Review, err error) {
	opened = &Review{Kind: kind, id: id, book: book}
	opened.Payload, opened.Decision, err = book.Documents(id)
	if err != nil {
		return nil, err
	}
	payload, err := decode(opened.Payload)
	opened.Intro, opened.Items = textOf(payload, "description"), kind.itemsOf(payload)
	opened.Document = textOf(payload, kind.Sections)
	return opened, err
}

// Decide checks a decision and ends the review with it.
func (r *Review) Decide(decision json.RawMessage, by ledger.Operator) (*ledger.Record, error) {
	if err := r.Kind.checkDecision(r.Items, decision); err != nil {
		return nil, err
	}
	return r.book.DecideReview(r.id, decision, by)
}
