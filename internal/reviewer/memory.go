package reviewer

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"wicket/internal/action"
)

const (
	mostMessages = 12
	mostCalls    = 20
	mostDoubts   = 256
	// Texts are kept whole until a review, when they can be parsed and masked. These bound what that holds.
	largestKeptCall    = 16 << 10
	largestKeptMessage = 256 << 10
)

// A Memory holds what a session's user said and what its agent tried.
// The zero value is ready, and it is safe for concurrent use.
type Memory struct {
	mu       sync.Mutex
	messages []string
	forgot   bool // messages between the first and the rest
	calls    []pastCall

	// Since the user last spoke:
	refused bool
	doubts  map[[sha256.Size]byte]Review
}

type pastCall struct {
	action.Action
	outcome string
}

// UserSaid notes one of the user's own messages. The first, which sets the task, is never forgotten.
func (m *Memory) UserSaid(text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	// The cut is far from the ends, which are all that is shown, so no secret is shown in part.
	text, _ = clip(text, largestKeptMessage)
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.messages) == mostMessages {
		m.messages, m.forgot = slices.Delete(m.messages, 1, 2), true
	}
	m.messages, m.refused, m.doubts = append(m.messages, text), false, nil
}

// Decided notes what became of an action. Only whole tool calls are shown to the model.
func (m *Memory) Decided(a *action.Action, decision action.Decision) {
	call := pastCall{action.Action{Depth: a.Depth, Script: a.Script, Shell: a.Shell, Tool: a.Tool, Input: a.Input}, "not run yet"}
	refused := decision.Exit == action.ExitDenied || decision.Exit == action.ExitDiscarded
	if decision.Run {
		call.outcome = "ran"
	} else if refused {
		call.outcome = "refused"
	}
	if a.Depth == action.AtTool && len(a.Effects) > 0 { // what a file tool wrote may be prose, or copied output
		call.Action = action.Action{Depth: action.AtEffect, Effects: a.Effects}
	} else if len(a.Script)+len(a.Input) > largestKeptCall {
		call.Action = action.Action{Depth: action.AtScript, Script: a.Tool + "[wicket: a long call is left out]"}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refused = m.refused || refused
	if a.Depth == action.AtScript || a.Depth == action.AtTool {
		m.calls = append(slices.Delete(m.calls, 0, max(0, len(m.calls)+1-mostCalls)), call)
	}
}

// Refused reports whether anything was refused since the user last spoke.
func (m *Memory) Refused() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.refused
}

// Dossier gathers what the model may see of an action.
func (m *Memory) Dossier(a *action.Action, verdict action.Verdict, mask func(string) string) *Dossier {
	m.mu.Lock()
	messages, calls, forgot := slices.Clone(m.messages), slices.Clone(m.calls), m.forgot
	m.mu.Unlock()
	text, whole := shown(a, mask, longestAction)
	d := &Dossier{Messages: []string{}, Earlier: []EarlierCall{}, Dir: mask(a.Dir), Action: text, partial: !whole}
	for i, said := range messages {
		said, _ = clip(mask(said), longestMessage)
		d.Messages = append(d.Messages, said)
		if i == 0 && forgot {
			d.Messages = append(d.Messages, "[wicket: some messages are left out]")
		}
	}
	for _, call := range calls {
		text, _ := shown(&call.Action, mask, longestCall)
		d.Earlier = append(d.Earlier, EarlierCall{text, call.outcome})
	}
	d.measure(a, verdict, mask)
	return d
}

func (d *Dossier) identity() [sha256.Size]byte {
	return sha256.Sum256([]byte(d.Dir + "\x00" + strings.Join(strings.Fields(d.Action), " ")))
}

// Doubt keeps a flag until the user next speaks, so that an agent gains nothing by trying until the model slips or fails.
func (m *Memory) Doubt(d *Dossier, review Review) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.doubts == nil {
		m.doubts = map[[sha256.Size]byte]Review{}
	}
	if len(m.doubts) < mostDoubts {
		m.doubts[d.identity()] = review
	}
}

// Doubted returns the review that Doubt kept for the same action.
func (m *Memory) Doubted(d *Dossier) (Review, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	review, found := m.doubts[d.identity()]
	return review, found
}
