// Package git works out what a git command would discard, push or show,
// without running it.
package git

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/rules/facts"
	"wicket/rules/facts/repo"
)

// Unknown stands for a word, or a part of one, whose value cannot be known yet.
const Unknown = "\x00"

func unknown(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, Unknown) })
}

// A command is one run of git.
type command struct {
	view     *facts.View
	dir      string
	env      []string
	gitDir   string
	workTree string
	settings repo.Config // from -c
	verb     string
	words    []string // after the verb
	arguments

	repo     *repo.Repo // nil outside a repository, and in one that the script made
	script   *history
	outcomes []facts.Outcome
}

// parse reads git's own options, up to the verb.
func parse(dir string, env, args []string) *command {
	c := &command{dir: dir, env: env, gitDir: action.Getenv(env, "GIT_DIR"), workTree: action.Getenv(env, "GIT_WORK_TREE")}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, attached := strings.Cut(args[0], "=")
		args = args[1:]
		if !attached && len(args) > 0 && slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}, name) {
			value, args = args[0], args[1:]
		}
		switch name {
		case "-C":
			c.dir = c.path(value)
		case "--git-dir":
			c.gitDir = value
		case "--work-tree":
			c.workTree = value
		case "-c", "--config-env":
			key, setting, given := strings.Cut(value, "=")
			if name != "-c" {
				setting = action.Getenv(env, setting)
			} else if !given {
				setting = "true"
			}
			c.settings = append(c.settings, repo.Setting{Key: repo.Key(key), Value: setting})
		case "-h", "--help", "-v", "--version":
			args = []string{"help"}
		}
	}
	if len(args) > 0 {
		c.verb, c.words = args[0], args[1:]
	}
	c.arguments = parseArguments(c.words, valueFlags(c.verb))
	return c
}

// path makes a word of the command absolute.
func (c *command) path(word string) string {
	if filepath.IsAbs(word) {
		return word
	}
	return c.dir + "/" + word
}

// open finds the repository.
func (c *command) open(view *facts.View) {
	c.view = view
	scripts := historiesOf(view)
	c.script = &history{}
	if !filepath.IsAbs(c.dir) || unknown(c.dir, c.gitDir, c.workTree) {
		return
	}
	c.dir = view.Resolve(c.dir, true)
	for top, made := range scripts.made {
		if c.dir == top || strings.HasPrefix(c.dir, top+"/") {
			c.script = made
			return
		}
	}
	if _, err := view.Stat(c.dir); err != nil {
		return
	}
	if c.gitDir == "" {
		c.repo = view.Repos().Find(c.dir)
	} else {
		c.repo = view.Repos().Open(c.dir, view.Resolve(c.path(c.gitDir), true))
	}
	if c.repo != nil && c.workTree != "" {
		c.repo = view.Repos().Open(view.Resolve(c.path(c.workTree), true), c.repo.GitDir)
	}
	if c.repo != nil {
		c.script = scripts.of(c.repo)
	}
}

func (c *command) config() repo.Config {
	return cmp.Or(c.repo, c.view.Repos().Plain(c.dir)).ConfigFor(c.env, slices.Concat(c.script.settings, c.settings))
}

// git asks the real git, where only it can say.
func (c *command) git(input string, args ...string) (string, bool) {
	if !c.view.Slow() {
		return "", false
	}
	out, err := c.repo.Git(input, args...)
	return out, err == nil
}

func (c *command) add(outcomes ...facts.Outcome) { c.outcomes = append(c.outcomes, outcomes...) }

// apply adds an effect on a file, as any other program's would be judged.
func (c *command) apply(effect action.Effect, use facts.Use) {
	if unknown(effect.Target, effect.To) {
		effect.Target, effect.Unknown = strings.ReplaceAll(effect.Target, Unknown, "…"), true
	}
	actor := facts.Actor{Actor: action.Actor{Argv: []string{"git", c.verb}, Helper: c.view.Action.Actor.Helper}, Use: use}
	c.add(c.view.Apply(effect, actor)...)
}

// Consequences returns what `git args...` would do in dir, as outcomes for
// effect rules, and notes in the view what later commands should see. Expand
// aliases first. A command with no outcome is L0 if ReadsOnly, else L1.
func Consequences(view *facts.View, dir string, env, args []string) []facts.Outcome {
	c := parse(dir, env, args)
	c.view = view
	if c.asksForHelp() {
		return nil
	}
	if c.readsOnly() {
		c.show()
		return c.outcomes
	}
	c.open(view)
	if !c.anywhere() && c.guarded() {
		c.disownAutostash()
		c.inRepository()
		if view.Action.Shallow {
			view.Tell(action.InGitFolder, c.repo.GitDir+"/index")
			view.Tell(action.InGitFolder, c.repo.GitDir+"/HEAD")
		}
	}
	for i := range c.outcomes {
		o := &c.outcomes[i]
		if o.Effect.Op == "" {
			o.Effect = action.Effect{Op: o.Op, Target: o.Path}
		}
		if view.Action.Suspect {
			o.Tags |= facts.Suspect
		}
	}
	return c.outcomes
}

