package guard

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"wicket/intercept/hook"
	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/places"
	"wicket/internal/plain"
	"wicket/internal/session"
	"wicket/internal/timeline"
	"wicket/internal/ui/card"
)

// absent is the person behind a hook with no session, whom only the agent can reach.
type absent struct {
	asked atomic.Pointer[action.Request]
}

// Nobody returns a person who is never there.
func Nobody() session.Person { return &absent{} }

func (*absent) Notice(string) {}

func (p *absent) Ask(_ context.Context, request action.Request) (action.Answer, error) {
	p.asked.Store(&request)
	return action.Answer{}, session.ErrNoTerminal
}

// Alone answers one event of an agent that runs outside any session, as in an editor.
// What a session would hold in memory waits in small files for the next event.
func Alone(options session.Options, e *hook.Event, deadline time.Time) (hook.Answer, error) {
	if e.Action == nil {
		return hook.Answer{}, nil
	}
	person := &absent{}
	options.Mode, options.ModeIsDefault, options.Shallow, options.OneEvent = action.Interactive, true, true, true
	s, err := session.Load(options, person, "s_"+digest(options.Agent + e.Session)[:8])
	if err != nil {
		return hook.Answer{}, err
	}
	defer s.Close()
	for _, notice := range s.Rules.Policy().Notices {
		fmt.Fprintln(os.Stderr, "wicket: "+plain.Line(notice)) // for the agent's log of its hooks, which is all that there is
	}
	g := New(s)
	var suspect session.Suspicion
	var suspended string
	recall(s.ID, &suspect)
	s.SetSuspicion(suspect)
	if e.Kind == hook.After && recall(digest(e.Call), &suspended) {
		s.Timeline.Resume(suspended)
		forget(digest(e.Call))
	}

	g.asker.late.stale = recall(s.ID+"-pending", &g.asker.late.awaited)
	answer := g.Hooked(context.Background(), e, deadline)
	g.asker.close()
	if request := person.asked.Load(); request != nil && e.Asks && answer.Deny != "" && g.handOver(e, request) {
		answer = hook.Answer{Ask: card.Render(*request, 80)}
		g.asker.expect(action.Decision{Request: request.ID})
	}
	if awaited := g.asker.late.awaited; len(awaited) > 0 {
		memorise(s.ID+"-pending", awaited)
	} else if awaited != nil {
		forget(s.ID + "-pending")
	}

	for _, started := range g.tools.open {
		suspend(e, started.call.step())
		started.call.row.End()
	}
	suspect = s.Suspicion()
	if suspect.Text != "" {
		memorise(s.ID, suspect)
	} else {
		forget(s.ID)
	}
	return answer, nil
}

// handOver leaves a queued request to the agent's own prompt, which asks only once and can be told to stop asking, and so
// will not do for L3 or an administrator's rule. wicket never hears the answer, so it begins the step now.
func (g *Guard) handOver(e *hook.Event, request *action.Request) bool {
	s := g.session
	verdict := s.Rules.Judge(*e.Action)
	if !request.Verdict.Waivable() || !verdict.Waivable() {
		return false
	}
	step := s.Timeline.Begin(func() timeline.Label { return timeline.Label{ID: request.ID, Command: request.Command} })
	if step.Before(verdict.Changes, timeline.Named) != nil && verdict.Undoable() {
		return false
	}
	step.Approved(request.ID)
	suspend(e, step)
	_, err := s.Ledger.Withdraw(request.ID, "left to the agent's own prompt", ledger.Operator{By: s.Agent})
	return err == nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base32.StdEncoding.EncodeToString(sum[:15])
}

// Notes are only hints, so one that is lost or unreadable counts as none.
func notePath(name string) string { return filepath.Join(places.State(), "hooks", name) }

func recall(name string, into any) bool {
	text, err := os.ReadFile(notePath(name))
	return err == nil && json.Unmarshal(text, into) == nil
}

func forget(name string) { _ = os.Remove(notePath(name)) }

func memorise(name string, value any) {
	notes, _ := os.ReadDir(notePath(""))
	for _, note := range notes {
		if info, err := note.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			forget(note.Name())
		}
	}
	if text, err := json.Marshal(value); err == nil && os.MkdirAll(notePath(""), 0o700) == nil {
		_ = os.WriteFile(notePath(name), text, 0o600)
	}
}

// suspend leaves a step for the hook that comes after the tool.
func suspend(e *hook.Event, step *timeline.Step) {
	if token := step.Suspend(); token != "" {
		memorise(digest(e.Call), token)
	}
}
