// Package facts finds out the state of what an action touches: whether a file
// exists anywhere else, who may open it, and whether a name is production.
// It changes nothing and runs nothing that a repository configures.
package facts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"wicket/internal/action"
	"wicket/internal/dotenv"
	"wicket/internal/files"
	"wicket/internal/secrets"
	"wicket/rules/facts/repo"
)

// Config describes a session.
type Config struct {
	Dir        string   // where wicket started
	Env        []string // the session's environment
	Workspaces []string // further workspaces
	AgentPaths []string // patterns of the agent's own state, as in a PathKind
	RuleFiles  []string // rule files in use beyond the usual places: they are wicket's own
	History    History  // nil means that guarded processes have done nothing
	KeepLimit  int64    // the largest file that undo keeps; 0 means no limit
	Knowledge  Knowledge
	distrusted []string // folders that no variable makes temporary or a cache
}

// A Machine answers questions for one session. It is safe for concurrent use.
type Machine struct {
	config   Config
	started  time.Time
	repos    *repo.Reader
	home     func() string
	roots    func() []string
	known    atomic.Pointer[func() *compiled]
	memory   *memory
	secrets  *secrets.Finder
	searches atomic.Bool
	trees    sync.Map // "commit:folder" to the hashes of its files, which never change

	lately      moment
	namesIn     files.Cache[map[string]bool]
	listings    files.Cache[listing]
	dotenvs     files.Cache[dotenv.File]
	kubeconfigs files.Cache[*kubeconfig]
	packages    func() []string
	texts       files.Cache[string]

	firstCommits   func() map[string]string // of each workspace, as the session began
	committedTexts sync.Map                 // "commit text" to whether that has it
	ignoresCase    func() bool
	spellings      files.Cache[map[string][]string]
}

// New returns a Machine. It looks at nothing until it is asked.
func New(config Config) *Machine {
	if config.Env == nil {
		config.Env = os.Environ()
	}
	m := &Machine{config: config, started: time.Now(), repos: repo.NewReader(config.Env)}
	m.memory = &memory{topics: map[string]map[string]any{}}
	m.ignoresCase = sync.OnceValue(m.findIgnoresCase)
	m.home = sync.OnceValue(func() string {
		if home := action.Getenv(config.Env, "HOME"); filepath.IsAbs(home) && home != "/" {
			return m.asOnDisk(files.Real(home))
		}
		return ""
	})
	m.roots = sync.OnceValue(m.findRoots)
	m.packages = sync.OnceValue(m.findPackages)
	m.firstCommits = sync.OnceValue(m.findCommits)
	m.secrets = secrets.NewFinder(config.Env, m.SecretFiles)
	m.secrets.Committed = func(path string) string { return m.View(&action.Action{}, false).committedText(path) }
	m.Learn(func() Knowledge { return config.Knowledge })
	return m
}

// Learn replaces the knowledge, which is asked for when it is first needed.
func (m *Machine) Learn(knowledge func() Knowledge) {
	compile := sync.OnceValue(func() *compiled { return m.compile(knowledge()) })
	m.known.Store(&compile)
}

// Prepare does now the work that the first question about a path would.
func (m *Machine) Prepare() { m.knowledge() }

func (m *Machine) knowledge() *compiled { return (*m.known.Load())() }

// Begin fixes what counts as committed when the session began.
func (m *Machine) Begin() { m.firstCommits() }

// SearchForSecrets has secret files looked for throughout the workspaces, where no source would tell of their opening.
func (m *Machine) SearchForSecrets() { m.searches.Store(true) }

// Secrets returns what knows the values of the user's secrets.
func (m *Machine) Secrets() *secrets.Finder { return m.secrets }

// Home returns the user's home folder, with links resolved.
func (m *Machine) Home() string { return m.home() }

// Started returns when the session began.
func (m *Machine) Started() time.Time { return m.started }

func (m *Machine) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(m.config.Dir, path)
}

// holdsHome reports whether dir is home or a folder above it. Those are never a workspace.
func (m *Machine) holdsHome(dir string) bool { return dir == "/" || files.Within(m.Home(), dir) }

func (m *Machine) findRoots() []string {
	roots := []string{m.asOnDisk(files.Real(m.config.Dir))}
	if found := m.repos.Find(roots[0]); found != nil && found.Top != "" && !m.holdsHome(found.Top) {
		roots[0] = found.Top
	}
	for _, dir := range m.config.Workspaces {
		roots = append(roots, m.asOnDisk(files.Real(m.absolute(dir))))
	}
	return slices.DeleteFunc(roots, m.holdsHome)
}

// Workspaces returns the workspaces as they are now, the project's own first.
// There is none if wicket started in the home folder.
func (m *Machine) Workspaces() []string {
	all, _ := m.workspaces(m.repos, true)
	return slices.Clone(all)
}

// workspaces also returns the project's repository, which it has to look up anyway.
func (m *Machine) workspaces(repos *repo.Reader, fresh bool) (all []string, project *repo.Repo) {
	all = slices.Clip(m.roots())
	for i, root := range all {
		found, alone := repos.Glance(root)
		if i == 0 {
			project = found
		}
		if found == nil || alone {
			continue
		}
		others := found.Worktrees(fresh)
		if !files.Within(found.Common, root) {
			// The main worktree holds the git folder, and git counts it among the worktrees.
			others = append([]string{strings.TrimSuffix(found.Common, "/.git")}, others...)
		}
		for _, other := range others {
			if !slices.Contains(all, other) && !m.holdsHome(other) {
				all = append(all, other)
			}
		}
	}
	return all, project
}

// InstructionFiles returns AGENTS.md and its kin, where committed and unmodified.
func (m *Machine) InstructionFiles() []string {
	var files []string
	view := m.View(&action.Action{}, false)
	for _, root := range m.roots() {
		found := m.repos.At(root)
		if found == nil {
			continue
		}
		index := found.Index()
		for _, entry := range index.All() {
			if !isInstructions(entry.Name) {
				continue
			}
			if path := found.Path(entry.Name); view.State(path, index, &entry) == Unchanged && view.committed(found, entry.Name) == entry.Object() {
				files = append(files, path)
			}
		}
	}
	return files
}

func isInstructions(name string) bool {
	switch files.Base(name) {
	case "AGENTS.md", "AGENT.md", "CLAUDE.md", "GEMINI.md", "SKILL.md", "copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules":
		return true
	}
	return strings.HasPrefix(name, ".cursor/rules/") || strings.HasPrefix(name, ".claude/rules/") || strings.HasPrefix(name, ".github/instructions/")
}

// Repos returns the reader of git repositories.
func (m *Machine) Repos() *repo.Reader { return m.repos }
