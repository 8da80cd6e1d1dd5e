package review

import (
	"encoding/json"
	"maps"
	"time"

	"wicket/internal/ledger"
)

// An Outcome is where a request stands, as whoever asked is told.
type Outcome struct {
	ID      string       `json:"id"`
	State   ledger.State `json:"state"`
	Status  string       `json:"status"` // refines a command's state: approved, denied and so on
	Exit    int          `json:"exit"`
	Kind    string       `json:"kind,omitempty"`
	Title   string       `json:"title"`
	Expires time.Time    `json:"expires,omitzero"`

	By   string     `json:"by,omitempty"`
	Via  ledger.Via `json:"via,omitempty"`
	At   time.Time  `json:"at,omitzero"`
	Note string     `json:"note,omitempty"` // on the whole

	// Items are the person's answers, each with its item's title, in the payload's order.
	// An item that got only a note is among the Undecided.
	Items     []map[string]any `json:"items,omitzero"`
	Undecided []map[string]any `json:"undecided,omitzero"`
	// Decision is whatever else the kind's decision holds.
	Decision map[string]any `json:"decision,omitempty"`
}

// OutcomeOf reports on a review or a command.
func OutcomeOf(book *ledger.Ledger, r *ledger.Record) (*Outcome, error) {
	o := &Outcome{ID: r.ID, State: r.State, Status: r.Status(time.Now()), Exit: r.Exit(), Kind: r.Kind, Title: r.Summary(), Expires: r.Expires}
	if d := r.Decision; d != nil {
		o.By, o.Via, o.At, o.Note = d.By, d.Via, d.At, d.Reason
	}
	if !r.IsReview() || r.State != ledger.Decided {
		return o, nil
	}
	kind, err := Load(r.Kind)
	if err != nil {
		kind = &Kind{Name: r.Kind} // a decision outlives its kind, and is then told as it was stored
	}
	opened, err := openAs(kind, book, r.ID)
	if err == nil {
		err = json.Unmarshal(opened.Decision, &o.Decision)
	}
	if err != nil {
		return nil, err
	}
	if note, ok := o.Decision["note"].(string); ok {
		o.Note = note
		delete(o.Decision, "note")
	}
	if kind.Items != "" || kind.Sections != "" {
		o.sort(opened.Items, objectsOf(o.Decision, "items"))
		delete(o.Decision, "items")
	}
	return o, nil
}

func (o *Outcome) sort(items []Item, answers []map[string]any) {
	byID := map[string]map[string]any{}
	for _, answer := range answers {
		byID[textOf(answer, "id")] = answer
	}
	o.Items, o.Undecided = []map[string]any{}, []map[string]any{}
	for _, item := range items {
		entry := map[string]any{"id": item.ID, "title": item.Title}
		maps.Copy(entry, byID[item.ID])
		if entry["verdict"] == nil && entry["value"] != nil {
			entry["verdict"] = "answered"
		}
		if entry["verdict"] == nil {
			o.Undecided = append(o.Undecided, entry)
		} else {
			o.Items = append(o.Items, entry)
		}
	}
}
