// Package standin is wicket's own binary run in place of a program. It refuses,
// or runs a shell with its output relayed, or runs a program with a lent
// credential, or has the supervisor run one that needs privileges.
package standin

import (
	"cmp"
	"errors"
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
	Shell   string   `json:",omitempty"` // the caller, if it is one
	Lend    []string `json:",omitempty"`
	Relay   bool     `json:",omitempty"` // divert its output, and end once that is delivered
	Wait    bool     `json:",omitempty"` // the same, where the output is diverted already
	Outside bool     `json:",omitempty"`
	Leads   bool     `json:",omitempty"` // outside, it takes over the stand-in's terminal
	Skip    int      `json:",omitempty"` // the first arguments, which were a launcher's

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
	argv, env = argv[task.Skip:], append(env, task.Lend...)
	if task.Program == "" {
		if task.Message != "" {
			fmt.Fprintln(os.Stderr, strings.TrimSuffix(task.Message, "\n"))
		}
		os.Exit(task.Exit)
	}
	status, err := task.start(session, task.Program, argv, env)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line, which the caller's shell would have read itself
		shell := cmp.Or(task.Shell, "/bin/sh")
		status, err = task.start(session, shell, append([]string{shell, task.Program}, argv[1:]...), env)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "wicket: cannot run %s: %v\n", task.Program, err)
		os.Exit(126)
	}
	EndAs(status)
}

func (task *Task) start(session *wire.Conn, program string, argv, env []string) (syscall.WaitStatus, error) {
	switch {
	case task.Relay:
		return runRelayed(session, program, argv, env)
	case task.Wait:
		return runAndWait(session, program, argv, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}, Sys: dieWithParent()}, nil)
	case task.Outside:
		return runOutside(session, task.Leads)
	}
	return 0, syscall.Exec(program, argv, env)
}
