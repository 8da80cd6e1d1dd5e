// Package agent holds what wicket knows of each agent, as one TOML file: which of its
// processes are its own, which shells are tool calls, what it does by itself, and its hooks.
package agent

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"wicket/internal/admin"
	"wicket/internal/files"
	"wicket/internal/places"
)

//go:embed agents
var builtIn embed.FS

// A Profile describes one agent. The zero Profile is the fallback for an unknown one.
type Profile struct {
	Name  string `toml:"-"`
	Known bool   `toml:"-"`

	Own          []string          `toml:"own"`          // names of further programs that are the agent itself
	Applets      map[string]string `toml:"applets"`      // names under which its binary acts as another tool
	State        []string          `toml:"state"`        // globs of the files that it keeps for itself
	Housekeeping []*regexp.Regexp  `toml:"housekeeping"` // command lines that it runs for itself
	OwnScripts   []string          `toml:"own_scripts"`  // text found only in the scripts that it runs for itself
	NoStatement  bool              `toml:"no_statement"` // its model cannot put comments before a command
	Loads        []string          `toml:"loads"`        // files that it always reads at start, for its own keys
	Sets         []string          `toml:"sets"`         // variables that guarding it needs
	Arguments    struct {
		Add    []string `toml:"add"`
		Unless []string `toml:"unless"`
	} `toml:"arguments"`
	ToolCall toolCall `toml:"tool_call"`
	Hooks    *Hooks   `toml:"hooks"`
}

// For returns the profile of the agent that a command line starts, or else the fallback.
func For(words []string) (*Profile, error) {
	for _, name := range candidates(words) {
		if p, err := Named(name); p != nil || err != nil {
			return p, err
		}
	}
	return &Profile{Name: filepath.Base(words[0])}, nil
}

var loaded sync.Map

// Named returns the administrator's or the user's profile of that name, else the built-in one, else nil.
// Theirs keeps the built-in hooks unless it has some itself.
func Named(name string) (*Profile, error) {
	key := filepath.Join(userFolder(), name)
	if p, ok := loaded.Load(key); ok {
		return p.(*Profile), nil
	}
	file := fileOf(name + ".toml")
	var p *Profile
	builtInText, _ := builtIn.ReadFile("agents/" + name + ".toml")
	userText, err := files.ReadText(file)
	if err != nil && !files.Missing(err) && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	if err == nil {
		if fault := checkKeeper(file); fault != nil {
			return nil, fault
		}
	}
	if builtInText != nil {
		p, _ = decode(name, string(builtInText), nil) // the tests read them all
	}
	if err == nil && !strings.Contains(name, "/") {
		p, err = decode(name, userText, p)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	if p != nil {
		loaded.Store(key, p)
	}
	return p, nil
}

func userFolder() string { return filepath.Join(places.Config(), "agents") }

// fileOf returns where a profile or a plugin is, if it is not built in. The administrator's comes before the user's.
func fileOf(name string) string {
	path := filepath.Join(admin.System.Agents(), name)
	if _, exists := files.Stat(path); exists {
		return path
	}
	return filepath.Join(userFolder(), name)
}

// checkKeeper refuses a profile that could get round an administrator's rules, since a profile says what is never judged.
func checkKeeper(file string) error {
	if files.Within(file, admin.System.Agents()) {
		doubt, err := admin.Doubt(file)
		if doubt != "" {
			err = fmt.Errorf("%s cannot be used: %s", file, doubt)
		}
		return err
	}
	if admin.System.InForce() {
		return fmt.Errorf("%s cannot be used under the administrator's rules. Remove it, or ask for it to be put in %s", file, admin.System.Agents())
	}
	return nil
}

// ReadFile returns a file that goes with a profile, such as its plugin.
func ReadFile(name string) ([]byte, error) {
	if text, err := builtIn.ReadFile("agents/" + name); err == nil {
		return text, nil
	}
	return os.ReadFile(fileOf(name))
}

func decode(name, text string, replaced *Profile) (*Profile, error) {
	p := &Profile{Name: name, Known: true}
	meta, err := toml.Decode(text, p)
	switch unknown := meta.Undecoded(); {
	case err != nil:
		return nil, err
	case len(unknown) > 0:
		return nil, fmt.Errorf("unknown key %q", unknown[0])
	case p.Hooks != nil:
		return p, p.Hooks.check()
	case replaced != nil:
		p.Hooks = replaced.Hooks
	}
	return p, nil
}

// candidates are the names that an agent may go by: the program's, or, behind a
// launcher, as in `npx @openai/codex@latest`, the package's.
func candidates(words []string) []string {
	names := []string{filepath.Base(words[0])}
	if maker, ok := strings.CutSuffix(names[0], "-agent"); ok {
		return append(names, maker)
	}
	if !slices.Contains(launchers, names[0]) {
		return names
	}
	for _, word := range words[1:] {
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			name, _, _ := strings.Cut(filepath.Base(word), "@")
			name, _, _ = strings.Cut(name, "-")
			return append(names, name)
		}
	}
	return names
}

var launchers = []string{"npx", "bunx", "pnpx", "uvx", "env", "node", "bun"}

// Names lists the profiles, the administrator's and the user's too.
func Names() (names []string) {
	own, _ := os.ReadDir(userFolder())
	admins, _ := os.ReadDir(admin.System.Agents())
	shipped, _ := builtIn.ReadDir("agents")
	for _, file := range slices.Concat(shipped, admins, own) {
		if name, ok := strings.CutSuffix(file.Name(), ".toml"); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Command returns the agent's command line with the arguments that guarding it needs.
func (p *Profile) Command(words []string) []string {
	if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(p.Arguments.Unless, word) }) {
		return words
	}
	at := p.FirstArgument(words)
	return slices.Concat(words[:at], p.Arguments.Add, words[at:])
}

// GivesStatements reports whether the agent can be asked to account for a command. The nil Profile cannot.
func (p *Profile) GivesStatements() bool { return p != nil && p.Known && !p.NoStatement }

// FirstArgument returns where the agent's own arguments begin, after any launcher's.
func (p *Profile) FirstArgument(words []string) int {
	return max(1, 1+slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(filepath.Base(word), p.Name) }))
}

// StatePaths returns State as absolute globs. One that names an unset variable is left out.
func (p *Profile) StatePaths(project string) []string { return absolute(p.State, project) }

// LoadedPaths returns Loads in the same way, with links resolved.
func (p *Profile) LoadedPaths(project string) []string {
	paths := absolute(p.Loads, project)
	for i, path := range paths {
		paths[i] = files.Real(path)
	}
	return paths
}

func absolute(globs []string, project string) (paths []string) {
	for _, glob := range globs {
		switch glob = places.Expand(glob, os.Environ()); {
		case filepath.IsAbs(glob):
			paths = append(paths, filepath.Clean(glob))
		case glob != "":
			paths = append(paths, filepath.Join(project, glob))
		}
	}
	return paths
}
