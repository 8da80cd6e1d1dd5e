// Package standin is wicket's own binary run in place of a program. It refuses,
// or runs a shell with its output relayed, or runs a program with a lent
// credential, or has the supervisor run one that needs privileges.
package standin

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"wicket/intercept"
	"wicket/intercept/wire"
	"wicket/internal/action"
)

// A Task is what the session wants of a stand-in.
type Task struct {
	Program string   `json:",omitempty"` // empty refuses
	Lend    []string `json:",omitempty"`
	Relay   bool     `json:",omitempty"` // divert its output, and end once that is delivered
	Wait    bool     `json:",omitempty"` // the same, where the output is diverted already
	Outside bool     `json:",omitempty"`

	Exit    int    `json:",omitempty"`
	Message string `json:",omitempty"`
}

// Refusal is the task of a stand-in for a program that does not run. The message
// goes with the tool output where it can, since the program's own stderr may be discarded.
func Refusal(scope intercept.Scope, decision action.Decision) Task {
	task := Task{Exit: decision.Exit}
	if !scope.Tell(decision.Message) {
		task.Message = decision.Message
	}
	return task
}

// Run carries out a task in place of the program that argv was meant for. It does not return.
func Run(session *wire.Conn, task Task, argv, env []string) {
	env = append(env, task.Lend...)
	var status syscall.WaitStatus
	var err error
	switch {
	case task.Program == "":
		if task.Message != "" {
			fmt.Fprintln(os.Stderr, strings.TrimSuffix(task.Message, "\n"))
		}
		os.Exit(task.Exit)
	case task.Relay:
		status, err = runRelayed(session, task.Program, argv, env)
	case task.Wait:
		status, err = runAndWait(session, task.Program, argv, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}, Sys: dieWithParent()}, nil)
	case task.Outside:
		status, err = runOutside(session)
	default:
		err = syscall.Exec(task.Program, argv, env)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "wicket: cannot run %s: %v\n", task.Program, err)
		os.Exit(126)
	}
	EndAs(status)
}
