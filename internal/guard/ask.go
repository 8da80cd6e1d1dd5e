package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

// ask puts the question to a person, and waits for as long as the agent can.
func (h *hearing) ask(ctx context.Context, missed *ledger.Record) action.Decision {
	if missed != nil {
		h.missed = h.whyMissed(missed)
	}
	book, q := h.asker.Ledger, h.forLedger()
	if h.Detail != nil {
		h.Detail(&q.Request)
	}
	r, isNew, err := book.Ask(q)
	if err != nil {
		return h.unrecorded(err)
	}
	if isNew {
		h.asker.announce(r, h.settings.Notify)
	}
	if r.State == ledger.Pending {
		r, err = h.wait(ctx, r)
		if err != nil {
			return h.unrecorded(err)
		}
	}
	if ctx.Err() != nil {
		return h.abandon(r, isNew)
	}
	if !r.Approved() {
		if r.Decision != nil && r.Decision.Word != "" {
			_, _ = book.Spend(r.ID, h.use(), h.Verdict) // so that a retry is asked afresh; the refusal stands either way
		}
		return h.outcome(r)
	}
	if refusal, refused := h.recheck(r.ID); refused {
		return refusal
	}
	spent, err := book.Spend(r.ID, h.use(), h.Verdict)
	if closed, ok := errors.AsType[*ledger.ClosedError](err); ok {
		if closed.Record.Used != nil { // an identical command that waited alongside got it
			return h.decide(ctx)
		}
		return h.tooLate(closed.Record)
	} else if err != nil {
		return h.unrecorded(err)
	}
	return h.outcome(spent)
}

// abandon ends a request whose caller has gone. One that an earlier call made
// stays open: its agent was told that it would.
func (h *hearing) abandon(r *ledger.Record, isNew bool) action.Decision {
	const reason = "the command was cancelled while it waited"
	if isNew {
		_, _ = h.asker.Ledger.Withdraw(r.ID, reason, ledger.Operator{By: h.asker.Agent})
	}
	return h.refusal(action.ExitWithdrawn, r.ID, "wicket: not run: "+reason+".")
}

// wait returns the request when it ends, or still pending when time is up or ctx ends.
func (h *hearing) wait(ctx context.Context, r *ledger.Record) (*ledger.Record, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	patience, began := h.settings.Wait, time.Now()
	if h.showsCard() {
		patience = max(h.settings.PendingAfter, h.settings.Wait)
		card := h.asker.show(h.card(r))
		go func() {
			select {
			case <-ctx.Done():
			case <-card.down:
				if card.err != nil {
					stop(card.err)
				} else if card.unshown { // so it is only queued
					time.AfterFunc(h.settings.Wait-time.Since(began), func() { stop(nil) })
				}
			}
		}()
	}
	deadline := began.Add(patience)
	if !h.Action.Deadline.IsZero() && h.Action.Deadline.Before(deadline) {
		deadline = h.Action.Deadline
	}
	if !deadline.After(began) {
		return r, nil
	}
	timed, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	ended, err := h.asker.Ledger.Await(timed, r.ID)
	if lost, ok := errors.AsType[*lostAnswer](context.Cause(ctx)); ok {
		return nil, lost
	}
	if err != nil && errors.Is(err, timed.Err()) {
		return ended, nil
	}
	return ended, err
}

// card is what the person sees: the stored request, and anything that this try adds.
func (h *hearing) card(r *ledger.Record) action.Request {
	request := r.Request
	request.Suspect = cmp.Or(ledger.Masked(h.asker.Ledger, h.Suspect), request.Suspect)
	request.Note = cmp.Or(ledger.Masked(h.asker.Ledger, h.Note), request.Note)
	request.Statement = cmp.Or(request.Statement, ledger.Masked(h.asker.Ledger, h.Statement))
	return request
}

// A showing is a card on the terminal. It outlives the call that asked, so an
// answer given after the agent was told "pending" still counts.
type showing struct {
	down    chan struct{} // closed when the fields below are set
	unshown bool
	err     error
}

// A lostAnswer is a person's answer that the ledger could not take.
type lostAnswer struct{ error }

// show puts a request's card up, unless it is up already.
func (g *asker) show(request action.Request) *showing {
	g.mu.Lock()
	defer g.mu.Unlock()
	if card, ok := g.showing[request.ID]; ok {
		return card
	}
	card := &showing{down: make(chan struct{})}
	if g.open.Err() != nil {
		card.unshown = true
		close(card.down)
		return card
	}
	g.showing[request.ID] = card
	g.cards.Go(func() {
		card.unshown, card.err = g.converse(request)
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.showing, request.ID)
		close(card.down)
	})
	return card
}

func (g *asker) converse(request action.Request) (unshown bool, err error) {
	ctx, takeDown := context.WithCancel(g.open)
	defer takeDown()
	go g.whenUnattended(ctx, takeDown)
	_, err = AskUntilAnswered(ctx, g.Ledger, request, g.Ask, ledger.Person(ledger.ViaCard))
	if closed, ok := errors.AsType[*ledger.ClosedError](err); ok {
		if closed.Record.State == ledger.Decided || closed.Record.State == ledger.Discarded {
			g.Tell(fmt.Sprintf("%s was answered from another terminal.", request.ID))
		}
		return false, nil
	}
	if _, lost := errors.AsType[*lostAnswer](err); lost {
		g.Tell(fmt.Sprintf("your answer to %s was not recorded: %v", request.ID, err))
		return false, err
	}
	return err != nil, nil
}

// whenUnattended calls leave once the session is unattended. It looks by the clock, since a mode also ends by the clock.
func (g *asker) whenUnattended(ctx context.Context, leave func()) {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if g.Mode() == action.Unattended {
				leave()
			}
		}
	}
}

// AskUntilAnswered shows a card and records its answer. If the request ends
// elsewhere first, the card comes down and the error is a *ledger.ClosedError.
func AskUntilAnswered(ctx context.Context, book *ledger.Ledger, request action.Request,
	ask func(context.Context, action.Request) (action.Answer, error), by ledger.Operator,
) (*ledger.Record, error) {
	ctx, takeDown := context.WithCancel(ctx)
	elsewhere := make(chan *ledger.Record, 1)
	go func() {
		r, err := book.Await(ctx, request.ID)
		if err == nil {
			takeDown()
			elsewhere <- r
		}
		close(elsewhere)
	}()
	answer, err := ask(ctx, request)
	takeDown()
	if r := <-elsewhere; r != nil {
		return nil, &ledger.ClosedError{Record: r, Status: r.Status(time.Now())}
	}
	if err != nil {
		return nil, err
	}
	r, err := book.Answer(request.ID, answer, by)
	if _, closed := errors.AsType[*ledger.ClosedError](err); err != nil && !closed {
		err = &lostAnswer{err}
	}
	return r, err
}