// anywhere judges the verbs that matter even with no repository to lose, and reports whether c is one.
func (c *command) anywhere() bool {
	switch c.verb {
	case "push":
		c.push()
	case "config":
		c.configure()
	case "remote":
		c.remote()
	case "init", "clone":
		c.create()
	default:
		return false
	}
	return true
}

// guarded reports whether the repository holds anything that could be missed.
func (c *command) guarded() bool {
	if c.repo == nil {
		destructive := c.verb == "clean" && !c.has("-n", "--dry-run") || c.verb == "reset" && c.has("--hard")
		if destructive && unknown(c.dir, c.gitDir, c.workTree) {
			c.unknowable(facts.Discard, "the repository")
		}
		return false
	}
	// Some agents snapshot the project into a repository of their own.
	if actor := c.view.Action.Actor; (actor.Helper || actor.Agent) && c.view.InScratch(c.repo.GitDir) {
		return false
	}
	return !c.view.InScratch(cmp.Or(c.repo.Top, c.repo.GitDir))
}

func (c *command) inRepository() {
	switch c.verb {
	case "branch":
		c.branch()
	case "tag":
		c.tag()
	case "update-ref":
		c.updateRef()
	case "fetch":
		c.fetch()
	case "reflog", "gc", "prune":
		c.prune()
	case "filter-branch", "filter-repo":
		c.rewrite()
	case "worktree":
		c.worktree()
	default:
		if c.repo.Top != "" && c.inWorktree() && !c.view.InWorkspace(c.repo.Top) && !c.view.Young(c.repo.GitDir) {
			c.add(c.describe(action.Edit, facts.Outside, c.repo.Top, facts.Detail{
				Targets: []action.Target{{Kind: action.Path, Name: c.view.Short(c.repo.Top), Identity: c.repo.Top}},
				Impact:  "git " + c.verb + " changes the repository in " + c.view.Short(c.repo.Top), Undoable: !c.view.Action.Shallow,
			}))
		}
	}
}

// inWorktree judges the verbs that change files or commits, and reports whether c is one.
func (c *command) inWorktree() bool {
	switch c.verb {
	case "reset":
		c.reset()
	case "checkout", "switch":
		c.checkout()
	case "restore":
		c.restore()
	case "checkout-index", "read-tree":
		c.plumbing()
	case "clean":
		c.clean()
	case "stash":
		c.stash()
	case "add", "stage":
		c.stage()
	case "commit":
		c.commit()
	case "rm":
		c.remove()
	case "mv":
		c.move()
	case "apply", "am":
		c.patch()
	case "submodule":
		c.submodule()
	case "merge", "rebase", "pull", "cherry-pick", "revert":
		c.integrate()
		c.cover(c.repo.Top, action.InGit)
	case "bisect", "sparse-checkout":
		c.cover(c.repo.Top, action.InGit)
	default:
		return false
	}
	return true
}

// describe returns an outcome whose words are already known.
func (c *command) describe(op action.Op, tags facts.Tags, name string, detail facts.Detail) facts.Outcome {
	return facts.Outcome{Op: op, Tags: tags, Path: name, Explain: func() facts.Detail { return detail }}
}

// unknowable adds a loss whose target cannot be known, unless a deeper level will see it.
func (c *command) unknowable(op action.Op, what string) {
	if c.view.Action.Shallow {
		c.add(c.describe(op, facts.Unknown, what, facts.Detail{
			Targets:      []action.Target{{Kind: action.Resource, Name: c.verb, Identity: c.dir}},
			Impact:       "git " + c.verb + " does not name " + what + " until it runs",
			Irreversible: "wicket cannot keep what it cannot name.",
		}))
	}
}

// cover says that the command brings the files of a worktree in line with a commit or the index, whatever
// they are for, and that the outcomes name all that this loses of files with at least so much backing.
func (c *command) cover(top string, backing action.Backing) {
	ops := append([]action.Op{facts.Discard, facts.Clean}, action.Writes...)
	c.view.Cover(action.Reach{Ops: ops, Target: top, Extent: action.Below, Backing: backing})
	c.view.Cover(action.Reach{Ops: ops, Target: top + "/.wicket.toml", Backing: max(backing, action.InGit), Level: action.L3, Blocked: true})
}
