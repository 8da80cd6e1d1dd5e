// Package rules judges actions. It loads and watches the TOML rules, follows a
// script to its commands and those to their effects, and gives each a level.
// It changes nothing and asks nobody.
package rules

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"wicket/internal/action"
	"wicket/rules/facts"
)

// ProjectFile is the name of a project's rules, at the top of its workspace.
const ProjectFile = ".wicket.toml"

// Options describe a session.
type Options struct {
	Dir        string   // empty means the working directory
	Env        []string // nil means this process's
	Workspaces []string // further workspaces
	Files      []string // further rule files, the last on top
	AgentPaths []string // globs of the agent's own state
	// Made reports whether a guarded process made a file. Nil means that none did.
	Made func(path string, info fs.FileInfo) bool
	// KeepLimit is the largest file that undo keeps. Zero means the undo_file_bytes setting.
	KeepLimit int64
}

// An Engine judges the actions of one session. It is safe for concurrent use.
type Engine struct {
	options Options
	project string // the top of the workspace
	machine *facts.Machine
	policy  atomic.Pointer[policy]
}

// Open loads the rules. An error names the file, the line and the cause.
func Open(options Options) (*Engine, error) {
	e, err := locate(options)
	if err != nil {
		return nil, err
	}
	p, err := e.load()
	if err != nil {
		return nil, err
	}
	config := e.factsConfig()
	if config.KeepLimit == 0 {
		config.KeepLimit = p.settings.UndoFileBytes
	}
	e.machine = facts.New(config)
	e.machine.Learn(p.knowledge)
	go e.machine.Prepare() // beside the first command's own rules, which are decoded meanwhile
	e.policy.Store(p)
	return e, e.checkPatterns(p)
}

// locate completes the options and finds the project, reading no rules.
func locate(options Options) (*Engine, error) {
	var err error
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	if options.Env == nil {
		options.Env = os.Environ()
	}
	for _, paths := range []*[]string{&options.Files, &options.Workspaces} {
		*paths = slices.Clone(*paths)
		for i, path := range *paths {
			if !filepath.IsAbs(path) {
				(*paths)[i] = filepath.Join(options.Dir, path)
			}
		}
	}
	e := &Engine{options: options, project: options.Dir}
	if own := facts.New(facts.Config{Dir: options.Dir, Env: options.Env}).Workspaces(); len(own) > 0 {
		e.project = own[0]
	}
	return e, nil
}

func (e *Engine) factsConfig() facts.Config {
	o := e.options
	return facts.Config{Dir: o.Dir, Env: o.Env, Workspaces: o.Workspaces, AgentPaths: o.AgentPaths, RuleFiles: o.Files, Made: o.Made, KeepLimit: o.KeepLimit}
}

// place returns one of wicket's folders, by the session's environment.
func (e *Engine) place(variable, fallback string) string {
	if dir := action.Getenv(e.options.Env, variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "wicket")
	}
	return filepath.Join(action.Getenv(e.options.Env, "HOME"), fallback, "wicket")
}

func (e *Engine) userFile() string {
	return filepath.Join(e.place("XDG_CONFIG_HOME", ".config"), "rules.toml")
}

func (e *Engine) projectFile() string { return filepath.Join(e.project, ProjectFile) }

func (e *Engine) paths() []string {
	return append([]string{e.userFile(), e.projectFile()}, e.options.Files...)
}

// Paths returns where the user's and the project's rules are, or would be.
func Paths(options Options) (user, project string, err error) {
	e, err := locate(options)
	if err != nil {
		return "", "", err
	}
	return e.userFile(), e.projectFile(), nil
}

func (e *Engine) load() (*policy, error) {
	var layers []*file
	for i, path := range e.paths() {
		content, err := readFile(path)
		if errors.Is(err, fs.ErrNotExist) && i < 2 {
			continue
		} else if err != nil {
			return nil, err
		}
		layer, err := decode(path, content)
		if err != nil {
			return nil, err
		}
		layer.project = i == 1
		layer.trusted = !layer.project || e.trusts(content)
		layers = append(layers, layer)
	}
	return newPolicy(layers), nil
}

// Settings returns the settings in force.
func (e *Engine) Settings() Settings { return e.policy.Load().settings }

// Version identifies the rules in force.
func (e *Engine) Version() string { return e.policy.Load().version }

// Facts returns what finds the state of the session's machine.
func (e *Engine) Facts() *facts.Machine { return e.machine }

// Rules lists the rules in force.
func (e *Engine) Rules() []Rule {
	var list []Rule
	for _, r := range e.policy.Load().rules("") {
		list = append(list, r.summary())
	}
	return list
}

// A Layer is a rules file in use.
type Layer struct {
	Path    string
	Rules   int
	Trusted bool // if not, it can only tighten
}

// Layers lists the rule files in use, the last on top.
func (e *Engine) Layers() []Layer {
	var list []Layer
	for _, layer := range e.policy.Load().layers {
		list = append(list, Layer{layer.path, len(layer.Rules), layer.trusted})
	}
	return list
}

// Judge says what an action could cost.
func (e *Engine) Judge(a action.Action) action.Verdict {
	return e.begin(e.policy.Load(), &a, false).verdict()
}

// JudgeQuickly is Judge, but gives up rather than start git or walk a large tree.
func (e *Engine) JudgeQuickly(a action.Action) (action.Verdict, bool) {
	j := e.begin(e.policy.Load(), &a, true)
	verdict := j.verdict()
	return verdict, !j.gaveUp && !j.view.GaveUp()
}

// Explain is Judge with a finding for every command and effect, each with its facts.
func (e *Engine) Explain(a action.Action) action.Verdict {
	j := e.begin(e.policy.Load(), &a, false)
	j.explains = true
	return j.verdict()
}
