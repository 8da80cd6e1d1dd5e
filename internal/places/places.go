// Package places names the folders where wicket keeps its files.
package places

import (
	"os"
	"path/filepath"
)

// SessionVariable holds the path of the enclosing session's socket.
const SessionVariable = "WICKET_SESSION"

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
