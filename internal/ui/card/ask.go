package card

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
)

// A Terminal is a blank screen in raw mode, and its keyboard.
type Terminal interface {
	io.Writer
	Size() (columns, rows int)
	// Keys delivers the keys that arrived together, each one character or one
	// escape sequence. The opening mark of a bracketed paste stands for all of it.
	Keys() <-chan []string
	Resized() <-chan struct{}
}

// ErrLeft says that the person left a card with Ctrl-C, deciding nothing.
var ErrLeft = errors.New("left without an answer")

const (
	// quiet is how long the keyboard must rest, with the card showing, before keys count.
	quiet = 500 * time.Millisecond
	// settle is how long after Enter more text shows that it was part of a paste.
	settle = 20 * time.Millisecond
	// longestBurst is the most keys that arrive at once when they are typed or scripted.
	longestBurst = 512

	pasteMark = "\x1b[200~"
	interrupt = "\x03"
	redraw    = "\x0c"
)

// Ask rings the bell, shows a request's card, and waits for an answer or for
// ctx to end. Ctrl-C answers no, since an agent is waiting.
func Ask(ctx context.Context, terminal Terminal, request action.Request) (action.Answer, error) {
	if _, err := io.WriteString(terminal, "\a"); err != nil {
		return action.Answer{}, err
	}
	answer, err := Review(ctx, terminal, request)
	if errors.Is(err, ErrLeft) {
		return action.Answer{Word: action.No}, nil
	}
	return answer, err
}

// Review is Ask for a request that the person opened themselves.
// It rings no bell, and Ctrl-C returns ErrLeft.
func Review(ctx context.Context, terminal Terminal, request action.Request) (action.Answer, error) {
	d := &dialogue{view: newView(terminal, request), verdict: request.Verdict, rested: time.NewTimer(quiet)}
	defer d.rested.Stop()
	for d.answer.Word == "" {
		if err := d.draw(); err != nil {
			return action.Answer{}, err
		}
		select {
		case <-ctx.Done():
			return action.Answer{}, ctx.Err()
		case <-terminal.Resized():
			d.view.measure()
		case <-d.rested.C:
			// On a busy machine, keys may have been waiting as long as the timer.
			if len(terminal.Keys()) == 0 {
				d.line = &editor{}
			}
		case keys := <-terminal.Keys():
			if err := d.take(burst(keys, terminal.Keys())); err != nil {
				return action.Answer{}, err
			}
		}
	}
	return d.answer, nil
}

func isEnter(key string) bool { return key == "\r" || key == "\n" }

// burst adds to keys whatever follows their Enter faster than a person could type it.
func burst(keys []string, more <-chan []string) []string {
	if !slices.ContainsFunc(keys, isEnter) {
		return keys
	}
	for settled := time.After(settle); ; {
		select {
		case next := <-more:
			keys = append(keys, next...)
		case <-settled:
			for range len(more) { // on a busy machine both were ready
				keys = append(keys, <-more...)
			}
			return keys
		}
	}
}

// pasted recognises a paste, also from a terminal that does not mark them:
// no typing goes on past Enter in the same instant. One short line cannot be
// told from typing over a slow link, and counts as typing.
func pasted(keys []string) bool {
	if len(keys) > longestBurst || slices.Contains(keys, pasteMark) {
		return true
	}
	enter := slices.IndexFunc(keys, isEnter)
	return enter >= 0 && slices.ContainsFunc(keys[enter:], func(key string) bool { return !isEnter(key) })
}

// A dialogue is the state of one card's questioning.
type dialogue struct {
	view    *view
	verdict action.Verdict
	rested  *time.Timer
	line    *editor // nil until the keyboard has been quiet
	name    string  // what to type in L3's second step, once that has begun
	hint    string
	answer  action.Answer
}

func (d *dialogue) draw() error {
	question := choices(d.view.request.Verdict)
	if d.name != "" {
		question = "To run it, type the target's name: " + d.name + "  (or no)"
	}
	return d.view.draw(d.hint, question, d.line)
}

func (d *dialogue) take(keys []string) error {
	keys = slices.DeleteFunc(keys, d.view.scroll)
	if pasted(keys) {
		d.line, d.hint = nil, "A paste answers nothing. Type your answer."
	} else if d.line == nil && d.hint == "" && len(keys) > 0 {
		d.hint = "Keys typed as the card appeared were ignored."
	}
	if d.line == nil {
		d.rested.Reset(quiet)
		return nil
	}
	for _, key := range keys {
		switch {
		case key == interrupt:
			return ErrLeft
		case key == redraw:
			d.view.measure()
		case isEnter(key):
			d.enter(strings.TrimSpace(string(d.line.text)))
			return nil
		default:
			d.line.press(key)
		}
	}
	return nil
}

func (d *dialogue) enter(line string) {
	d.line = &editor{}
	if line == "" {
		return
	}
	if line == d.name {
		d.answer = action.Answer{Word: action.Confirm}
		return
	}
	answer, hint := Parse(line, d.verdict)
	switch approves := answer.Word == action.Confirm; {
	case d.name != "" && (approves || hint != ""):
		d.hint = "That is not the target's name."
	case approves && d.verdict.Level() == action.L3:
		d.name, d.hint = TargetName(d.view.request), ""
	default:
		d.answer, d.hint = answer, hint
	}
}
