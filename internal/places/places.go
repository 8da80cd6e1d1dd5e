// Package places names the folders where wicket keeps its files.
package places

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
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
func Config() string { return xdg("XDG_CONFIG_HOME", ".config") }

// State returns the private folder of the ledger and the undo store.
func State() string { return xdg("XDG_STATE_HOME", ".local/state") }

// The XDG specification says to ignore a relative path.
func xdg(variable, fallback string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "wicket")
	}
	return filepath.Join(os.Getenv("HOME"), fallback, "wicket")
}
