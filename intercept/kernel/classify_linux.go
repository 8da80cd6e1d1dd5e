package kernel

import (
	"cmp"
	"strings"
	"time"

	"wicket/intercept/agent"
	"wicket/internal/action"
	"wicket/rules/argv"
)

// classify makes the action of an exec, and the image that the caller becomes if it runs.
func (c *trap) classify(e *heldExec, was *image) error {
	a, profile := &e.action, was.profile
	if was.joined != nil {
		profile = was.joined.Profile
	}
	start := agent.Start{Program: a.Program, Argv: a.Argv, Env: a.Env, InCall: profile == nil, Joins: was.joined != nil}
	if was.isAgent {
		binary, err := c.link("exe")
		input, _ := c.link("fd/0") // which may be closed
		if err != nil {
			return err
		}
		start.By = &agent.Process{Binary: binary, Argv: was.actor.Argv, InPlace: was.actor.PID == e.caller.pid}
		start.HasInput = !strings.HasPrefix(input, "/")
	}
	class := cmp.Or(profile, c.agent).Classify(start)
	class.Describe(a)
	if class.ToolCall {
		was.online.Store(true)
		e.call = was.scope.ToolCall(profile.GivesStatements())
		e.next = &image{actor: action.Actor{Program: a.Program, Argv: a.Argv}, env: a.Env, dir: a.Dir, began: time.Now(), scope: e.call}
		return nil
	}
	a.Actor.PID, a.Actor.Program, a.Actor.Argv = e.caller.pid, was.actor.Program, was.actor.Argv
	e.next = &image{
		actor: action.Actor{PID: e.caller.pid, Program: a.Program, Argv: a.Argv, Agent: class.Self && !argv.IsShell(a.Program), Helper: class.Helper},
		env:   a.Env, dir: a.Dir, began: time.Now(), scope: was.scope.Program(), profile: profile, isAgent: class.Self, relayed: was.relayed,
	}
	return nil
}
