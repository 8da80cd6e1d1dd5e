package ledger

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// Get returns a request by its id.
func (l *Ledger) Get(id string) (r *Record, err error) {
	err = l.read(func(t *txn) error {
		r, err = t.record(id)
		return err
	})
	return r, err
}

// Pending returns the requests that wait for a person, oldest first.
func (l *Ledger) Pending() (waiting []*Record, err error) {
	err = l.read(func(t *txn) error {
		// The + keeps SQLite on the small index of pending rows.
		waiting, err = t.records(`state = 'pending' ORDER BY +n`)
		return err
	})
	return waiting, err
}

// Await returns a request once it has an outcome, or ctx's error.
func (l *Ledger) Await(ctx context.Context, id string) (*Record, error) {
	listening, stop := context.WithCancel(ctx)
	defer stop()
	changes, err := l.listen(listening, ofDecisions)
	if err != nil {
		return nil, err
	}
	for {
		r, err := l.Get(id)
		if err != nil || r.State != Pending {
			return r, err
		}
		var expiry <-chan time.Time
		if !r.Expires.IsZero() {
			// Still pending past its time means that the expiry could not be written.
			expiry = time.After(max(r.Expires.Sub(l.now()), 100*time.Millisecond))
		}
		select {
		case <-changes:
		case <-expiry:
		case <-ctx.Done():
			return r, ctx.Err()
		}
	}
}

// A Query selects a page of the history. A zero field selects everything.
type Query struct {
	Text     string // words that must all occur in the id, command, title, rule, agent, folder or reason
	State    State
	Statuses []string // any of these words of Record.Status
	Kind     string   // of review
	Commands bool     // no reviews
	Reviews  bool     // no commands
	Session  string
	Since    time.Time
	Before   int64 // the Cursor of the previous page's last record
	Limit    int   // 50 if zero
}

// History returns a page of requests, newest first.
func (l *Ledger) History(q Query) (page []*Record, err error) {
	var where conditions
	where.add(q.Before > 0, "n < ?", q.Before)
	where.add(q.State != "", "state = ?", string(q.State))
	statuses, _ := json.Marshal(q.Statuses)
	where.add(len(q.Statuses) > 0, "iif(status = 'approved' AND expires <= ?, 'lapsed', status) IN (SELECT value FROM json_each(?))", l.now().UnixMilli(), string(statuses))
	where.add(q.Kind != "", "kind = ?", q.Kind)
	where.add(q.Commands, "kind = ''")
	where.add(q.Reviews, "kind != ''")
	where.add(q.Session != "", "session = ?", q.Session)
	where.add(!q.Since.IsZero(), "created >= ?", q.Since.UnixMilli())
	for word := range strings.FieldsSeq(strings.ToLower(q.Text)) {
		where.add(true, "instr(search, ?)", word)
	}
	if q.Limit <= 0 {
		q.Limit = 50
	}
	err = l.read(func(t *txn) error {
		page, err = t.records(`true`+where.sql+` ORDER BY n DESC LIMIT ?`, append(where.args, q.Limit)...)
		return err
	})
	return page, err
}

// Each calls visit for every request that a query selects, newest first.
func (l *Ledger) Each(q Query, visit func(*Record)) error {
	for q.Limit = 1000; ; {
		page, err := l.History(q)
		for _, r := range page {
			visit(r)
			q.Before = r.Cursor
		}
		if err != nil || len(page) < q.Limit {
			return err
		}
	}
}
