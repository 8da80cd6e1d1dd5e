// Package intercept is the seam between the sources that see what an agent does
// and the guard that decides. The sources, in its sub-packages, hold no policy.
package intercept

import (
	"context"
	"io"
	"syscall"

	"wicket/internal/action"
)

// A Ruling is a decision, with what a source needs to carry it out.
type Ruling struct {
	action.Decision
	Withhold   bool // the caller reads Instead, in place of the file
	Instead    string
	Privileged bool     // the program may gain privileges, and so run unwatched
	Detour     []string // the command line to run in the program's place
	Lend       []string // NAME=value pairs to add to the program's environment
}

// A Scope decides for one program and its forks. What is approved in a scope
// holds there and in the scopes made from it, and nowhere else.
type Scope interface {
	// Try never waits, and reports whether the action simply runs. If not, call Decide.
	Try(*action.Action) (runs bool)
	// Decide may wait for a person. The context ends when the caller dies.
	Decide(context.Context, *action.Action) Ruling
	// Program returns the scope of a program that is started from this one.
	Program() Scope
	// ToolCall returns the scope of a tool call, whose first action is its script.
	// A known agent is asked for a statement.
	ToolCall(knownAgent bool) Call
	// Tell gives the model a message with its tool output, and reports whether it could.
	Tell(message string) bool
	// TellLater is Tell for a caller that has no other way: the message waits for the next output.
	TellLater(message string)
}

// A Call is the scope of one tool call.
type Call interface {
	Scope
	// Filter wraps a destination of the call's output.
	Filter(io.Writer) io.WriteCloser
	// Speak hands the call the way to add wicket's own words to its output.
	Speak(say func(text string) bool)
	// Exited gives the shell's status, if that is known, once its output is delivered and before End.
	Exited(syscall.WaitStatus)
	// End is called once, when the shell has ended or was refused.
	End()
}
