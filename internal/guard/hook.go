package guard

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"wicket/intercept"
	"wicket/intercept/hook"
	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/probe"
)

// Hooked answers an event of the agent's hooks. A request that waits is pending by the deadline.
func (g *Guard) Hooked(ctx context.Context, e *hook.Event, deadline time.Time) hook.Answer {
	if e.ForRun && g.session.KnownAgent {
		g.tools.change(time.Now(), func() { g.tools.hooked = true })
	}
	switch {
	case e.Kind == hook.Prompt:
		g.prompted(e)
	case e.Action != nil && e.Action.Depth == action.AtScript && !g.session.Shallow:
		// The kernel sees the shell itself, and relays its output.
	case e.Kind == hook.Before:
		if decision := g.before(ctx, e, deadline); !decision.Run {
			return hook.Answer{Deny: refusalText(decision)}
		}
	case e.Kind == hook.After:
		return g.after(e)
	}
	return hook.Answer{}
}

func refusalText(decision action.Decision) string {
	if decision.Message == "" { // to an agent, no reason means no refusal
		return "wicket: not run."
	}
	return strings.TrimSuffix(decision.Message, "\n")
}

func (g *Guard) before(ctx context.Context, e *hook.Event, deadline time.Time) action.Decision {
	started, decision := &toolUse{key: e.Call, conversation: e.Session}, action.Decision{Run: true}
	if a := e.Action; a != nil {
		a.Shallow, a.Deadline, a.Actor.Agent = g.session.Shallow, deadline, a.Depth == action.AtTool
		if a.Depth == action.AtScript {
			a.Env, a.Shell = g.session.AgentEnv(), cmp.Or(a.Shell, g.session.Shell)
		}
		started.call, started.script, started.dir = g.Root().(*scope).toolCall(true), a.Script, a.Dir
		started.effects = a.Effects
		started.call.row.Name(briefForm(a))
		decision = started.call.Decide(ctx, a).Decision
		if !decision.Run {
			started.end()
			return decision
		}
	}
	started.until = time.Now().Add(g.session.Rules.Settings().ApprovalWindow)
	g.tools.change(time.Now(), func() { g.tools.open = append(g.tools.open, started) })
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

func (g *Guard) after(e *hook.Event) (answer hook.Answer) {
	var relayed, revealed, fromOutside bool
	g.tools.change(time.Now(), func() {
		if done := g.tools.newest(func(u *toolUse) bool { return u.key == e.Call && !u.ended }); done != nil {
			relayed, revealed = done.relayed, done.call != nil && done.call.revealed.Load()
			fromOutside = done.call != nil && done.call.fromOutside.Load()
			if done.call != nil && done.call.early.Load() != nil {
				answer.Notes = []string{*done.call.early.Swap(nil)}
			}
			done.end()
			done.until = time.Now().Add(briefly) // the shell of a background command may be slower than this hook
		}
	})
	answer.Notes = append(answer.Notes, g.session.TakeUnsaid()...)
	g.asker.tellLateAnswers(func(note string) bool {
		answer.Notes = append(answer.Notes, note)
		return true
	})
	if relayed || len(e.Texts) == 0 {
		return answer
	}
	command, known := briefForm(e.Action).Text(), g.session.Secrets.Current()
	for _, text := range e.Texts {
		if !revealed {
			text = known.MaskKnown(text)
		}
		if fromOutside {
			g.session.Reading(command).Add([]byte(known.MaskKnown(text)))
		}
		var marked strings.Builder
		probed := g.session.Probed(&marked, command)
		_, _ = io.WriteString(probed, text)
		_ = probed.Close()
		if probed.Hits() > 0 {
			answer.Mark = probe.Closing // it quotes nothing, since agents give a hook's words more weight than a tool's
		}
		answer.Texts = append(answer.Texts, marked.String())
	}
	if slices.Equal(answer.Texts, e.Texts) {
		answer.Texts = nil
	}
	return answer
}

// ShimCall returns the call that a shim's shell belongs to: the one in which the hook has released this very command.
// Otherwise, as when an agent rewrites a command, it is a new call in which that answer still holds.
func (g *Guard) ShimCall(a *action.Action, knownAgent bool) intercept.Call {
	from, released := g.Root(), false
	g.tools.change(time.Now(), func() {
		waiting := func(u *toolUse) bool { return u.script != "" && !u.relayed }
		found := g.tools.newest(func(u *toolUse) bool {
			return waiting(u) && !u.ended && strings.TrimSpace(u.script) == strings.TrimSpace(a.Script) && files.Same(u.dir, a.Dir)
		})
		released = found != nil
		found = cmp.Or(found, g.tools.newest(waiting))
		if found != nil {
			from, found.relayed = found.call, true
		}
	})
	if released {
		return releasedCall{from.(*toolCall)}
	}
	return from.ToolCall(knownAgent)
}

// A releasedCall has had its script decided on, and does not decide again.
type releasedCall struct{ *toolCall }

func (releasedCall) Decide(context.Context, *action.Action) intercept.Ruling {
	return intercept.Ruling{Decision: action.Decision{Run: true}}
}

// RunningCall returns the scope of the latest shell command that a hook released, or else the agent's own.
func (g *Guard) RunningCall() (scope intercept.Scope) {
	scope = g.Root()
	g.tools.change(time.Now(), func() {
		if running := g.tools.newest(func(u *toolUse) bool { return u.script != "" && !u.ended }); running != nil {
			scope = running.call
		}
	})
	return scope
}

// prompted takes a prompt for the user's, unless a shell command or a tool of another conversation is running: that may have written it.
func (g *Guard) prompted(e *hook.Event) {
	g.tools.change(time.Now(), func() {
		if g.tools.newest(func(u *toolUse) bool { return !u.ended && (u.script != "" || u.conversation != e.Session) }) == nil {
			g.session.Reviewer.Memory.UserSaid(e.Prompt)
			g.persistence.forgive()
		}
	})
}
