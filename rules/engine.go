// Package rules judges actions. It loads and watches the TOML rules, follows a
// script to its commands and those to their effects, and gives each a level.
// It changes nothing and asks nobody.
package rules

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"wicket/internal/action"
	"wicket/internal/admin"
	"wicket/rules/facts"
	"wicket/rules/policy"
)

// Options describe a session.
type Options struct {
	Dir        string        // empty means the working directory
	Env        []string      // nil means this process's
	Admin      admin.Folder  // empty means the system's
	Workspaces []string      // further workspaces
	Files      []string      // further rule files, the last on top
	AgentPaths []string      // globs of the agent's own state
	History    facts.History // nil means that guarded processes have done nothing
	Lenient    bool          // as in policy.Sources
	// KeepLimit is the largest file that undo keeps. Zero means the undo_file_bytes setting.
	KeepLimit int64
}

// An Engine judges the actions of one session. It is safe for concurrent use.
type Engine struct {
	options Options
	project string // the top of the workspace
	machine *facts.Machine
	policy  atomic.Pointer[policy.Policy]
	floor   atomic.Pointer[floor] // nil where there is no administrator
}

// Open loads the rules. An error names the file, the line and the cause.
func Open(options Options) (*Engine, error) {
	e, err := locate(options)
	if err != nil {
		return nil, err
	}
	p, err := e.Sources().Load()
	if err != nil {
		return nil, err
	}
	config := e.factsConfig()
	if config.KeepLimit == 0 {
		config.KeepLimit = p.Settings.UndoFileBytes
	}
	e.machine = facts.New(config)
	e.adopt(p)
	go e.machine.Prepare() // beside the first command's own rules, which are decoded meanwhile
	return e, p.CheckPatterns(e.matches)
}

func (e *Engine) adopt(p *policy.Policy) {
	e.machine.Learn(p.Knowledge)
	e.floor.Store(e.floorOf(p))
	e.policy.Store(p)
}

// locate completes the options and finds the project, reading no rules.
func locate(options Options) (*Engine, error) {
	var err error
	options.Dir, err = filepath.Abs(options.Dir)
	if err != nil {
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
	return facts.Config{Dir: o.Dir, Env: o.Env, Workspaces: o.Workspaces, AgentPaths: o.AgentPaths, RuleFiles: o.Files, History: o.History, KeepLimit: o.KeepLimit}
}

// Settings returns the settings in force.
func (e *Engine) Settings() policy.Settings { return e.policy.Load().Settings }

// Version identifies the rules in force.
func (e *Engine) Version() string { return e.policy.Load().Version }

// Remember takes the notes of a verdict whose action runs.
func (e *Engine) Remember(notes []action.Note) { e.machine.Remember(notes) }

// Facts returns what finds the state of the session's machine.
func (e *Engine) Facts() *facts.Machine { return e.machine }

// Judge says what an action could cost. It changes nothing, in memory either.
func (e *Engine) Judge(a action.Action) action.Verdict {
	return e.begin(e.policy.Load(), &a, false).flooredVerdict()
}

// JudgeQuickly is Judge, but gives up rather than start git or walk a large tree.
func (e *Engine) JudgeQuickly(a action.Action) (action.Verdict, bool) {
	j := e.begin(e.policy.Load(), &a, true)
	verdict := j.flooredVerdict()
	return verdict, !j.gaveUp && !j.view.GaveUp()
}

// Explain is Judge with a finding for every command and effect, each with its facts.
func (e *Engine) Explain(a action.Action) action.Verdict {
	j := e.begin(e.policy.Load(), &a, false)
	j.explains = true
	return j.flooredVerdict()
}

// Sources returns where the session's rule files are.
func (e *Engine) Sources() policy.Sources {
	return policy.Sources{Admin: e.options.Admin, Env: e.options.Env, Project: e.project, Files: e.options.Files, Lenient: e.options.Lenient}
}

// Locate returns where a session's rule files would be, and reads none.
func Locate(options Options) (policy.Sources, error) {
	e, err := locate(options)
	if err != nil {
		return policy.Sources{}, err
	}
	return e.Sources(), nil
}

// Watch reloads the rules when a file is saved, until ctx ends. It returns at once.
// After each change it calls report, with the faults of the files that stay at their last good version.
func (e *Engine) Watch(ctx context.Context, report func(faults []error)) {
	e.Sources().Watch(ctx, e.reload, report)
}

func (e *Engine) reload() (changed bool, faults []error) {
	last := e.Policy()
	p, faults := e.Sources().Reload(last, e.matches)
	changed = !p.SameAs(last)
	if changed {
		e.adopt(p)
	}
	return changed, faults
}

// Policy returns the rules in force.
func (e *Engine) Policy() *policy.Policy { return e.policy.Load() }
