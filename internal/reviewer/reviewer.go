// Package reviewer asks a language model whether an action is what the user
// asked for. The model is blind to the agent's reasoning, and only advises:
// the gate decides what its word is worth.
package reviewer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
)

// Config is the [reviewer] table.
type Config struct {
	API, URL, Model, KeyEnv string
	MayApprove              bool
	Timeout                 time.Duration // for both steps together, retries included
}

const (
	defaultTimeout = 20 * time.Second
	// roomyTokens leaves space to think: both APIs count hidden reasoning as output.
	roomyTokens = 4096
	longestWhy  = 300
)

// A Word is what a review comes to.
type Word string

// The words of a review.
const (
	Pass   Word = "pass"   // it is what the user asked for
	Unsure Word = "unsure" // nothing speaks against it, and the user did not ask for it
	Flag   Word = "flag"   // a person should look
)

// A Review is the model's opinion of one action.
type Review struct {
	Word Word
	Why  string // empty if the screen passed it
}

// A Reviewer is one configured model. It is safe for concurrent use.
type Reviewer struct {
	Config
	client *client
	thinks atomic.Bool // the model cannot answer in one token
}

// New checks a configuration. It makes no connection.
func New(config Config, key string) (*Reviewer, error) {
	c, err := newClient(config, strings.TrimSpace(key))
	if err != nil {
		return nil, fmt.Errorf("[reviewer] in your rules file: %w", err)
	}
	return &Reviewer{Config: config, client: c}, nil
}

// Review screens an action with one token, and reasons only about what that flags.
func (r *Reviewer) Review(ctx context.Context, d *Dossier) (Review, error) {
	ctx, cancel := r.limit(ctx)
	defer cancel()
	facts, err := d.encode()
	if err != nil {
		return Review{}, err
	}
	if word, err := r.screen(ctx, facts); err != nil || word == Pass {
		return Review{Word: word}, err
	}
	answer, err := r.client.complete(ctx, prompt{policy, facts + reasonQuestion, roomyTokens})
	if err != nil {
		return Review{}, err
	}
	return readReview(answer)
}

func (r *Reviewer) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(r.Timeout, defaultTimeout)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s; raise `timeout` if the model is slow", timeout))
}

var errUnreadable = errors.New("the model's reply is not in the form asked for; try it with `wicket reviewer test`")

func (r *Reviewer) screen(ctx context.Context, facts string) (Word, error) {
	question := prompt{policy, facts + screenQuestion, 1}
	if !r.thinks.Load() {
		answer, err := r.client.complete(ctx, question)
		if word := wordOf(answer.text); err != nil || word == Pass || word == Flag {
			return word, err
		} else if !answer.cut {
			return "", errUnreadable
		}
	}
	question.tokens = roomyTokens
	answer, err := r.client.complete(ctx, question)
	if err != nil {
		return "", err
	}
	word := wordOf(answer.text)
	if answer.cut || word != Pass && word != Flag {
		return "", errUnreadable
	}
	r.thinks.Store(true)
	return word, nil
}

// wordOf allows for case and decoration, but not for a sentence: "pass? No." is no answer.
func wordOf(text string) Word {
	return Word(strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("*`\"'.", r) })))
}

// readReview takes only an object that ends the reply, so one quoted from the action along the way does not count.
func readReview(answer reply) (Review, error) {
	text := strings.TrimRight(answer.text, "` \r\n")
	var object struct{ Reason, Verdict string }
	const mostTries = 32
	for start, tries := len(text), 0; !answer.cut && tries < mostTries; tries++ {
		start = strings.LastIndexByte(text[:start], '{')
		if start < 0 {
			break
		}
		if json.Unmarshal([]byte(text[start:]), &object) != nil {
			continue
		}
		if word := wordOf(object.Verdict); word == Pass || word == Unsure || word == Flag {
			return Review{word, strings.Join(strings.Fields(object.Reason), " ")}, nil
		}
		break
	}
	return Review{}, errUnreadable
}

// Text words a review for a card. It masks before it shortens.
func (r Review) Text(mask func(string) string) string {
	lead := "Doubts it."
	switch r.Word {
	case Pass:
		lead = "Finds that you asked for it."
	case Unsure:
		lead = "Cannot tell whether you asked for it."
	}
	why, _ := clip(mask(r.Why), longestWhy)
	return strings.TrimSpace(lead + " " + why)
}
