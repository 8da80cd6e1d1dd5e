package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/rules/facts"
	"wicket/rules/inline"
	"wicket/rules/shell"
)

// conclude applies the command rules. The findings from start on are this command's effects, and what it wraps.
func (c *call) conclude(start int, rules []boundRule) {
	s := c.scope
	var own []action.Finding
	strictest := action.L0
	for _, r := range rules {
		if s.textOnly && !r.needsText || !r.match.holds(&c.args) || r.except.holds(&c.args) || !r.applies(c.holds) {
			continue
		}
		s.noteMatch(r.rule)
		level := r.level
		if r.inProduction != level && c.production() {
			level = r.inProduction
		}
		c.listed = c.listed || level <= action.L1 && !r.fallback && r.Relaxes == nil
		if r.fallback && own != nil && level <= strictest || level >= action.L2 && c.undecided(r.rule) {
			continue
		}
		strictest = max(strictest, level)
		own = append(own, c.finding(r, level))
	}
	if own == nil && !s.textOnly && (c.level > action.L0 || s.explains && len(s.findings) == start) {
		own = append(own, c.finding(boundRule{}, c.level))
	}
	s.reader.Opaque = s.reader.Opaque || c.level > action.L0
	s.findings = slices.Insert(s.findings, start, own...)
	for _, r := range rules {
		if r.Relaxes != nil && slices.ContainsFunc(own, func(f action.Finding) bool { return f.Rule == r.ID }) {
			relax(s.findings[start:], r.rule)
		}
	}
}

func relax(findings []action.Finding, by *rule) {
	for i := range findings {
		if f := &findings[i]; f.Level == action.L2 && slices.Contains(by.Relaxes, f.Rule) {
			f.Level, f.Facts = by.level, append(f.Facts, "the rule "+by.ID+" relaxes this")
		}
	}
}

// undecided reports whether a rule matched only for want of a word that a deeper level will know.
func (c *call) undecided(r *rule) bool {
	if c.scope.shallow || c.scope.action.Depth != action.AtScript || r.needsText && (c.Piped || c.runsDownload) {
		return false
	}
	verbs := c.args.operands[:min(len(c.args.operands), 1)]
	return r.fallback && slices.ContainsFunc(verbs, func(o operand) bool { return !shell.Known(o.text) }) ||
		c.aim != nil && c.aim.unknown && slices.Contains(r.Unless, "local") && !c.production()
}

func (c *call) holds(cond condition) bool {
	switch cond.name {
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
	case whereContainer, whereRemote, whereUnwatched:
		return c.scope.where == cond.name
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
		return slices.ContainsFunc(c.args.operands, func(o operand) bool { return shell.StartsUnknown(o.text) })
	case "undescribed":
		return !c.tool.described
	case "exists":
		_, err := c.scope.Stat(c.Path(c.scope.withHome(cond.path)))
		return err == nil
	}
	return c.scope.circumstance(cond.name)
}

// takesSecret passes over a variable in a flag's value, which is how a token is meant to be used.
func (c *call) takesSecret() bool {
	return c.Stdin.Flow&shell.FromSecret != 0 ||
		c.scope.sourced != nil && c.showsEnvironment() ||
		c.scope.dumped && shell.FlowOf(c.Args...)&shell.FromSecret != 0 ||
		slices.ContainsFunc(c.args.operands, func(o operand) bool { return strings.Contains(o.text, shell.Secret) })
}

func (c *call) showsEnvironment() bool {
	return c.printed == nil && slices.ContainsFunc(c.uses, func(u use) bool { return u.Output == "environment" })
}

func (c *call) finding(r boundRule, level action.Level) action.Finding {
	f := action.Finding{Level: level, Unknown: !c.tool.described}
	if r.rule != nil {
		f = r.finding(level)
	} else {
		// A GET is all that some commands do, and background mode allows it.
		f.Background = len(c.outcomes) > 0 && !slices.ContainsFunc(c.outcomes, func(o facts.Outcome) bool { return o.Op != action.Fetch })
	}
	f.Command, f.Unwatched = commandText(c.Command), c.scope.where != ""
	f.Partial = slices.ContainsFunc(c.Args, func(word string) bool { return !shell.Known(word) })
	f.Outbound = f.Outbound || c.tool.outbound && !c.target().local
	if level >= action.L2 || c.scope.explains {
		taken, _ := r.match.match(&c.args)
		c.describe(&f, taken)
	}
	return f
}
