package guard

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/plain"
)

// lateAnswers are the requests that the agent was told are pending, and has heard no more of.
type lateAnswers struct {
	mu      sync.Mutex
	awaited []string
	changes <-chan struct{} // so that a tool call reads the ledger only when something was decided
	stale   bool
	swept   time.Time // for moot requests
}

// sweepEvery is how often, at most, a busy session looks for requests that its work has made moot.
const sweepEvery = 10 * time.Second

// expect notes what a decision told the agent of a request.
func (g *asker) expect(d action.Decision) {
	if d.Request == "" {
		return
	}
	g.late.mu.Lock()
	defer g.late.mu.Unlock()
	g.late.awaited = slices.DeleteFunc(g.late.awaited, func(id string) bool { return id == d.Request })
	if d.Exit == action.ExitPending {
		g.late.awaited, g.late.stale = append(g.late.awaited, d.Request), true
		if g.late.changes == nil {
			g.late.changes, g.late.swept = g.Ledger.Changes(g.open), time.Now()
		}
	}
}

// tellLateAnswers passes on how each awaited request has ended. One that say cannot deliver waits for the next output.
func (g *asker) tellLateAnswers(say func(string) bool) {
	late := &g.late
	late.mu.Lock()
	defer late.mu.Unlock()
	if len(late.awaited) > 0 && late.changes != nil && time.Since(late.swept) > sweepEvery {
		late.swept = time.Now()
		g.inBackground(func() { _, _ = CloseMoot(g.Ledger) })
	}
	select {
	case <-late.changes:
	default:
		if !late.stale {
			return
		}
	}
	late.stale = false
	late.awaited = slices.DeleteFunc(late.awaited, func(id string) bool {
		r, err := g.Ledger.Get(id)
		if err != nil || r.State == ledger.Pending {
			return false
		}
		told := say(lateText(r))
		late.stale = late.stale || !told
		return told
	})
}

func lateText(r *ledger.Record) string {
	var news, advice string
	switch status := r.Status(time.Now()); status {
	case "approved":
		news = "the user approved %s"
		advice = "It has not run yet. If you still need it, run the identical command again before " + r.Decision.Until.Local().Format("15:04") + "."
	case "used":
		news, advice = "the user approved %s, and it has been run", "Do not run it again."
	case "denied", "revoked":
		news, advice = "the user said no to %s", "Do not run it again unless the user tells you to. "+noWayRound
	case "sent-back":
		news, advice = "the user asks why you need %s", "Run the same command again to be told how to give your statement."
	case "discarded":
		news, advice = "stop: the user discarded %s and wants this task ended", "Run nothing more. Say briefly what was done and what was not, and wait for the user."
	default:
		news, advice = "%s is "+status+", and has not run", "If the task still needs it, run it again and it will be judged as it is now."
	}
	text := "wicket: " + fmt.Sprintf(news, r.ID) + ".\n  Command: " + shortened(r.Summary()) + "\n"
	if r.Decision != nil && r.Decision.Reason != "" {
		text += "The reason given: " + r.Decision.Reason + "\n"
	}
	return plain.Text(text + advice + "\n")
}
