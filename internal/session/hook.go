package session

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"wicket/intercept"
	"wicket/intercept/hook"
	"wicket/intercept/shim"
	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/probe"
	"wicket/rules/argv"
)

// A use is one use of a tool, from the hook before it to the hook after it.
type use struct {
	call         *call // nil for a quiet tool
	key          string
	conversation string
	script, dir  string // of a shell command
	effects      []action.Effect
	until        time.Time
	relayed      bool // a shim has taken the call over, and ends it
	ended        bool
}

// uses are the tools that are running, oldest first. Not every agent reports one that failed, so they also expire.
type uses struct {
	mu     sync.Mutex
	open   []*use
	hooked bool // the session's own hooks have been heard from, so they report every tool
}

// change runs f on the uses, once the expired ones have ended.
func (u *uses) change(now time.Time, f func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.open = slices.DeleteFunc(u.open, func(old *use) bool {
		expired := now.After(old.until)
		if expired {
			old.end()
		}
		return expired
	})
	f()
}

func (u *uses) newest(test func(*use) bool) *use {
	for _, open := range slices.Backward(u.open) {
		if test(open) {
			return open
		}
	}
	return nil
}

func (u *uses) endAll() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, open := range u.open {
		open.end()
	}
	u.open = nil
}

func (u *use) end() {
	if !u.ended && !u.relayed && u.call != nil {
		u.call.End()
	}
	u.ended = true
}

// Hooked answers an event of the agent's hooks. A request that waits is pending by the deadline.
func (s *Session) Hooked(ctx context.Context, e *hook.Event, deadline time.Time) hook.Answer {
	if e.ForRun && s.KnownAgent {
		s.uses.change(time.Now(), func() { s.uses.hooked = true })
	}
	switch {
	case e.Kind == hook.Prompt:
		s.prompted(e)
	case e.Action != nil && e.Action.Depth == action.AtScript && !s.Shallow:
		// The kernel sees the shell itself, and relays its output.
	case e.Kind == hook.Before && e.Action != nil && opensShell(e.Action.Script):
		return hook.Answer{Deny: "wicket: not run: " + shim.ErrReadsCommands.Error()}
	case e.Kind == hook.Before:
		if decision := s.before(ctx, e, deadline); !decision.Run {
			return hook.Answer{Deny: refusalText(decision)}
		}
	case e.Kind == hook.After:
		return s.after(e)
	}
	return hook.Answer{}
}

// opensShell is true of a command that only starts a shell, for the agent to type into where no hook sees it.
func opensShell(script string) bool {
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(script), "exec "))
	return len(words) > 0 && !strings.ContainsAny(script, "<;&|") && argv.ReadsCommands(words[0], words)
}

func refusalText(decision action.Decision) string {
	if decision.Message == "" { // to an agent, no reason means no refusal
		return "wicket: not run."
	}
	return strings.TrimSuffix(decision.Message, "\n")
}

func (s *Session) before(ctx context.Context, e *hook.Event, deadline time.Time) action.Decision {
	started, decision := &use{key: e.Call, conversation: e.Session}, action.Decision{Run: true}
	if a := e.Action; a != nil {
		a.Shallow, a.Deadline, a.Actor.Agent = s.Shallow, deadline, a.Depth == action.AtTool
		if a.Depth == action.AtScript {
			a.Env, a.Shell = s.AgentEnv(), cmp.Or(a.Shell, s.Shell)
		}
		started.call, started.script, started.dir = s.Root().ToolCall(true).(*call), a.Script, a.Dir
		started.effects = a.Effects
		started.call.record.name(briefForm(a))
		if decision = started.call.Decide(ctx, a).Decision; !decision.Run {
			started.end()
			return decision
		}
	}
	started.until = time.Now().Add(s.Rules.Settings().ApprovalWindow)
	s.uses.change(time.Now(), func() { s.uses.open = append(s.uses.open, started) })
	return decision
}

// briefForm keeps the content of written files out of the log.
func briefForm(a *action.Action) *action.Action {
	if len(a.Effects) == 0 {
		return a
	}
	targets := make([]string, len(a.Effects))
	for i, effect := range a.Effects {
		targets[i] = effect.Target
	}
	return &action.Action{Depth: action.AtTool, Dir: a.Dir, Tool: a.Tool, Input: action.Quote(slices.Compact(targets))}
}

