package export

import (
	"context"
	"os"
	"sync"
	"time"

	"wicket/internal/ledger"
	"wicket/internal/secrets"
	"wicket/rules/policy"
)

const (
	gathering        = time.Second           // how long events collect before a session sends them
	betweenBatches   = 50 * time.Millisecond // a backlog leaves the processor to the agent
	afterLedgerFault = 15 * time.Second
)

// A Background sends for one session. With no collector set it opens and starts nothing.
type Background struct {
	State   string          // the ledger's folder
	Secrets *secrets.Finder // the session's, which learns of each new token

	mu       sync.Mutex
	config   policy.Export
	cancel   context.CancelFunc
	ended    bool
	giveWay  func() // set if this session is the ledger's NextSender
	stopping context.CancelFunc
	running  sync.WaitGroup
}

// Follow starts, changes or stops the sending, and returns at once.
func (b *Background) Follow(config policy.Export) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended || config == b.config {
		return
	}
	if b.cancel != nil {
		b.cancel()
	}
	b.config = config
	if config.URL == "" {
		return
	}
	wanted, cancel := context.WithCancel(context.Background())
	live, stop := context.WithCancel(wanted)
	b.cancel, b.stopping = cancel, stop
	b.running.Go(func() { b.keepSending(wanted, live, b.sender(config)) })
}

// sender has a connection of its own, so that no decision queues behind a batch.
func (b *Background) sender(config policy.Export) *Sender {
	return &Sender{Config: config, Ledger: ledger.Open(b.State), rest: betweenBatches}
}

// keepSending lets an attempt outlast the session, but not the setting.
func (b *Background) keepSending(wanted, live context.Context, s *Sender) {
	defer s.Ledger.Close()
	if !sleep(live, gathering) {
		return
	}
	arrivals := s.Ledger.Arrivals(live)
	for {
		MaskTokens(s.Config, b.Secrets)
		if s.takeTurn(wanted) {
			select {
			case <-arrivals:
			case <-live.Done():
			}
		}
		if !sleep(live, gathering) {
			return
		}
	}
}

// takeTurn makes one attempt unless another process is at it, and reports whether all was sent.
func (s *Sender) takeTurn(ctx context.Context) bool {
	release, _ := s.Ledger.Take(ledger.Sender)
	if release == nil {
		return false
	}
	defer release()
	return s.attemptIfDue(ctx, gathering/2) // many sessions send little more often than one
}

// attemptIfDue tells nobody of a failure: `wicket doctor` and `wicket export` do.
func (s *Sender) attemptIfDue(ctx context.Context, spacing time.Duration) (sentAll bool) {
	if time.Since(s.ledgerFailed) < afterLedgerFault {
		return false
	}
	last, err := s.Ledger.LastDelivery(s.Config.URL)
	if err == nil && (!s.isDue(last.Failure) || time.Since(last.At).Abs() < spacing) {
		return false
	}
	var o Outcome
	if err == nil {
		err = s.attempt(ctx, &o)
	}
	if err != nil { // on a full disk, the same batch would go out every second
		s.ledgerFailed = time.Now()
	}
	return err == nil && o.Waiting == 0
}

// End is called once the session's last event is stored, and returns at once.
// Of all ended sessions only one waits for a turn, since it will send the others' events too.
func (b *Background) End() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.ended && b.config.URL != "" {
		b.stopping()
		b.giveWay, _ = ledger.Open(b.State).Take(ledger.NextSender)
	}
	b.ended = true
}

// Finish makes a last attempt after End, in a process that nobody waits for any more.
func (b *Background) Finish() {
	b.running.Wait()
	if b.giveWay == nil {
		return
	}
	s := b.sender(b.config)
	defer s.Ledger.Close()
	time.Sleep(gathering)
	for deadline := time.Now().Add(2 * requestTimeout); time.Now().Before(deadline); time.Sleep(turnPoll) {
		release, err := s.Ledger.Take(ledger.Sender)
		if err != nil {
			break
		} else if release != nil {
			defer release()
			b.giveWay()
			s.attemptIfDue(context.Background(), 0)
			return
		}
	}
	b.giveWay()
}

// Withhold keeps all sessions from sending a scratch ledger. Remove the folder before calling release.
func Withhold(state string) (release func(), err error) {
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, err
	}
	book := ledger.Open(state)
	now, err := book.Take(ledger.Sender)
	if err != nil {
		return nil, err
	}
	next, err := book.Take(ledger.NextSender)
	if err != nil {
		now()
		return nil, err
	}
	return func() { now(); next() }, nil
}
