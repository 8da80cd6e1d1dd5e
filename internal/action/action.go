// Package action holds the words that wicket's parts share: what an agent is
// about to do, what the rules make of it, and what was decided.
package action

import (
	"slices"
	"strings"
	"time"
)

// Depth is how closely an action was seen.
type Depth string

// The depths, from the agent's own words down to single system calls.
const (
	AtTool    Depth = "tool"    // a tool that never touches a shell: web fetch, MCP
	AtScript  Depth = "script"  // a tool call's text, before any of it runs
	AtProgram Depth = "program" // one exec, with its real arguments
	AtEffect  Depth = "effect"  // one change to a file, or one connection
)

// An Action is something about to happen. Every source yields this one type.
type Action struct {
	Depth Depth
	Dir   string
	Env   []string // nil means the session's own

	Script  string   // AtScript: the model's command, out of the agent's wrapper
	Shell   string   // AtScript: "bash", "zsh" or "sh"; empty means bash
	Program string   // AtProgram: the absolute path being executed
	Argv    []string // AtProgram
	Tool    string   // AtTool: the tool's name, such as mcp__github__create_issue
	Input   string   // AtTool: its arguments, as JSON
	Effects []Effect // AtEffect, and AtTool where the tool's effects are known

	Actor Actor

	// Shallow says that no deeper level will see this action, so script files
	// are read and a destructive command with an unknown target asks.
	Shallow bool
	// Routine says that this is part of how the agent itself works, by its profile or its hooks.
	Routine   bool
	Migration Migration // if it is part of one
	Holds     []Secret  // what its process has of secrets
	// Connected, with a connection, reports whether that is still open.
	Connected func() bool
	// PrivateMounts says that its process has mounts of its own.
	PrivateMounts bool
	// PersonsPanes says that a terminal server of the session's has a pane of the person's, which is not watched.
	PersonsPanes bool
	// ByPerson says that the person typed it, in a pane that the agent left. It is judged, but is no step of the agent's.
	ByPerson bool
	// Gains is what the program would gain as it starts, which it can only outside the filter.
	Gains Privileges
	// Suspect says that the action follows output that the probe marked.
	Suspect bool
	// Deadline, if set, is when the source must have an answer: an agent runs a command whose hook times out.
	Deadline time.Time
}

// An Actor is the process behind an action: the one that has an effect, or that starts a program.
type Actor struct {
	PID      int
	Program  string // absolute path
	Argv     []string
	Agent    bool // the agent's own process, so one of its file tools
	Captured bool // its output goes into a pipe to another program, not to the agent
	Helper   bool // started by the agent for itself, outside any tool call
	// Input and Output are a starting program's standard streams: a path, or the kernel's name for a pipe or socket.
	Input, Output string
}

// Getenv returns the action's value for an environment variable.
func (a *Action) Getenv(name string) string { return Getenv(a.Env, name) }

// Getenv returns the last value that env gives name.
func Getenv(env []string, name string) string {
	for i := len(env) - 1; i >= 0; i-- {
		if rest, ok := strings.CutPrefix(env[i], name); ok && strings.HasPrefix(rest, "=") {
			return rest[1:]
		}
	}
	return ""
}

// Setenv returns a copy of env in which name has only this value.
func Setenv(env []string, name, value string) []string {
	others := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return append(others, name+"="+value)
}

// Text is the action as a person reads it, and as an approval binds it.
func (a *Action) Text() string {
	switch a.Depth {
	case AtScript:
		return a.Script
	case AtProgram:
		return Quote(a.Argv)
	case AtTool:
		return a.Tool + " " + a.Input
	}
	lines := make([]string, len(a.Effects))
	for i, effect := range a.Effects {
		lines[i] = effect.String()
	}
	if len(a.Actor.Argv) == 0 || a.Actor.Agent {
		return strings.Join(lines, "\n")
	}
	return Quote(a.Actor.Argv) + "\n" + strings.Join(lines, "\n")
}

// Quote joins words into a command line that a POSIX shell splits back into them.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsAny(word, " \t\r\n'\"\\$`!*?[](){}<>|&;#~^") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// A Migration says what a process is part of, if that is a database migration.
type Migration uint8

// Its flags.
const (
	Migrates Migration = 1 << iota
	// OverWeb is set if its settings name a remote database. Otherwise the web's ports do not count: a migration tool also fetches engines and reports its use.
	OverWeb
	Resets // it drops or empties tables
)

// Privileges are what a program's file gives it.
type Privileges uint8

// The privileges.
const (
	NoPrivileges Privileges = iota
	OtherID                 // it is setuid or setgid
	Capabilities
)
