package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const roleFlag = "-as-role"

var roles = map[string]func(args []string) error{}

// A Role is a part that the test binary plays as a program of its own: an agent, or a compiled tool.
type Role string

// NewRole registers a role. Call it to initialise a package variable.
func NewRole(name string, play func(args []string) error) Role {
	roles[name] = play
	return Role(name)
}

// Argv returns the command line that plays the role.
func (r Role) Argv(t testing.TB, args ...string) []string {
	t.Helper()
	return append([]string{filepath.Join(filepath.Dir(Binary(t)), "actor"), roleFlag, string(r)}, args...)
}

// playRole does not return if this process was started to play one.
func playRole() {
	if len(os.Args) < 3 || os.Args[1] != roleFlag {
		return
	}
	if err := roles[os.Args[2]](os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
