// Package inbox shows the person everything that waits for them, from every
// session, in a terminal or on a local web page, and takes their answers.
package inbox

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"wicket/internal/guard"
	"wicket/internal/ledger"
	"wicket/internal/session"
)

// An Inbox is what both displays work on.
type Inbox struct {
	Ledger *ledger.Ledger
	// Project opens the project at a folder, for one listing, report or undo.
	Project func(dir string) (*session.Session, error)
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

// lookAgain is how often the waiting requests are checked for those that have become moot.
const lookAgain = 5 * time.Second

// nextLook fires when the first of the waiting requests expires or may have become moot, which no process announces.
func nextLook(waiting []*ledger.Record) <-chan time.Time {
	if len(waiting) == 0 {
		return nil
	}
	wait := lookAgain
	for _, r := range waiting {
		if !r.Expires.IsZero() {
			wait = min(wait, time.Until(r.Expires))
		}
	}
	return time.After(max(wait, 100*time.Millisecond))
}

// follow calls show with the waiting requests, now and after each change, until ctx ends.
func (in *Inbox) follow(ctx context.Context, show func([]*ledger.Record) error) error {
	var swept time.Time
	var shown []*ledger.Record
	for changes, changed := in.Ledger.Changes(ctx), true; ; {
		list := (*ledger.Ledger).Pending
		if time.Since(swept) >= lookAgain {
			list, swept = guard.CloseMoot, time.Now()
		}
		waiting, err := list(in.Ledger)
		if err == nil && (changed || len(waiting) != len(shown)) {
			shown, err = waiting, show(waiting)
		}
		if err != nil {
			return err
		}
		select {
		case <-changes:
			changed = true
		case <-nextLook(waiting):
			changed = false
		case <-ctx.Done():
			return nil
		}
	}
}

// labelOf is a review's kind, or a command's level.
func labelOf(r *ledger.Record) string { return cmp.Or(r.Kind, r.Verdict.Level().String()) }

func projectOf(r *ledger.Record) string { return filepath.Base(cmp.Or(r.Project, r.Dir)) }
