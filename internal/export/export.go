// Package export sends the ledger's events to an OpenTelemetry collector, as logs over OTLP/HTTP.
// The ledger is the queue: an event waits there until the collector has answered for it.
package export

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"time"

	"wicket/internal/ledger"
	"wicket/internal/secrets"
	"wicket/rules/policy"
)

const (
	batchSize = 500 // about 6 MiB with the longest texts; the specification advises at most 20

	firstBackOff   = time.Second
	longestBackOff = time.Minute
	afterRefusal   = 5 * time.Minute
	turnPoll       = 100 * time.Millisecond
)

// A Sender delivers one ledger to one collector.
type Sender struct {
	Config policy.Export
	Ledger *ledger.Ledger

	rest         time.Duration // between batches
	ledgerFailed time.Time
}

// An Outcome is what a sender did, and how it left things.
type Outcome struct {
	Sent     int64 `json:"sent"`     // events that the collector took, those below included
	Rejected int64 `json:"rejected"` // that it then threw away
	Stripped int64 `json:"stripped"` // that it took only without their texts
	Waiting  int64 `json:"waiting"`

	Delivery ledger.Delivery `json:"delivery"`
}

// ErrBusy says that another process is sending, and gets nowhere.
var ErrBusy = errors.New("another wicket is sending, and the collector has not answered it yet")

// Status returns how things stand, and sends nothing.
func (s *Sender) Status() (o Outcome, err error) {
	o.Delivery, o.Waiting, err = s.Ledger.Delivery(s.Config.URL)
	return o, err
}

// SendAll sends the events that wait, or with again all that the ledger has. It retries for as long as its
// patience, counted from the last progress. The collector's failure is in the outcome, and is no error.
func (s *Sender) SendAll(ctx context.Context, patience time.Duration, again bool) (Outcome, error) {
	o, release, err := s.awaitTurn(ctx, patience)
	if err != nil {
		return o, err
	}
	defer release()
	if again {
		if err := s.Ledger.SaveDelivery(s.Config.URL, ledger.Delivery{Failure: o.Delivery.Failure}); err != nil {
			return o, err
		}
		o, err = s.Status()
	}
	// Whoever runs this may have mended something, so only a wait that the collector asked for holds back the first attempt.
	f := o.Delivery.Failure
	if f != nil && !f.Asked {
		f = nil
	}
	for deadline, inARow := time.Now().Add(patience), 0; err == nil; inARow++ {
		if f != nil {
			wait := waitAfter(f)
			if !f.Asked {
				wait = backOff(inARow)
			}
			if f.Lasting || wait > max(time.Until(deadline), 0) || !sleep(ctx, wait) {
				break
			}
		}
		before := o.Sent
		err = s.attempt(ctx, &o)
		f = o.Delivery.Failure
		if f == nil || o.Waiting == 0 {
			break
		} else if o.Sent > before {
			deadline, inARow = time.Now().Add(patience), 0
		}
	}
	return o, err
}

// awaitTurn waits for as long as the process that is sending makes progress.
func (s *Sender) awaitTurn(ctx context.Context, patience time.Duration) (o Outcome, release func(), err error) {
	_, err = s.Ledger.ID() // which makes its folder
	for through, deadline := int64(-1), (time.Time{}); err == nil; {
		release, err = s.Ledger.Take(ledger.Sender)
		if err != nil {
			break
		}
		o, err = s.Status()
		if release != nil {
			break
		}
		if o.Delivery.Through != through {
			through, deadline = o.Delivery.Through, time.Now().Add(max(patience, time.Second))
		}
		if time.Now().After(deadline) || !sleep(ctx, turnPoll) {
			return o, nil, ErrBusy
		}
	}
	if err != nil && release != nil {
		release()
	}
	return o, release, err
}

