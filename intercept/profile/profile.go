// Package profile holds what wicket knows of each agent, as TOML: which of its
// processes are its own, which shells are tool calls, and what it does by itself.
package profile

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

	"github.com/BurntSushi/toml"

	"wicket/internal/places"
	"wicket/rules/argv"
)

//go:embed agents/*.toml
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
	Arguments    struct {
		Add    []string `toml:"add"`
		Unless []string `toml:"unless"`
	} `toml:"arguments"`
	ToolCall toolCall `toml:"tool_call"`
}

// For returns the profile of the agent that a command line starts: the user's own
// file of that name, else the built-in one, else the fallback.
func For(words []string) (*Profile, error) {
	for _, name := range candidates(words) {
		file := "agents/" + name + ".toml"
		source := filepath.Join(places.Config(), file)
		text, err := os.ReadFile(source)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			if text, err = builtIn.ReadFile(file); err != nil {
				continue
			}
		}
		p := &Profile{Name: name, Known: true}
		if err == nil {
			err = decode(text, p)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		return p, nil
	}
	return &Profile{Name: filepath.Base(words[0])}, nil
}

func decode(text []byte, p *Profile) error {
	meta, err := toml.Decode(string(text), p)
	if unknown := meta.Undecoded(); err == nil && len(unknown) > 0 {
		return fmt.Errorf("unknown key %q", unknown[0])
	}
	return err
}

// candidates are the names that an agent may go by: the program's, or, behind a
// launcher, as in `npx @openai/codex@latest`, the package's.
func candidates(words []string) []string {
	names := []string{filepath.Base(words[0])}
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

var launchers = []string{"npx", "bunx", "pnpx", "env", "node", "bun"}

// Names lists the built-in profiles.
func Names() []string {
	files, _ := builtIn.ReadDir("agents")
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".toml")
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

// FirstArgument returns where the agent's own arguments begin, after any launcher's.
func (p *Profile) FirstArgument(words []string) int {
	return max(1, 1+slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(filepath.Base(word), p.Name) }))
}

// StatePaths returns State as absolute globs. One that names an unset variable is left out.
func (p *Profile) StatePaths(project string) []string {
	var paths []string
	for _, glob := range p.State {
		unset := false
		glob = os.Expand(strings.Replace(glob, "~", "$HOME", 1), func(name string) string {
			unset = unset || os.Getenv(name) == ""
			return os.Getenv(name)
		})
		if !filepath.IsAbs(glob) {
			glob = filepath.Join(project, glob)
		}
		if !unset {
			paths = append(paths, filepath.Clean(glob))
		}
	}
	return paths
}

// Owns reports whether a program that the agent starts is the agent itself.
func (p *Profile) Owns(program string) bool {
	name := filepath.Base(program)
	return p.Known && name == p.Name || slices.Contains(p.Own, name)
}

// Keeps reports whether a command is the agent's own housekeeping, which is not judged.
// Its children and its effects still are.
func (p *Profile) Keeps(program string, words []string) bool {
	if script, ok := argv.Script(program, words); ok {
		return p.isHook(strings.Fields(strings.TrimSuffix(script, " || exit 2"))) ||
			slices.ContainsFunc(p.OwnScripts, func(mark string) bool { return strings.Contains(script, mark) })
	}
	if len(words) > 0 && p.isHook(append([]string{program}, words[1:]...)) {
		return true
	}
	if len(p.Housekeeping) == 0 || len(words) == 0 {
		return false
	}
	line := filepath.Base(program) + " " + strings.Join(words[1:], " ")
	return slices.ContainsFunc(p.Housekeeping, func(pattern *regexp.Regexp) bool { return pattern.MatchString(line) })
}

// isHook is true of the agent's call of wicket's own hook, which must run in every mode.
func (p *Profile) isHook(words []string) bool {
	return p.Known && len(words) > 2 && strings.HasPrefix(filepath.Base(words[0]), "wicket") && words[1] == "hook" && words[2] == p.Name &&
		!strings.ContainsAny(strings.Join(words, ""), ";&|<>`$()") &&
		!slices.ContainsFunc(words[3:], func(word string) bool { return !strings.HasPrefix(word, "--") })
}
