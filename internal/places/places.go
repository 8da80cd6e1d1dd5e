// Package places names the folders where wicket keeps its files.
package places

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"wicket/internal/action"
)

// SessionVariable holds the path of the enclosing session's socket.
const SessionVariable = "WICKET_SESSION"

// EnsureHome sets HOME from the user database where it is missing, as under some service managers.
// Without it wicket's own files would land in the project, and home would not be known for what it is.
func EnsureHome() error {
	if filepath.IsAbs(os.Getenv("HOME")) {
		return nil
	}
	me, err := user.Current()
	if err != nil {
		return fmt.Errorf("set HOME to your home folder: %w", err)
	}
	return os.Setenv("HOME", me.HomeDir)
}

// Config returns the folder of the user's rules, profiles and review kinds.
func Config() string { return ConfigIn(os.Environ()) }

// ConfigIn is Config for another environment.
func ConfigIn(env []string) string { return xdg(env, "XDG_CONFIG_HOME", ".config") }

// State returns the private folder of the ledger and the timeline.
func State() string { return StateIn(os.Environ()) }

// StateIn is State for another environment.
func StateIn(env []string) string { return xdg(env, "XDG_STATE_HOME", ".local/state") }

// The XDG specification says to ignore a relative path.
func xdg(env []string, variable, fallback string) string {
	if dir := action.Getenv(env, variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "wicket")
	}
	return filepath.Join(action.Getenv(env, "HOME"), fallback, "wicket")
}

// Expand returns a path in which ~ and variables are filled in, or "" if one of them is not set.
func Expand(path string, env []string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		path = "$HOME" + rest
	}
	complete := true
	path = os.Expand(path, func(name string) string {
		value := action.Getenv(env, name)
		complete = complete && value != ""
		return value
	})
	if !complete {
		return ""
	}
	return path
}
