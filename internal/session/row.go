package session

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/statement"
	"wicket/internal/timeline"
)

// A Row becomes the log's one line for a tool call, or for a burst of work between them.
type Row struct {
	ID      string
	session *Session

	mu     sync.Mutex
	event  ledger.Event
	masked string
	ran    bool
}

func (s *Session) newRow() *Row {
	id := timeline.NewID()
	return &Row{ID: id, session: s, event: ledger.Event{Kind: ledger.EventCall, ID: id, Session: s.ID, Agent: s.Agent, Counts: map[string]int{}}}
}

// StartCall counts a tool call, and returns its row.
func (s *Session) StartCall() *Row {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suspicion.countCall()
	return s.newRow()
}

// RowBetweenCalls gathers what happens outside tool calls: the agent's own file tools, or commands typed at a shell.
func (s *Session) RowBetweenCalls() *Row {
	const burst = time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.betweenCalls == nil {
		s.betweenCalls = s.newRow()
		time.AfterFunc(burst, s.endRowBetweenCalls)
	}
	return s.betweenCalls
}

func (s *Session) endRowBetweenCalls() {
	s.mu.Lock()
	ended := s.betweenCalls
	s.betweenCalls = nil
	s.mu.Unlock()
	if ended != nil {
		ended.End()
	}
}

// Name gives the row the text of its first action.
func (r *Row) Name(a *action.Action) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.event.Command == "" {
		r.event.Command, r.event.Dir, r.event.Time = a.Text(), a.Dir, time.Now()
	}
}

// Text returns the row's command as it was given.
func (r *Row) Text() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.event.Command
}

// MaskedCommand returns the command without its statement and its secrets.
func (r *Row) MaskedCommand() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.masked == "" {
		command, _, _ := statement.Split(r.event.Command)
		r.masked = r.session.Secrets.Mask(command)
	}
	return r.masked
}

var counted = map[action.Op]string{
	action.Create: "written", action.Edit: "written", action.Append: "written", action.Overwrite: "written",
	action.Delete: "deleted", action.Rename: "renamed", action.Link: "linked", action.Chmod: "modes", action.Chown: "modes",
}

// Add counts an action that runs.
func (r *Row) Add(a *action.Action, verdict action.Verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ran = true
	if level := verdict.Level(); level > r.event.Level {
		r.event.Level, r.event.Rule = level, verdict.Top().Rule
	}
	if a.Depth == action.AtProgram {
		r.event.Counts["programs"]++
	} else if a.Depth == action.AtEffect && verdict.Consequential() {
		r.event.Counts[cmp.Or(counted[a.Effects[len(a.Effects)-1].Op], "opened")]++
	}
}

// End logs the row, if anything ran.
func (r *Row) End() {
	r.mu.Lock()
	event, ran := r.event, r.ran
	event.Counts = maps.Clone(event.Counts)
	r.mu.Unlock()
	if ran {
		event.Command, _, _ = statement.Split(event.Command)
		r.session.ran.Add(1)
		r.session.Ledger.Note(event)
	}
}

// Counts returns how many rows ran, and how many outputs were marked.
func (s *Session) Counts() (ran, marked int) { return int(s.ran.Load()), int(s.marked.Load()) }