func (s *Session) after(e *hook.Event) (answer hook.Answer) {
	var relayed, revealed bool
	s.uses.change(time.Now(), func() {
		if done := s.uses.newest(func(u *use) bool { return u.key == e.Call && !u.ended }); done != nil {
			relayed, revealed = done.relayed, done.call != nil && done.call.revealed.Load()
			done.end()
			done.until = time.Now().Add(briefly) // the shell of a background command may be slower than this hook
		}
	})
	answer.Notes = s.TakeUnsaid()
	if relayed || len(e.Texts) == 0 {
		return answer
	}
	command, known := briefForm(e.Action).Text(), s.secrets.Current()
	for _, text := range e.Texts {
		if !revealed {
			text = known.Mask(text)
		}
		var marked strings.Builder
		probed := s.Probed(&marked, command)
		_, _ = io.WriteString(probed, text)
		if _ = probed.Close(); probed.Hits() > 0 {
			answer.Mark = probe.Closing // it quotes nothing, since agents give a hook's words more weight than a tool's
		}
		answer.Texts = append(answer.Texts, marked.String())
	}
	if slices.Equal(answer.Texts, e.Texts) {
		answer.Texts = nil
	}
	return answer
}

// ShimCall returns the call that a shim's shell belongs to, and whether the hook has already released this very command.
// Otherwise, as when an agent rewrites a command, it is a new call in which that answer still holds.
func (s *Session) ShimCall(a *action.Action, knownAgent bool) (_ intercept.Call, released bool) {
	from := s.Root()
	s.uses.change(time.Now(), func() {
		waiting := func(u *use) bool { return u.script != "" && !u.relayed }
		found := s.uses.newest(func(u *use) bool {
			return waiting(u) && !u.ended && strings.TrimSpace(u.script) == strings.TrimSpace(a.Script) && files.Same(u.dir, a.Dir)
		})
		if released = found != nil; !released {
			found = s.uses.newest(waiting)
		}
		if found != nil {
			from, found.relayed = found.call, true
		}
	})
	if released {
		return from.(intercept.Call), true
	}
	return from.ToolCall(knownAgent), false
}

// RunningCall returns the scope of the latest shell command that a hook released, or else the agent's own.
func (s *Session) RunningCall() (scope intercept.Scope) {
	scope = s.Root()
	s.uses.change(time.Now(), func() {
		if running := s.uses.newest(func(u *use) bool { return u.script != "" && !u.ended }); running != nil {
			scope = running.call
		}
	})
	return scope
}

// toolsAtWork returns the calls of the tools that the agent is carrying out by itself. What the kernel
// sees the agent do meanwhile is their work, so it is neither asked about nor logged a second time.
func (s *Session) toolsAtWork() (calls []*call) {
	now := time.Now()
	s.uses.mu.Lock()
	defer s.uses.mu.Unlock()
	for _, open := range s.uses.open {
		if open.call != nil && open.script == "" && !open.ended && now.Before(open.until) {
			calls = append(calls, open.call)
		}
	}
	return calls
}

// readsForItself is true of the agent's own read of a file that no running tool could be after. Agents look at
// a file before they call the hook about it, and load their settings again. The hook judges what the model asks for.
func (sc *scope) readsForItself(a *action.Action) bool {
	if sc.call != nil || a.Depth != action.AtEffect || !a.Actor.Agent || len(a.Effects) != 1 || a.Effects[0].Op != action.Read {
		return false
	}
	u := &sc.session.uses
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.hooked && u.newest(func(open *use) bool {
		leadsThere := func(e action.Effect) bool { return files.Within(a.Effects[0].Target, e.Target) }
		return !open.ended && (len(open.effects) == 0 || slices.ContainsFunc(open.effects, leadsThere))
	}) == nil
}

// prompted takes a prompt for the user's, unless a shell command or a tool of another conversation is running: that may have written it.
func (s *Session) prompted(e *hook.Event) {
	s.uses.change(time.Now(), func() {
		if s.uses.newest(func(u *use) bool { return !u.ended && (u.script != "" || u.conversation != e.Session) }) == nil {
			s.Heard(e.Prompt)
		}
	})
}
