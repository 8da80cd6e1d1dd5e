package inbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"wicket/internal/action"
	"wicket/internal/guard"
	"wicket/internal/ledger"
	"wicket/internal/plain"
	"wicket/internal/ui/card"
	"wicket/internal/ui/review"
)

// Run shows what waits in a terminal, live, until the person quits.
func (in *Inbox) Run(ctx context.Context, terminal card.Terminal) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var latest atomic.Pointer[[]*ledger.Record]
	changed := make(chan struct{}, 1)
	go func() {
		stop(in.follow(ctx, func(waiting []*ledger.Record) error {
			latest.Store(&waiting)
			select {
			case changed <- struct{}{}:
			default:
			}
			return nil
		}))
	}()

	s, position := &screen{Terminal: terminal}, &list{}
	forms := map[string]*form{} // answers that are not sent yet
	var waiting []*ledger.Record
	for {
		key, err := s.key(ctx, changed)
		switch {
		case err != nil:
			return context.Cause(ctx)
		case key == "q" || key == keyCtrlC:
			return nil
		case key == keyEnter && len(waiting) > 0 && waiting[position.cursor].State == ledger.Pending:
			err := in.open(ctx, s, waiting[position.cursor], forms)
			if err == nil { // the person ended it, and so has moved on
				waiting = slices.Delete(slices.Clone(waiting), position.cursor, position.cursor+1)
				s.move(position, "", len(waiting))
			} else if !errors.Is(err, card.ErrLeft) {
				s.notice = err.Error()
			}
		}
		if now := latest.Load(); now != nil {
			waiting = position.follow(waiting, *now)
		}
		s.move(position, key, len(waiting))
		if now := latest.Load(); now != nil {
			waiting = position.follow(waiting, *now) // drops an ended request that the cursor has left
		}
		if err := drawWaiting(s, position, waiting); err != nil {
			return err
		}
	}
}

// follow returns the new list with the cursor on the same request. If that has ended elsewhere, it stays in the list
// until the cursor leaves it, so that keys meant for it open no other.
func (l *list) follow(old, waiting []*ledger.Record) []*ledger.Record {
	if len(old) == 0 {
		return waiting
	}
	if i := slices.IndexFunc(waiting, func(r *ledger.Record) bool { return r.ID == old[l.cursor].ID }); i >= 0 {
		l.cursor = i
		return waiting
	}
	ended := *old[l.cursor]
	ended.State, l.cursor = ledger.Withdrawn, min(l.cursor, len(waiting))
	if len(waiting) == 0 {
		return nil
	}
	return slices.Insert(slices.Clone(waiting), l.cursor, &ended)
}

func drawWaiting(s *screen, position *list, waiting []*ledger.Record) error {
	if len(waiting) == 0 {
		return s.draw("wicket inbox", position, []string{"Nothing is waiting. New requests appear here."}, -1, 0, "q quit")
	}
	var lines []string
	count := len(waiting)
	for _, r := range waiting {
		if r.State != ledger.Pending {
			lines, count = append(lines, r.ID+"  has ended. j or k moves on."), count-1
			continue
		}
		lines = append(lines, plain.Line(fmt.Sprintf("%s  %-11s  %-14.14s  %.200s", r.ID, labelOf(r), projectOf(r), r.Summary())))
	}
	heading := fmt.Sprintf("wicket inbox  %d waiting", count)
	return s.draw(heading, position, lines, position.cursor, position.cursor+1, "j/k move | Enter open | q quit")
}

// open lets the person answer one request, and leaves a notice of how it ended.
func (in *Inbox) open(ctx context.Context, s *screen, r *ledger.Record, forms map[string]*form) (err error) {
	in.MaskFor(r.Dir)
	if r.IsReview() {
		r, err = in.openReview(ctx, s, r, forms)
	} else {
		r, err = guard.AskUntilAnswered(ctx, in.Ledger, r.Request, func(ctx context.Context, request action.Request) (action.Answer, error) {
			s.unread = nil
			if _, err := io.WriteString(s, clearScreen); err != nil {
				return action.Answer{}, err
			}
			return card.Review(ctx, s.Terminal, request)
		}, ledger.Person(ledger.ViaCard))
	}
	if err == nil {
		s.notice = fmt.Sprintf("%s is %s.", r.ID, r.Status(time.Now()))
	}
	return err
}

func (in *Inbox) openReview(ctx context.Context, s *screen, r *ledger.Record, forms map[string]*form) (*ledger.Record, error) {
	if forms[r.ID] == nil {
		opened, err := review.Open(in.Ledger, r)
		if err != nil {
			return nil, err
		}
		if opened.Kind.Form == "" {
			return nil, fmt.Errorf("%s needs the page: wicket inbox --web", r.ID)
		}
		forms[r.ID] = newForm(s, in.Ledger, r, opened)
	}
	return forms[r.ID].run(ctx)
}
