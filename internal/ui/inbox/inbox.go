// Package inbox shows the person everything that waits for them, from every
// session, in a terminal or on a local web page, and takes their answers.
package inbox

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"wicket/internal/ledger"
	"wicket/internal/timeline"
)

// An Inbox is what both displays work on.
type Inbox struct {
	Ledger *ledger.Ledger
	// Timeline opens a recorder for one listing or undo.
	Timeline func() (*timeline.Recorder, error)
	// MaskFor makes the ledger mask the secrets of the project at dir.
	MaskFor func(dir string)

	answering sync.Mutex
}

// answer writes to a request with its own project's secrets masked.
func (in *Inbox) answer(r *ledger.Record, write func() (*ledger.Record, error)) (*ledger.Record, error) {
	in.answering.Lock()
	defer in.answering.Unlock()
	in.MaskFor(r.Dir)
	return write()
}

// nextExpiry fires when the first of the waiting requests expires, which no process announces.
func nextExpiry(waiting []*ledger.Record) <-chan time.Time {
	var first time.Time
	for _, r := range waiting {
		if !r.Expires.IsZero() && (first.IsZero() || r.Expires.Before(first)) {
			first = r.Expires
		}
	}
	if first.IsZero() {
		return nil
	}
	return time.After(max(time.Until(first), 100*time.Millisecond))
}

// follow calls show with the waiting requests, now and after each change, until ctx ends.
func (in *Inbox) follow(ctx context.Context, show func([]*ledger.Record) error) error {
	for changes := in.Ledger.Changes(ctx); ; {
		waiting, err := in.Ledger.Pending()
		if err == nil {
			err = show(waiting)
		}
		if err != nil {
			return err
		}
		select {
		case <-changes:
		case <-nextExpiry(waiting):
		case <-ctx.Done():
			return nil
		}
	}
}

// labelOf is a review's kind, or a command's level.
func labelOf(r *ledger.Record) string { return cmp.Or(r.Kind, r.Verdict.Level().String()) }

func projectOf(r *ledger.Record) string { return filepath.Base(cmp.Or(r.Project, r.Dir)) }
