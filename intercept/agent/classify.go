package agent

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/rules/argv"
)

// A Start is a program about to be executed, as any source sees it.
type Start struct {
	Program   string
	Argv, Env []string
	InCall    bool     // within a tool call, where nothing is the agent's own
	By        *Process // set if the agent's own process starts it
	Joins     bool     // a wicket inside the session names it as an agent, or as a tool call
	HasInput  bool     // its standard input is a pipe or socket
}

// A Process is one of the agent's own.
type Process struct {
	Binary  string
	Argv    []string
	InPlace bool // the new program replaces it, rather than a fork of it
}

// A Class is what a program is to the agent.
type Class struct {
	Program  string // an applet is named by the tool that it acts as
	Argv     []string
	Script   string // set if it is judged by its text
	ToolCall bool
	Self     bool // it is the agent, or its launcher
	Helper   bool // a known agent starts it for itself
	Routine  bool // it is part of how the agent works, and its effects are all there is to judge
}

// Classify says what a start is to the agent. It looks at nothing else.
func (p *Profile) Classify(s Start) Class {
	c := Class{Program: s.Program, Argv: s.Argv}
	script, isScript := argv.Script(s.Program, s.Argv)
	applet := p.Applets[s.Argv[0]]
	switch {
	case applet != "":
		c.Program, c.Argv = filepath.Join(filepath.Dir(s.Program), applet), append([]string{applet}, s.Argv[1:]...)
	case s.Joins && isScript:
		c.ToolCall, c.Script = true, script
		return c
	case s.InCall:
	case isScript && p.isToolCall(s, script):
		c.ToolCall, c.Script = true, p.ToolCall.take(script)
		return c
	default:
		c.Self = s.Joins || !isScript && s.By != nil && p.isSelf(s)
	}
	if s.InCall {
		return c
	}
	c.Helper = p.Known && !c.Self
	c.Routine = p.Known && c.Self || p.isRoutine(c.Program, c.Argv)
	if s.By != nil { // a hook of the user's, or a tool call in a wrapper that the profile no longer knows
		c.Script = script
	}
	return c
}

func (p *Profile) isToolCall(s Start, script string) bool {
	switch call := p.ToolCall; {
	case call.Contains != "":
		return strings.Contains(script, call.Contains)
	case call.Env != "":
		return action.Getenv(s.Env, call.Env) != "" && (s.By == nil || !p.isRoutine(s.Program, s.Argv))
	default:
		return s.By != nil && (!call.NoInput || !s.HasInput) && !p.isRoutine(s.Program, s.Argv)
	}
}

// isSelf reports whether the agent's own process is starting more of itself.
func (p *Profile) isSelf(s Start) bool {
	name, by := filepath.Base(s.Program), s.By
	switch {
	case argv.ReadsCommands(s.Program, s.Argv):
		return false
	case by.InPlace, p.Known && name == p.Name, slices.Contains(p.Own, name):
		return true
	case !p.Known && startsPrograms.MatchString(name) && (!s.HasInput || argv.IsShell(by.Binary) || startsOnly.MatchString(filepath.Base(by.Binary))):
		return true // nothing says which of them is the agent. A server of its own would have a pipe for input
	case argv.IsShell(by.Binary) && len(by.Argv) > 0: // a launcher hands its arguments on
		given := by.Argv[1:]
		if argv.IsShell(by.Argv[0]) && len(given) > 0 {
			given = given[1:]
		}
		return len(given) > 0 && len(s.Argv) > len(given) && slices.Equal(s.Argv[len(s.Argv)-len(given):], given)
	}
	// A relaunch repeats the script that it runs. An MCP server on the same interpreter does not.
	return s.Program == by.Binary && (!p.Known || len(by.Argv) < 2 || slices.Contains(s.Argv, by.Argv[1]))
}

// Describe fills in the action that a start of this class is.
func (c *Class) Describe(a *action.Action) {
	a.Depth, a.Program, a.Argv = action.AtProgram, c.Program, c.Argv
	a.Routine, a.Actor.Helper = c.Routine, c.Helper
	if c.ToolCall || c.Script != "" {
		a.Depth, a.Script, a.Shell = action.AtScript, c.Script, argv.Dialect(c.Program)
	}
}

// isRoutine reports whether a command is the agent's own housekeeping.
func (p *Profile) isRoutine(program string, words []string) bool {
	if script, ok := argv.Script(program, words); ok {
		return p.isHook(strings.Fields(strings.TrimSuffix(script, " || exit 2"))) ||
			slices.ContainsFunc(p.OwnScripts, func(mark string) bool { return strings.Contains(script, mark) })
	}
	if len(words) > 0 && p.isHook(append([]string{program}, words[1:]...)) {
		return true
	}
	if len(p.Housekeeping) == 0 || len(words) == 0 {
		return false
	}
	line := filepath.Base(program) + " " + strings.Join(words[1:], " ")
	return slices.ContainsFunc(p.Housekeeping, func(pattern *regexp.Regexp) bool { return pattern.MatchString(line) })
}

// isHook is true of the agent's call of wicket's own hook, which must run in every mode.
func (p *Profile) isHook(words []string) bool {
	return p.Known && len(words) > 2 && strings.HasPrefix(filepath.Base(words[0]), "wicket") && words[1] == "hook" && (words[2] == p.Name || p.Hooks != nil && words[2] == p.Hooks.Borrows) &&
		!strings.ContainsAny(strings.Join(words, ""), ";&|<>`$()") &&
		!slices.ContainsFunc(words[3:], func(word string) bool { return !strings.HasPrefix(word, "--") })
}

const passingOn = `env|timeout|nohup|nice|stdbuf|uvx?|npx|bunx`

var (
	startsOnly     = regexp.MustCompile(`^(` + passingOn + `)$`)
	startsPrograms = regexp.MustCompile(`^(` + passingOn + `|python[0-9.]*|node|bun|deno|ruby|java)$`)
)
