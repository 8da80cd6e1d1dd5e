package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

func (c *invocation) apply(effect action.Effect, how facts.Use) {
	s := c.scope
	actor := facts.Actor{Actor: action.Actor{Argv: c.Args, Helper: s.action.Actor.Helper, Captured: s.action.Actor.Captured, Output: cmp.Or(c.Into, s.action.Actor.Output)}, Use: how}
	fills := effect.Op == action.Read && c.fillsVariables()
	actor.Captured = actor.Captured || fills
	if effect.Op == action.Read && c.Captured {
		actor.Consumers = c.Consumers
	}
	outcomes := s.view.Apply(effect, actor)
	for i := range outcomes {
		if effect.Unknown { // under sudo or in a container nothing deeper will see it, whatever the enforcement
			outcomes[i].Tags |= facts.Unknown
		}
	}
	c.flow |= flowOf(outcomes)
	s.loaded = s.loaded || fills && flowOf(outcomes) != 0
	if c.outcomes == nil {
		c.outcomes = outcomes
	} else {
		c.outcomes = append(c.outcomes, outcomes...)
	}
}

// touch applies an effect on a file of the scope, whose path may have holes.
func (c *invocation) touch(effect action.Effect, how facts.Use) {
	s, path := c.scope, effect.Target
	reads := effect.Op == action.Read
	if written, ok := s.reader.Written(path); ok && reads {
		c.flow |= written.Flow
	}
	if path == policy.StdinValue || strings.HasPrefix(path, shell.PipeFolder) || c.Skipped && effect.Op == action.Overwrite {
		return
	}
	if s.textOnly {
		if reads && s.isSecret(path) {
			c.flow |= shell.FromSecret
		}
		return
	}
	local, ok := s.onMachine(path, !reads)
	switch {
	case !ok:
		c.touchElsewhere(effect, how)
	case !shell.Known(local):
		effect.Target = local
		c.touchUnknown(effect, how)
	default:
		effect.Target = local
		if effect.Op == action.Overwrite {
			c.recall(local)
		}
		c.apply(effect, how)
	}
}

// touchElsewhere notes an effect inside a container or on another host, where no state can be seen.
func (c *invocation) touchElsewhere(effect action.Effect, how facts.Use) {
	s := c.scope
	if effect.Op == action.Read && (how == facts.Loads || !s.machine.MayBeSecret(filepath.Join(s.project, files.Base(effect.Target)))) {
		return
	}
	s.findings = append(s.findings, action.Finding{Level: action.L1, Command: commandText(c.Command), Unwatched: true})
	for _, m := range s.mounts {
		if effect.Recursive && !m.readOnly && files.Within(m.inside, filepath.Clean(effect.Target)) {
			inner := effect
			inner.Target = m.outside
			c.apply(inner, how)
		}
	}
}

// touchUnknown judges a path with holes. A deeper level will see the real one.
// Failing that, a loss is judged on every file that the path could name.
func (c *invocation) touchUnknown(effect action.Effect, how facts.Use) {
	s, path := c.scope, effect.Target
	if effect.Op == action.Overwrite && shell.Fill(files.Base(path), "") != "" {
		effect.Op = action.Edit // a name that the command makes up, such as "$(date +%F).md", is its own output
	}
	loses := effect.Op == action.Delete || effect.Op == action.Overwrite
	if !s.shallow || s.lenient {
		if effect.Op != action.Read {
			s.findings = append(s.findings, action.Finding{Level: action.L1, Command: commandText(c.Command), Partial: true, Background: true})
		}
		return
	}
	pattern := shell.Fill(path, "*")
	fixed := filepath.Dir(pattern[:strings.IndexByte(pattern, '*')] + "x")
	effect.Target = shown(path)
	switch name := files.Base(path); {
	case shell.StartsUnknown(path) && effect.Op == action.Read:
		effect.Target = filepath.Join(c.knownDir(), name)
		if !shell.Known(name) || !s.machine.MayBeSecret(effect.Target) {
			return
		}
	case shell.StartsUnknown(path):
		effect.Unknown = true
	case !loses || s.view.IsTemporary(fixed):
	case fixed == "/" || s.exhausted():
		effect.Unknown = true
	default:
		matches := s.glob(pattern)
		for _, effect.Target = range matches {
			c.apply(effect, how)
		}
		effect.Target, effect.Unknown = shown(path), s.exhausted()
		if len(matches) > 0 && !effect.Unknown {
			return
		}
	}
	c.apply(effect, how)
}

// mention notes that a program of unknown ways may read its operands.
func (c *invocation) mention() {
	s := c.scope
	if s.action.Depth == action.AtProgram && !s.shallow {
		return
	}
	s.mentioned = append(s.mentioned, c.Command)
	for _, word := range c.Args[1:] {
		if path := c.Path(word); s.shallow && len(word) < 256 && shell.Known(path) && s.machine.MayBeSecret(filepath.Clean(path)) {
			c.touch(action.Effect{Op: action.Read, Target: path}, facts.Unstated)
		}
	}
	c.flow = 0
}

// recall applies the read of a file that an earlier command named: replacing it is then an edit.
func (c *invocation) recall(path string) {
	s := c.scope
	path = filepath.Clean(path)
	for _, earlier := range s.mentioned[max(len(s.mentioned)-32, 0):] {
		names := func(word string) bool { return filepath.Clean(earlier.Path(word)) == path }
		if earlier != c.Command && slices.ContainsFunc(earlier.Args[1:], names) {
			s.view.Apply(action.Effect{Op: action.Read, Target: path}, facts.Actor{Use: facts.Loads})
			return
		}
	}
}

// fillsVariables reports whether a command stands only in `export $(…)`, `env $(…)` or `NAME=$(…)`, the usual ways to load .env.
func (c *invocation) fillsVariables() bool {
	s, text := c.scope, strings.TrimRight(c.Written, "; \n")
	if !c.Captured || text == "" {
		return false
	}
	script := s.action.Script
	loads := strings.Count(script, "export $("+text) + strings.Count(script, "env $("+text)
	if !s.shallow { // what is done with the variable will be seen
		loads += strings.Count(script, "=$("+text) + strings.Count(script, `="$(`+text)
	}
	return loads > 0 && loads == strings.Count(script, text)
}
