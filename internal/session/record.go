package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/statement"
)

// A record becomes the log's one row for a tool call, or for a burst of work between them.
type record struct {
	owner *Session
	id    string // names its kept copies

	writing sync.Mutex
	event   ledger.Event
	masked  string
	ran     bool
}

func (r *record) start(s *Session) {
	r.owner, r.id = s, newID("r_")
	r.event = ledger.Event{Kind: ledger.EventCall, ID: r.id, Session: s.ID, Agent: s.Agent, Counts: map[string]int{}}
}

// name gives the record the text of its first action.
func (r *record) name(a *action.Action) {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.event.Command == "" {
		r.event.Command, r.event.Dir, r.event.Time = a.Text(), a.Dir, time.Now()
	}
}

func (r *record) text() string {
	r.writing.Lock()
	defer r.writing.Unlock()
	return r.event.Command
}

func (r *record) maskedCommand() string {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.masked == "" {
		command, _, _ := statement.Split(r.event.Command)
		r.masked = r.owner.secrets.Mask(command)
	}
	return r.masked
}

var counted = map[action.Op]string{
	action.Create: "written", action.Edit: "written", action.Append: "written", action.Overwrite: "written",
	action.Delete: "deleted", action.Rename: "renamed", action.Link: "linked", action.Chmod: "modes", action.Chown: "modes",
}

func (r *record) add(h *hearing) {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.ran = true
	if level := h.verdict.Level(); level > r.event.Level {
		r.event.Level, r.event.Rule = level, h.verdict.Top().Rule
	}
	if h.Depth == action.AtProgram {
		r.event.Counts["programs"]++
	} else if h.Depth == action.AtEffect && consequential(h) {
		r.event.Counts[cmp.Or(counted[h.Effects[len(h.Effects)-1].Op], "opened")]++
	}
}

func (r *record) end() {
	r.writing.Lock()
	event, ran := r.event, r.ran
	event.Counts = maps.Clone(event.Counts)
	r.writing.Unlock()
	if ran {
		event.Command, _, _ = statement.Split(event.Command)
		r.owner.tally.ran[event.Level].Add(1)
		r.owner.Ledger.Note(event)
	}
}

// consequential is false of work on temporary files, caches and the agent's own state.
func consequential(h *hearing) bool {
	return slices.ContainsFunc(h.verdict.Findings, func(f action.Finding) bool { return f.Level > action.L0 && !f.Background })
}

// between gathers what happens outside tool calls: the agent's own file tools, or commands typed at a shell.
type between struct {
	mu     sync.Mutex
	record *record
}

func (b *between) current(s *Session) *record {
	const burst = time.Second
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.record == nil {
		b.record = &record{}
		b.record.start(s)
		time.AfterFunc(burst, func() { b.end(); s.settle() })
	}
	return b.record
}

func (b *between) end() {
	b.mu.Lock()
	ended := b.record
	b.record = nil
	b.mu.Unlock()
	if ended != nil {
		ended.end()
	}
}

// record returns the record that an action belongs to.
func (sc *scope) record(h *hearing) *record {
	var r *record
	if sc.call != nil {
		r = &sc.call.record
	} else if tools := sc.session.toolsAtWork(); len(tools) > 0 {
		r = &tools[len(tools)-1].record
	} else {
		r = sc.session.between.current(sc.session)
	}
	r.name(h.Action)
	return r
}

// ran notes an action that is being released.
func (sc *scope) ran(h *hearing) {
	if h.Depth == action.AtEffect {
		// A draft in a temporary folder may be moved into the project. What an install unpacks by the thousand is not.
		const mostDrafts = 256
		if junk := onlyJunk(h.verdict); !junk || sc.lasting || sc.junkFiles.Add(1) <= mostDrafts {
			for _, effect := range h.Effects {
				sc.session.noteMade(effect, junk)
			}
		}
	} else {
		sc.rememberHarmless(h)
		sc.rememberRunning(h)
	}
	if sc.call != nil && h.Shallow {
		sc.call.expect(h.verdict)
	}
	if sc.call != nil || !h.Actor.Helper && consequential(h) {
		sc.record(h).add(h)
	}
	if sc.call != nil && h.approval != nil && slices.ContainsFunc(h.verdict.Asking(), func(f action.Finding) bool { return f.Reveals }) {
		sc.call.revealed.Store(true)
	}
}

// A tally counts a session's work, for the line at exit.
type tally struct {
	ran    [action.L3 + 1]atomic.Int64
	marked atomic.Int64
}

// Summary sums up the session, and says whether anything was refused or left waiting. It is empty if nothing happened.
func (s *Session) Summary() (line string, failed bool) {
	var parts []string
	var ran int64
	for level := range s.tally.ran {
		ran += s.tally.ran[level].Load()
	}
	if ran > 0 {
		parts = append(parts, fmt.Sprintf("%d ran", ran))
	}
	decided := s.gate.Summary()
	if text := decided.String(); text != "" {
		parts = append(parts, text)
	}
	if marked := s.tally.marked.Load(); marked > 0 {
		parts = append(parts, fmt.Sprintf("%d marked as suspect", marked))
	}
	return strings.Join(parts, ", "), decided.Failed()
}
