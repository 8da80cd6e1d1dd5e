package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"wicket/internal/plain"
)

// exitUsage is the status of any failure that has no code of its own.
// It is not 1, which `wicket scan` uses for "marked".
const exitUsage = 2

// exitStatus is an error that ends wicket with a status and no further word.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// say tells the person something, on standard error.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "wicket: "+plain.Text(fmt.Sprintf(format, args...)))
}

func sayEach(notices []string) {
	for _, notice := range notices {
		say("%s", notice)
	}
}

// report prints err, unless it is only a status, and returns the exit status.
func report(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	say("%v", err)
	if failure, ok := errors.AsType[*refusal](err); ok {
		return failure.status
	}
	return exitUsage
}

// A refusal is an error with one of the contract's exit codes.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}
