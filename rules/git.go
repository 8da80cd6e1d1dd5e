package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts"
	"wicket/rules/git"
	"wicket/rules/shell"
)

// maxGitChanges bounds the git commands followed in one script, since each may look through the worktree.
const maxGitChanges = 6000

func (c *invocation) git() {
	s := c.scope
	args := slices.Concat(c.tool.Prefix, c.Args[1:])
	unknown := !shell.Known(c.Dir)
	for i, word := range args {
		if !shell.Known(word) {
			args[i], unknown = git.Unknown, true
		}
	}
	dir, here := s.onMachine(c.knownDir(), false)
	var scripts []string
	if here && !s.textOnly {
		args, scripts = git.Expand(s.view, dir, c.Env, args)
	}
	c.level = action.L1
	if git.ReadsOnly(args) {
		c.level = action.L0
	}
	if c.level > action.L0 {
		s.gitChanges++
	}
	if program := c.Path(c.Args[0]); strings.Contains(c.Args[0], "/") && s.shallow && (files.Within(program, s.machine.Home()) || !s.view.IsInstalled(program)) {
		c.level = action.L1 // it may have only the name
	}
	if s.gitChanges > maxGitChanges {
		s.reader.GiveUp()
	}
	if !here || s.textOnly {
		return
	}
	for _, script := range scripts {
		c.script(s, "git: "+script, strings.ReplaceAll(script, git.Unknown, shell.Hole), &shell.Command{Dir: c.Dir, Env: c.Env, Captured: c.Captured})
	}
	if s.shallow || shell.Known(c.Dir) {
		c.outcomes = append(c.outcomes, git.Consequences(s.view, dir, c.Env, args)...)
	}
	if unknown && !s.shallow {
		c.outcomes = slices.DeleteFunc(c.outcomes, func(o facts.Outcome) bool { return o.Tags.Any(facts.Unknown) })
	}
	c.flow |= flowOf(c.outcomes)
	if c.Captured && c.printed == nil {
		c.printed = append(c.printed, shell.Later(0, func() (string, bool) {
			if unknown {
				return "", false
			}
			return git.Output(s.view, dir, c.Env, args)
		}))
	}
}

// revertDiff judges `git diff | git apply -R` as the checkout that it amounts to.
func (c *invocation) revertDiff() {
	s, diff := c.scope, c.scope.diff
	s.diff = nil
	if c.name == "git" && len(c.Consumers()) > 0 {
		s.diff = c
	}
	applies := c.name == "patch" || c.name == "git" && slices.Contains(c.Args, "apply") && !slices.Contains(c.Args, "--cached") && !git.ReadsOnly(c.Args[1:])
	if diff == nil || !applies || (c.args.Has("-R") || c.args.Has("--reverse")) == diff.args.Has("-R") || s.textOnly || s.foreign() || !shell.Known(diff.Dir+strings.Join(diff.Args, "")) {
		return
	}
	c.outcomes = git.Reverted(s.view, diff.Dir, diff.Env, diff.Args[1:])
}
