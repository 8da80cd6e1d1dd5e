package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/inline"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// conclude applies the command rules. The findings from start on are this command's effects, and what it wraps.
func (c *invocation) conclude(start int, rules []policy.BoundRule) {
	s := c.scope
	var own []action.Finding
	strictest, strictestHeld := action.L0, action.L0
	for _, r := range rules {
		if migration := c.leftToSystemCalls(r); migration != 0 {
			own = append(own, action.Finding{Level: action.L1, Command: commandText(c.Command), Migration: migration, Outbound: migration&action.OverWeb != 0})
			continue
		}
		if s.textOnly && !r.NeedsText || !r.Match.Holds(&c.args) || r.Except.Holds(&c.args) || !r.Applies(c.holds) {
			continue
		}
		s.noteMatch(r.Rule)
		level := r.Level
		if r.InProduction != level && c.production() {
			level = r.InProduction
		}
		c.listed = c.listed || level <= action.L1 && !r.Fallback && r.Relaxes == nil
		held := s.policy.HoldsRule(r.Rule)
		addsNothing := own != nil && level <= strictest && (!held || level <= strictestHeld)
		if r.Fallback && addsNothing || level >= action.L2 && c.undecided(r.Rule) {
			continue
		}
		strictest = max(strictest, level)
		if held {
			strictestHeld = max(strictestHeld, level)
		}
		own = append(own, c.finding(r, level))
	}
	if own == nil && !s.textOnly && (c.level > action.L0 || s.explains && len(s.findings) == start) {
		own = append(own, c.finding(policy.BoundRule{}, c.level))
	}
	s.reader.Opaque = s.reader.Opaque || c.level > action.L0
	s.findings = slices.Insert(s.findings, start, own...)
	for _, r := range rules {
		if r.Relaxes != nil && slices.ContainsFunc(own, func(f action.Finding) bool { return f.Rule == r.ID }) {
			s.relax(s.findings[start:], r.Rule)
		}
	}
}

func (s *site) relax(findings []action.Finding, by *policy.Rule) {
	for i := range findings {
		if f := &findings[i]; f.Level == action.L2 && slices.Contains(by.Relaxes, f.Rule) {
			f.Level, f.Facts = by.Level, append(f.Facts, "the rule "+by.ID+" relaxes this")
			s.coverRelaxed(f)
		}
	}
}

// undecided reports whether a rule matched only for want of a word that a deeper level will know.
func (c *invocation) undecided(r *policy.Rule) bool {
	if c.scope.shallow || c.scope.action.Depth != action.AtScript || r.NeedsText && (c.Piped || c.runsDownload) {
		return false
	}
	verbs := c.args.Operands[:min(len(c.args.Operands), 1)]
	return r.Fallback && slices.ContainsFunc(verbs, func(o argv.Operand) bool { return !shell.Known(o.Text) }) ||
		c.destination != nil && c.destination.unknown && slices.Contains(r.UnlessText, "local") && !c.production()
}

func (c *invocation) holds(cond policy.Condition) bool {
	switch cond.Name {
	case "unlisted":
		return !c.listed
	case "production":
		return c.production()
	case "local":
		return c.target().local && !c.production()
	case "given-production":
		return c.givenProduction()
	case "targeted":
		return c.target().found
	case "sql-write":
		return c.sql >= inline.Changes
	case "sql-loss":
		return c.sql >= inline.Loses
	case "sql-unknown":
		return c.sqlUnknown
	case "changes":
		return c.changes
	case policy.WhereContainer, policy.WhereRemote, policy.WhereUnwatched:
		return c.scope.where == cond.Name
	case "private-mounts":
		return c.scope.privateMounts || c.scope.action.PrivateMounts
	case "persons-panes":
		return c.scope.action.PersonsPanes
	case "piped":
		return c.Piped
	case "captured":
		return c.Captured
	case "secret-input":
		return c.takesSecret()
	case "runs-download":
		return c.runsDownload
	case "runs-unknown":
		return c.runsUnknown && c.scope.shallow
	case "unknown-operand":
		return slices.ContainsFunc(c.args.Operands, func(o argv.Operand) bool { return shell.StartsUnknown(o.Text) })
	case "undescribed":
		return !c.tool.Described
	case "given":
		return c.scope.view.Given(cond.Path)
	case "exists":
		_, err := c.scope.Stat(c.Path(c.scope.withHome(cond.Path)))
		return err == nil
	}
	return c.scope.circumstance(cond.Name)
}

// takesSecret passes over a variable in a flag's value, which is how a token is meant to be used.
func (c *invocation) takesSecret() bool {
	return c.Stdin.Flow&shell.FromSecret != 0 ||
		c.scope.loaded && c.showsEnvironment() ||
		c.scope.dumped && shell.FlowOf(c.Args...)&shell.FromSecret != 0 ||
		slices.ContainsFunc(c.args.Operands, func(o argv.Operand) bool { return strings.Contains(o.Text, shell.Secret) })
}

func (c *invocation) showsEnvironment() bool {
	return c.printed == nil && slices.ContainsFunc(c.forms, func(u appliedForm) bool { return u.Output == "environment" })
}

func (c *invocation) finding(r policy.BoundRule, level action.Level) action.Finding {
	f := action.Finding{Level: level, Unknown: !c.tool.Described}
	if r.Rule != nil {
		f = r.Finding(level)
	} else {
		// A GET is all that some commands do, and background mode allows it.
		f.Background = len(c.outcomes) > 0 && !slices.ContainsFunc(c.outcomes, func(o facts.Outcome) bool { return o.Op != action.Fetch })
	}
	f.Command, f.Unwatched = commandText(c.Command), c.scope.where != ""
	f.Partial = slices.ContainsFunc(c.Args, func(word string) bool { return !shell.Known(word) })
	f.Outbound = f.Outbound || c.tool.Outbound && !c.target().local
	changesServer := c.sql >= inline.Changes && len(c.outcomes) == 0
	f.Beyond = level > action.L0 && (changesServer || f.Unwatched || f.Elevates || r.Rule != nil && level >= action.L2 && !f.Reveals)
	if level >= action.L2 || c.scope.explains {
		taken, _ := r.Match.Match(&c.args)
		c.describe(&f, taken)
	}
	return f
}

// leftToSystemCalls is for a migration whose system calls will be seen. Those show which database it really uses, and no variable does.
func (c *invocation) leftToSystemCalls(r policy.BoundRule) (migration action.Migration) {
	s, resets := c.scope, slices.Contains(r.Marks, "resets")
	if !resets && !slices.Contains(r.Marks, "migrates") || s.shallow || s.textOnly || !r.Match.Holds(&c.args) || r.Except.Holds(&c.args) || c.production() {
		return 0
	}
	migration = action.Migrates
	if resets {
		migration |= action.Resets
	}
	if c.target().found && !c.target().local {
		migration |= action.OverWeb
	}
	return migration
}
