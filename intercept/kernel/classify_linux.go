package kernel

import (
	"path/filepath"
	"slices"
	"strings"

	"wicket/intercept/profile"
	"wicket/internal/action"
	"wicket/rules/argv"
)

// classify works out what the program is to the agent, and reports whether it needs judging.
func (c *trap) classify(e *heldExec, was *image) bool {
	a, agent := &e.action, was.profile
	if was.joined != nil {
		agent = was.joined.Profile
	}
	script, isScript := argv.Script(a.Program, a.Argv)
	if command, ok := c.toolCall(e, was, script, isScript); ok {
		was.online.Store(true)
		e.call = was.scope.ToolCall(agent != nil && agent.Known)
		e.next = &image{actor: action.Actor{Program: a.Program, Argv: a.Argv}, env: a.Env, dir: a.Dir, scope: e.call}
		a.Depth, a.Script, a.Shell = action.AtScript, command, argv.Dialect(a.Program)
		return true
	}
	own := was.joined != nil || was.actor.Agent && c.isAgent(e, agent)
	if applet := c.applets[a.Argv[0]]; applet != "" {
		a.Program, a.Argv, own = filepath.Join(filepath.Dir(a.Program), applet), append([]string{applet}, a.Argv[1:]...), false
	}
	becomes := action.Actor{PID: e.caller.pid, Program: a.Program, Argv: a.Argv, Agent: own, Helper: agent != nil && agent.Known && !own}
	a.Actor = action.Actor{PID: e.caller.pid, Program: was.actor.Program, Argv: was.actor.Argv, Helper: becomes.Helper}
	e.next = &image{actor: becomes, env: a.Env, dir: a.Dir, scope: was.scope.Program(), profile: agent, relayed: was.relayed, git: isGit(a.Program)}
	switch {
	case own && agent.Known, agent != nil && agent.Keeps(a.Program, a.Argv):
		return false
	case was.git && (e.next.git || strings.HasPrefix(filepath.Base(a.Program), "git-")):
		e.next.git = true
		return false
	case isScript && was.actor.Agent: // a hook of the user's, or a tool call in a wrapper that the profile no longer knows
		a.Depth, a.Script, a.Shell = action.AtScript, script, argv.Dialect(a.Program)
	}
	return true
}

func (c *trap) toolCall(e *heldExec, was *image, script string, isScript bool) (string, bool) {
	switch {
	case !isScript:
		return "", false
	case was.joined != nil:
		return script, true
	case was.profile == nil:
		return "", false
	}
	return was.profile.Unwrap(profile.Start{
		Program: e.action.Program, Argv: e.action.Argv, Env: e.action.Env, ByAgent: was.actor.Agent,
		HasInput: func() bool {
			input, _ := c.link("fd/0")
			return !strings.HasPrefix(input, "/")
		},
	})
}

// isAgent reports whether the agent's own process is starting more of itself:
// an interpreter in place of its launcher, a second copy, or a program that its profile names.
func (c *trap) isAgent(e *heldExec, agent *profile.Profile) bool {
	if argv.IsShell(e.action.Program) {
		return false
	}
	was := e.caller.image.Load()
	running := was.actor
	if agent.Owns(e.action.Program) || running.PID == e.caller.pid {
		return true
	}
	// A relaunch repeats the script that it runs. An MCP server on the same interpreter does not.
	if was.binary == "" {
		was.binary, _ = c.link("exe")
	}
	return e.action.Program == was.binary && (!agent.Known || len(running.Argv) < 2 || slices.Contains(e.action.Argv, running.Argv[1]))
}
