package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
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

	mu              sync.Mutex
	event           ledger.Event
	script          *action.Action // its first action, if that is one
	draft           string         // the file of its first action, which may turn out to be a temporary name
	masked          string
	ran             bool
	dropped, pushed []string // the work that it threw away, and its commands that pushed
}

func (s *Session) newRow() *Row {
	id := timeline.NewID()
	return &Row{ID: id, session: s, event: ledger.Event{Kind: ledger.EventCall, ID: id, Session: s.ID, Agent: s.Agent, Project: s.Timeline.Project, Shallow: s.Shallow, Counts: map[string]int{}}}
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

// Name gives the row the text of its first action. A file that is then renamed goes by its new name.
func (r *Row) Name(a *action.Action) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.event.Command == "" {
		r.event.Command, r.event.Dir, r.event.Time = a.Text(), a.Dir, time.Now()
		r.event.Start = a == r.session.start.Load()
		if a.Depth == action.AtScript {
			r.script = a
		} else if a.Depth == action.AtEffect && a.Effects[0].To == "" {
			r.draft = a.Effects[0].Target
		}
	} else if a.Depth == action.AtEffect && a.Effects[0].Op == action.Rename && a.Effects[0].Target == r.draft {
		r.event.Command = strings.ReplaceAll(r.event.Command, r.draft, a.Effects[0].To)
	}
}

// StartsWith says which action is the agent's own start, which is logged and is no tool call.
func (s *Session) StartsWith(a *action.Action) { s.start.Store(a) }

// Text returns the row's command as it was given.
func (r *Row) Text() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.event.Command
}

// Retry returns how to run the row's command again, or nil if that is no script.
func (r *Row) Retry() *action.Retry {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.script == nil {
		return nil
	}
	return r.session.RetryOf(r.script)
}

// RetryOf returns how to run a script again as this session would.
func (s *Session) RetryOf(a *action.Action) *action.Retry {
	return &action.Retry{Script: a.Script, Dir: a.Dir, Shell: a.Shell, Program: a.Program, Shallow: s.Shallow, RuleFiles: s.RuleFiles, Workspaces: s.Workspaces}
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
	r.noteLosses(a, verdict)
	if level := verdict.Level(); level > r.event.Level {
		r.event.Level, r.event.Rule = level, verdict.Top().Rule
	}
	if a.Depth == action.AtProgram {
		r.event.Counts["programs"]++
	} else if a.Depth == action.AtEffect && verdict.Consequential() {
		r.event.Counts[cmp.Or(counted[a.Effects[len(a.Effects)-1].Op], "opened")]++
	}
}

// noteLosses keeps what a report must name. A script's text counts only where nothing deeper sees what it really does.
func (r *Row) noteLosses(a *action.Action, verdict action.Verdict) {
	if a.Depth == action.AtScript && !a.Shallow {
		return
	}
	for i := range verdict.Findings {
		f := &verdict.Findings[i]
		if a.Getenv("GIT_EXEC_PATH") == "" { // git's own children and hooks only put work aside
			r.dropped = withNew(r.dropped, f.Kept...)
		}
		for _, loss := range f.Losses {
			r.dropped = withNew(r.dropped, loss.Name)
		}
		if f.Pushes {
			r.pushed = withNew(r.pushed, f.Command)
		}
	}
}

// withNew adds the names that a list lacks, up to more than an event has room for.
func withNew(list []string, names ...string) []string {
	const most = 200
	for _, name := range names {
		if len(list) < most && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

// Exited gives the row its exit status, as a shell would report it.
func (r *Row) Exited(status syscall.WaitStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.event.Exit = new(status.ExitStatus())
	if status.Signaled() {
		r.event.Exit = new(128 + int(status.Signal()))
	}
}

// End logs the row, if anything ran.
func (r *Row) End() {
	r.mu.Lock()
	event, ran, dropped, pushed := r.event, r.ran, r.dropped, r.pushed
	event.Counts = maps.Clone(event.Counts)
	r.mu.Unlock()
	if !ran {
		return
	}
	event.Command, _, _ = statement.Split(event.Command)
	r.session.ran.Add(1)
	r.session.Ledger.Note(event)
	event.Counts = nil
	for _, command := range pushed {
		push := event
		push.Kind, push.Command = ledger.EventPushed, command
		r.session.Ledger.Note(push)
	}
	if dropped != nil {
		event.Kind, event.Detail = ledger.EventDropped, strings.Join(dropped, "\n")
		r.session.Ledger.Note(event)
	}
}

// Counts returns how many rows ran, and how many outputs were marked.
func (s *Session) Counts() (ran, marked int) { return int(s.ran.Load()), int(s.marked.Load()) }
