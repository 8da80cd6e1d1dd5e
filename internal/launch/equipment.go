package launch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"wicket/intercept/agent"
	"wicket/intercept/hook"
	"wicket/intercept/shim"
	"wicket/internal/action"
	"wicket/internal/places"
	"wicket/rules/argv"
)

// runFiles are what a session makes for its agents: shims, settings and a socket.
type runFiles struct {
	mu     sync.Mutex
	dir    string
	socket string
}

// folder returns their folder, which is made on first use. Shims go in the state folder where they can,
// since an agent may clear the temporary one freely. Under kernel enforcement it could not read the state folder.
func (f *runFiles) folder(portable bool) (_ string, err error) {
	const longestParent = 72 // a socket's whole path has at most 103 bytes
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dir != "" {
		return f.dir, nil
	}
	parents := []string{filepath.Join(places.State(), "run"), os.TempDir(), "/tmp"}
	if !portable {
		parents = parents[1:]
	}
	for _, parent := range parents {
		if filepath.IsAbs(parent) && len(parent) <= longestParent {
			_ = os.MkdirAll(parent, 0o700)
			f.dir, err = os.MkdirTemp(parent, "wicket-")
			if err == nil {
				return f.dir, nil
			}
		}
	}
	return "", fmt.Errorf("making a folder for the session's shims and hooks: %w", err)
}

func (f *runFiles) remove() {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = os.RemoveAll(f.dir)
}

// An equipment is what one agent's start is fitted out with, by the supervisor or by a wicket that joins it.
type equipment struct {
	Portable  bool
	Folder    shim.Folder // empty if nothing needs one
	Borrowers []string
}

func (s *supervisor) equipmentFor(profile *agent.Profile) (equipment, error) {
	k := equipment{Portable: s.Enforce == Portable}
	if k.Portable {
		k.Borrowers = s.session.Borrowers()
	}
	if len(k.Borrowers) == 0 && (profile == nil || !k.Portable && hook.For(profile) == nil) {
		return k, nil
	}
	dir, err := s.files.folder(k.Portable)
	if err == nil {
		k.Folder, err = shim.NewFolder(dir, cmp.Or(s.files.socket, os.DevNull))
	}
	if !k.Portable {
		err = nil // the kernel guards without hooks, and equip says so
	}
	return k, err
}

// equip adds hooks and shims to the start of an agent, or with no agent of a shell. gap ends the line that names the enforcement.
func (k equipment) equip(profile *agent.Profile, argv, env []string) (_, _ []string, gap string, err error) {
	start := &hook.Start{Argv: argv, Env: env, At: 1}
	binary, err := os.Executable()
	if err != nil {
		return nil, nil, "", err
	}
	var dialect *hook.Dialect
	if profile != nil {
		dialect, start.At = hook.For(profile), profile.FirstArgument(argv)
		start.Set(profile.Sets)
	}
	if dialect != nil && !dialect.RunsModel(start) {
		return argv, env, "", nil
	}
	if k.Portable {
		if err := k.addShims(start, binary, profile, dialect); err != nil {
			return nil, nil, "", fmt.Errorf("making shims: %w", err)
		}
	}
	if dialect == nil {
		if profile != nil && k.Portable {
			gap = ". It sees only the shells that are found through $SHELL or PATH"
		}
		return start.Argv, start.Env, gap, nil
	}
	switch gap = dialect.Gap(start, !k.Portable); {
	case gap != "" && k.Portable && dialect.Shell.Fixed != "":
		return nil, nil, "", fmt.Errorf("portable enforcement would see nothing that %s does, so it is not started: %s", profile.Name, gap)
	case gap == "" && k.Folder == "":
		gap = "there is no temporary folder for its hooks"
	case gap == "":
		err = dialect.AddForRun(start, binary, string(k.Folder))
	}
	if gap != "" && k.Portable {
		gap = ". Only its shell is guarded, since " + gap
	} else if gap != "" {
		gap = ". Web and MCP tools are not seen, since " + gap
	}
	return start.Argv, start.Env, gap, err
}

func (k equipment) addShims(start *hook.Start, binary string, profile *agent.Profile, dialect *hook.Dialect) error {
	onPath := func(role shim.Role, names ...string) error {
		names = slices.DeleteFunc(names, func(name string) bool { return shim.Real(name, start.Env) == "" })
		if len(names) == 0 {
			return nil
		}
		dir, err := k.Folder.Add(role, binary, names...)
		start.Setenv("PATH", dir+":"+action.Getenv(start.Env, "PATH"))
		return err
	}
	if err := onPath(shim.Borrower, k.Borrowers...); err != nil || profile == nil {
		return err
	}
	start.Env = slices.DeleteFunc(shim.Without(start.Env, shim.UserShell, shim.PathShell), func(entry string) bool {
		return strings.HasPrefix(entry, shim.CallVariable+"=")
	})
	finds := agent.Shell{Variable: "SHELL", OnPath: "bash sh zsh dash"}
	if dialect != nil {
		finds = dialect.Shell
		if len(k.Borrowers) > 0 {
			dialect.KeepPath(start)
		}
	}
	if finds.Variable != "" {
		path, err := k.Folder.AddUserShell(binary, userShell(start.Env, finds.Variable))
		if err != nil {
			return err
		}
		start.Setenv(finds.Variable, path)
	}
	return onPath(shim.PathShell, strings.Fields(finds.OnPath)...)
}

// userShell returns the shell that a variable or else SHELL names, if wicket can read its scripts, or else bash.
func userShell(env []string, variables ...string) string {
	for _, variable := range append(variables, "SHELL") {
		if shell := action.Getenv(env, variable); filepath.IsAbs(shell) && argv.IsShell(shell) {
			return shell
		}
	}
	return cmp.Or(shim.Real("bash", env), "/bin/sh")
}
