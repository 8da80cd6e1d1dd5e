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
		case key == keyEnter && len(waiting) > 0:
			if err := in.open(ctx, s, waiting[position.cursor], forms); err != nil && !errors.Is(err, card.ErrLeft) {
				s.notice = err.Error()
			}
		}
		if now := latest.Load(); now != nil {
			// The cursor stays on its request when others come and go.
			if i := slices.IndexFunc(*now, func(r *ledger.Record) bool { return len(waiting) > 0 && r.ID == waiting[position.cursor].ID }); i >= 0 {
				position.cursor = i
			}
			waiting = *now
		}
		s.move(position, key, len(waiting))
		if err := drawWaiting(s, position, waiting); err != nil {
			return err
		}
	}
}

func drawWaiting(s *screen, position *list, waiting []*ledger.Record) error {
	if len(waiting) == 0 {
		return s.draw("wicket inbox", position, []string{"Nothing is waiting. New requests appear here."}, -1, 0, "q quit")
	}
	var lines []string
	for _, r := range waiting {
		lines = append(lines, plain.Line(fmt.Sprintf("%s  %-11s  %-14.14s  %.200s", r.ID, labelOf(r), projectOf(r), r.Summary())))
	}
	heading := fmt.Sprintf("wicket inbox  %d waiting", len(waiting))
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