// attempt sends what waits, up to the first failure. The caller must be the ledger's Sender.
func (s *Sender) attempt(ctx context.Context, o *Outcome) (err error) {
	o.Delivery, o.Waiting, err = s.Ledger.Delivery(s.Config.URL)
	if err != nil || o.Waiting == 0 {
		return err
	}
	id, err := s.Ledger.ID()
	if err != nil {
		return err
	}
	headers, err := readHeaders(s.Config)
	if err != nil {
		return s.fail(o, &fault{cause: err.Error()})
	}
	tokens := secrets.NewFinder(nil, nil)
	addTokens(headers, tokens)
	known := tokens.Current()
	// Each event was masked as it was stored, but the token may have been no secret then.
	s.Ledger.MaskWith(func() func(string) string { return known.MaskKnown })
	c := &client{url: s.Config.URL, headers: headers, resource: resourceOf(id), mask: known.Mask}
	for {
		batch, err := s.Ledger.Entries(o.Delivery.Through, int(min(batchSize, o.Waiting)))
		if err != nil || len(batch) == 0 {
			return err
		}
		failed := deliver(ctx, c, ledger.Masked(s.Ledger, batch), o)
		if failed != nil && ctx.Err() == nil {
			return s.fail(o, failed)
		}
		err = s.Ledger.SaveDelivery(s.Config.URL, o.Delivery)
		if err != nil || o.Waiting == 0 || !sleep(ctx, s.rest) {
			return errors.Join(err, ctx.Err())
		}
	}
}

// deliver never repeats a request that was refused for its content: it halves the batch, and strips a single event.
// A collector that refuses even that refuses everything, so no event is ever passed over.
func deliver(ctx context.Context, c *client, batch []ledger.Entry, o *Outcome) *fault {
	now, d := time.Now(), &o.Delivery
	records := make([]logRecord, len(batch))
	for i, entry := range batch {
		records[i] = recordOf(entry, now)
	}
	taken, failed := c.post(ctx, records)
	if failed != nil && failed.ofContent {
		if half := len(batch) / 2; half > 0 {
			if failed := deliver(ctx, c, batch[:half], o); failed != nil {
				return failed
			}
			return deliver(ctx, c, batch[half:], o)
		}
		complaint := failed.cause
		taken, failed = c.post(ctx, []logRecord{strippedRecordOf(batch[0], now)})
		if failed == nil {
			o.Stripped, d.Stripped, d.Complaint = o.Stripped+1, d.Stripped+1, complaint
		}
	}
	if failed != nil {
		return failed
	}
	o.Sent, o.Waiting = o.Sent+int64(len(batch)), o.Waiting-int64(len(batch))
	o.Rejected, d.Rejected = o.Rejected+taken.rejected, d.Rejected+taken.rejected
	d.Through, d.At, d.Failure = batch[len(batch)-1].Seq, time.Now(), nil
	if taken.message != "" {
		d.Complaint = taken.message
	}
	return nil
}

func (s *Sender) fail(o *Outcome, why *fault) error {
	f := &ledger.Failure{Cause: why.cause, At: time.Now(), InARow: 1, Lasting: !why.passing, Asked: why.retryAfter > 0}
	if earlier := o.Delivery.Failure; earlier != nil {
		f.InARow += earlier.InARow
	}
	switch {
	case f.Lasting:
		f.Until = f.At.Add(afterRefusal)
	case f.Asked:
		f.Until = f.At.Add(why.retryAfter)
	default:
		f.Until = f.At.Add(backOff(f.InARow))
	}
	o.Delivery.Failure = f
	return s.Ledger.SaveDelivery(s.Config.URL, o.Delivery)
}

// backOff doubles with each failure, and is spread so that a team's machines do not all come back at once.
func backOff(failures int) time.Duration {
	wait := min(firstBackOff<<min(max(failures-1, 0), 10), longestBackOff)
	return wait/2 + rand.N(wait/2)
}

func waitAfter(f *ledger.Failure) time.Duration {
	if f == nil || f.At.After(time.Now()) { // the clock was set back
		return 0
	}
	return time.Until(f.Until)
}

// isDue reports whether the background may try again. A new token ends the wait after a refusal.
func (s *Sender) isDue(f *ledger.Failure) bool {
	if waitAfter(f) <= 0 {
		return true
	}
	info, err := os.Stat(headersPath(s.Config))
	return f.Lasting && err == nil && info.ModTime().After(f.At) && info.ModTime().Before(time.Now())
}

func sleep(ctx context.Context, wait time.Duration) (wholly bool) {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
