package reviewer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"wicket/internal/retryafter"
)

const (
	mostRetries  = 2
	firstBackOff = 500 * time.Millisecond
	mostFailures = 3
	restTime     = 30 * time.Second
	longestRest  = 10 * time.Minute
)

type connectionError struct{ error }

func (e *connectionError) Error() string {
	return fmt.Sprintf("%v; check `url`, and that the server is running", e.error)
}

type statusError struct {
	status int
	header http.Header
	body   string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the server answered %d", e.status)
	switch {
	case e.status == http.StatusUnauthorized || e.status == http.StatusForbidden:
		return text + "; check the key that key_env names" // the server's own words quote part of it
	case e.status < http.StatusBadRequest:
		return text + ", and redirects are not followed; set `url` to the final address"
	}
	var failure struct{ Error struct{ Message string } }
	if json.Unmarshal([]byte(e.body), &failure) == nil && failure.Error.Message != "" {
		said, _ := clip(failure.Error.Message, longestWhy)
		text += fmt.Sprintf(": %q", said)
	}
	if e.status == http.StatusNotFound {
		text += "; check `url` and `model`"
	}
	return text
}

// passing reports whether the same request may succeed later. A spent budget also comes as 429, and does not pass.
func (e *statusError) passing() bool {
	if told := e.header.Get("X-Should-Retry"); told != "" {
		return told == "true"
	}
	if e.status == http.StatusTooManyRequests {
		return !strings.Contains(e.body, "insufficient_quota") && !strings.Contains(e.body, "spend_limit")
	}
	return e.status == http.StatusRequestTimeout || e.status == http.StatusConflict || e.status >= http.StatusInternalServerError
}

// retryAfter returns how long the server asked to be left alone, or zero.
func retryAfter(err error) time.Duration {
	refusal, ok := errors.AsType[*statusError](err)
	if !ok {
		return 0
	}
	return retryafter.In(refusal.header)
}

// retry gives up at once rather than begin a wait that would outlast ctx: a command is held meanwhile.
func retry(ctx context.Context, send func() (reply, error)) (reply, error) {
	for attempt := 0; ; attempt++ {
		answer, err := send()
		refusal, refused := errors.AsType[*statusError](err)
		_, unreached := errors.AsType[*connectionError](err)
		if again := unreached || refused && refusal.passing(); !again || attempt == mostRetries {
			return answer, err
		}
		wait := retryAfter(err)
		if wait <= 0 {
			wait = firstBackOff << attempt
			wait -= rand.N(wait / 4)
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return answer, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return answer, err
		}
	}
}

// A rest keeps a server that is down, or has asked for time, from delaying every command.
type rest struct {
	mu       sync.Mutex
	failures int
	until    time.Time
	cause    error
}

func (r *rest) check() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Now().Before(r.until) {
		return r.cause
	}
	return nil
}

func (r *rest) note(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A complaint about one request says nothing of the next.
	if err == nil || errors.Is(err, errDeclined) || complains(err, "") {
		r.failures = 0
		return
	}
	length := min(retryAfter(err), longestRest)
	r.failures++
	if r.failures >= mostFailures {
		length = max(length, restTime)
	}
	r.until, r.cause = time.Now().Add(length), err
}
