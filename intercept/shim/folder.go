// Package shim is portable enforcement's way into a shell: a link to wicket's binary, which the agent
// finds through a variable or PATH. It asks the session, and then acts as a stand-in does.
package shim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
)

// A Folder holds one agent's shims, and links to all that they need. So they work where the agent clears its environment.
type Folder string

// FolderPrefix starts the name of each Folder.
const FolderPrefix = "wicket-shims-"

// A Role is what a shim stands for. Each has its own folder.
type Role string

// The roles.
const (
	UserShell Role = "shell" // the one shell that a variable names
	PathShell Role = "path"  // a shell that is found on PATH
	Borrower  Role = "lent"  // a program that a credential is lent to
)

const (
	socketLink = "socket"
	shellLink  = "real-shell"
)

// NewFolder makes a folder in parent, for shims that ask the session at socket.
func NewFolder(parent, socket string) (Folder, error) {
	dir, err := os.MkdirTemp(parent, FolderPrefix)
	if err != nil {
		return "", err
	}
	return Folder(dir), os.Symlink(socket, filepath.Join(dir, socketLink))
}

func (f Folder) path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// Add makes shims, and returns the folder that holds them.
func (f Folder) Add(role Role, binary string, names ...string) (string, error) {
	dir := f.path(string(role))
	err := os.MkdirAll(dir, 0o700)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if err == nil {
			err = os.Symlink(binary, filepath.Join(dir, filepath.Base(name)))
		}
	}
	return dir, err
}

// AddUserShell makes the shim of one shell, under the same name, and returns its path.
func (f Folder) AddUserShell(binary, shell string) (string, error) {
	dir, err := f.Add(UserShell, binary, shell)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, filepath.Base(shell)), os.Symlink(shell, f.path(shellLink))
}

// folderOf returns the Folder that a directory of shims is in.
func folderOf(dir string) (Folder, bool) {
	parent := filepath.Dir(dir)
	return Folder(parent), strings.HasPrefix(filepath.Base(parent), FolderPrefix)
}

// Without returns an environment in which the shims of some roles are no longer found, those of any session.
func Without(env []string, roles ...Role) []string {
	gone := func(dir string) bool {
		_, isShims := folderOf(dir)
		return isShims && slices.Contains(roles, Role(filepath.Base(dir)))
	}
	env = slices.Clone(env)
	for i, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); name == "PATH" {
			env[i] = "PATH=" + strings.Join(slices.DeleteFunc(filepath.SplitList(value), gone), ":")
		} else if strings.Contains(value, FolderPrefix) && gone(filepath.Dir(value)) {
			folder, _ := folderOf(filepath.Dir(value))
			shell, _ := os.Readlink(folder.path(shellLink))
			env[i] = name + "=" + shell
		}
	}
	return env
}

// Real returns the program that PATH would find with no shims, or "".
func Real(name string, env []string) string {
	return lookUp(name, Without(env, PathShell, Borrower))
}

func lookUp(name string, env []string) string {
	for _, dir := range filepath.SplitList(action.Getenv(env, "PATH")) {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			path, _ = filepath.Abs(path)
			return path
		}
	}
	return ""
}
