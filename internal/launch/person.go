package launch

import (
	"context"
	"sync"

	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/session"
)

// A person is the front, as the supervisor's session sees it.
type person struct {
	front *wire.Conn
	gone  chan struct{}

	mu      sync.Mutex
	asked   int
	waiting map[int]chan *action.Answer
}

func (p *person) Notice(text string) { _ = p.front.Send(message{Notice: text}) }

func (p *person) Ask(ctx context.Context, request action.Request) (action.Answer, error) {
	answers := make(chan *action.Answer, 1)
	p.mu.Lock()
	p.asked++
	card := p.asked
	p.waiting[card] = answers
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		delete(p.waiting, card)
		p.mu.Unlock()
		_ = p.front.Send(message{Card: card, TakeDown: true})
	}()
	_ = p.front.Send(message{Card: card, Ask: &request})
	select {
	case answer := <-answers:
		if answer != nil {
			return *answer, nil
		}
	case <-p.gone:
	case <-ctx.Done():
		return action.Answer{}, ctx.Err()
	}
	return action.Answer{}, session.ErrNoTerminal
}

// listen delivers answers, and hands on every other message, until the front is gone.
func (p *person) listen(other func(message)) {
	defer close(p.gone)
	for {
		var m message
		if _, err := p.front.Receive(&m); err != nil {
			return
		}
		p.mu.Lock()
		answers := p.waiting[m.Card]
		p.mu.Unlock()
		if answers != nil {
			answers <- m.Answer
		} else if m.Card == 0 {
			other(m)
		}
	}
}
