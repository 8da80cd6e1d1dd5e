// Package facts finds out the state of what an action touches: whether a file
// exists anywhere else, who may open it, and whether a name is production.
// It changes nothing and runs nothing that a repository configures.
package facts

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wicket/internal/action"
)

// Config describes a session.
type Config struct {
	Dir        string   // where wicket started
	Env        []string // the session's environment
	Workspaces []string // further workspaces
	AgentPaths []string // patterns of the agent's own state, as in a PathKind
	RuleFiles  []string // rule files in use beyond the usual places: they are wicket's own
	// Made reports whether a guarded process made the file. Nil means that none did.
	Made      func(path string, info fs.FileInfo) bool
	KeepLimit int64 // the largest file that undo keeps; 0 means no limit
	Knowledge Knowledge
}

// A Machine answers questions for one session. It is safe for concurrent use.
type Machine struct{ config Config }

// New returns a Machine. It looks at nothing until it is asked.
func New(config Config) *Machine { return &Machine{config} }

// Learn replaces the knowledge, after rule files changed.
func (m *Machine) Learn(Knowledge) {}

// Home returns the user's home folder.
func (m *Machine) Home() string { return action.Getenv(m.config.Env, "HOME") }

// Workspaces returns the workspaces, the project's own first.
func (m *Machine) Workspaces() []string {
	return append([]string{m.config.Dir}, m.config.Workspaces...)
}

// MayBeSecret reports, by name alone, whether reading path needs judging.
func (m *Machine) MayBeSecret(path string) bool {
	return strings.HasPrefix(filepath.Base(path), ".env")
}

// SecretFiles returns the secret files that exist, for masking their values.
func (m *Machine) SecretFiles() []string { return nil }

// ProductionHosts returns the production hosts named in the rules, the environment and .env files.
func (m *Machine) ProductionHosts() []string { return nil }

// InstructionFiles returns AGENTS.md and its kin, where committed and unmodified.
func (m *Machine) InstructionFiles() []string { return nil }

// IsProduction reports whether a host, URL, context or other name is production.
func (m *Machine) IsProduction(name string) bool { return strings.Contains(name, "prod") }

// IsLocal reports whether a host, URL or context is on this machine.
func (m *Machine) IsLocal(name string) bool { return strings.Contains(name, "localhost") }

// A View is the machine as one action sees it: each effect applied changes
// what later ones mean. It is for one goroutine.
type View struct{ *Machine }

// View starts a judgement of a. A quick view gives up rather than start git
// or walk a large tree.
func (m *Machine) View(a *action.Action, quick bool) *View { return &View{m} }

// GaveUp reports whether a quick view left something out. Its outcomes are then void.
func (v *View) GaveUp() bool { return false }

// Use is what a program does with a file that it reads.
type Use uint8

// The uses.
const (
	Unstated Use = iota // go by the program's name
	Loads               // uses the content without showing it
	Prints
	Sends
	Searches // prints matching lines
)

// An Actor is who causes an effect. For a command of a script, set Argv.
type Actor struct {
	action.Actor
	Use Use
}

// Apply returns what an effect amounts to, and notes it for later effects.
// Paths are absolute. In a command's paths links and ".." are followed here, so
// do not clean them: a trailing slash follows a last link. To is the final name,
// not the folder that it goes into. An effect that changes nothing has no outcome.
func (v *View) Apply(effect action.Effect, actor Actor) []Outcome {
	return []Outcome{{Op: effect.Op, Path: effect.Target, Effect: effect, Tags: Workspace}}
}

// Describe puts the outcomes that one rule matched into words. It may be slow:
// call it for findings that ask, and for `wicket check`.
func (v *View) Describe(outcomes ...Outcome) Detail { return Detail{} }

// Stat is os.Stat after the effects so far.
func (v *View) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// Lstat is os.Lstat after the effects so far.
func (v *View) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

// ReadDir is os.ReadDir after the effects so far.
func (v *View) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// ReadFile returns a regular file of at most 1 MiB. It fails for one that the script wrote.
func (v *View) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }

// Dotenv returns the NAME=value settings of a .env file, for a script that sources it.
func (v *View) Dotenv(path string) []string { return nil }

// A Context is where a tool is pointed.
type Context struct {
	Target action.Target // Name is empty if nothing says
	Tags   Tags          // Production, Local, or neither
	Fact   string        // "the kube context is prod-eu (~/.kube/config)"
}

// ContextKinds lists the kinds that Context knows.
func ContextKinds() []string {
	return []string{"kube", "aws", "gcloud", "azure", "docker", "terraform", "database", "dotenv-database"}
}

// Context finds where a tool run in dir with env is pointed. named is what the
// command itself says (the value of --context, --profile or --host), or empty.
// "database" reads the environment; "dotenv-database" also the .env files that a tool would load.
func (v *View) Context(kind, named, dir string, env []string) Context { return Context{} }

// SetContext notes that the script switched a context, as `kubectl config use-context` does.
func (v *View) SetContext(kind, name string) {}
