package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/rules/facts"
	"wicket/rules/inline"
	"wicket/rules/shell"
)

// A call is the work on one command.
type call struct {
	*shell.Command
	scope  *scope
	name   string
	tool   *tool
	args   arguments
	beyond []string // the words after a flag such as python's -m
	uses   []use
	level  action.Level // where no rule or effect says more

	outcomes []facts.Outcome
	flow     shell.Flow     // where its output comes from, beyond its input
	printed  []shell.Stream // by the commands that it wraps
	aim      *aim

	sql                                                    inline.Reach
	listed, sqlUnknown, changes, runsDownload, runsUnknown bool
}

// Run judges one command, and whatever it runs in turn.
func (s *scope) Run(cmd *shell.Command) shell.Stream {
	if len(cmd.Args) == 0 || !s.reader.Enter() {
		return shell.Stream{}
	}
	defer s.reader.Leave()
	c := s.identify(cmd)
	if c.tool.dryRun.holds(&c.args) {
		c.level = action.L0
		c.conclude(len(s.findings), nil)
		return shell.Unknown(0)
	}
	start := len(s.findings)
	c.act()
	c.changes = c.changes || slices.ContainsFunc(s.findings[start:], func(f action.Finding) bool { return f.Level > action.L0 })
	s.weigh(c.outcomes, c.Command)
	if !c.args.asksForHelp() {
		c.conclude(start, c.tool.rules)
	} else {
		if c.tool.described {
			c.level = action.L0
		}
		c.conclude(start, nil)
	}
	return c.output()
}

// identify finds the command's tool, and reads its words as that tool does.
func (s *scope) identify(cmd *shell.Command) *call {
	t, raw := s.policy.tool(baseName(cmd.Args[0])), cmd.Args[1:]
	c := &call{Command: cmd, scope: s, name: t.name, tool: t}
	if t.prefix != nil {
		raw = slices.Concat(t.prefix, raw)
	}
	c.args = arguments{raw: raw, env: cmd.Env, style: t.style, anyOrder: t.anyOrder, tables: t.tables}
	c.args.operands = make([]operand, 0, len(raw))
	c.args.parse(0)
	c.resolveAlias()
	c.findUses()
	if !t.named {
		c.args.operands = slices.DeleteFunc(c.args.operands, func(o operand) bool { return o.loose && takesValue(raw[o.index-1]) })
	}
	c.level = t.level
	if t.safeVerbs.holds(&c.args) {
		c.level, c.listed = action.L1, true
	} else if t.readVerbs.holds(&c.args) {
		c.level, c.listed = action.L0, true
	}
	return c
}

// takesValue guesses for a flag of a program that nothing describes, so that `-k delete` is no verb.
func takesValue(flag string) bool {
	return len(flag) == 2 && !strings.ContainsAny(flag, "yfqv") ||
		slices.Contains([]string{"run", "grep", "filter", "name", "match", "message", "output", "out", "only", "test", "tags", "exclude", "include"}, strings.TrimLeft(flag, "-"))
}

func (c *call) resolveAlias() {
	operands := c.args.operands
	for n := min(len(operands), 2); n > 0 && len(c.tool.aliases) > 0; n-- {
		key := operands[0].text
		if n == 2 {
			key += " " + operands[1].text
		}
		if verb, ok := c.tool.aliases[key]; ok {
			first, last, raw := operands[0].index, operands[n-1].index, c.args.raw
			c.args.raw = slices.Concat(raw[:first], strings.Fields(verb), raw[first+1:max(last, first+1)], raw[last+1:])
			c.args.parse(0)
			return
		}
	}
}

// findUses matches the forms. One may bring flags, or say where a wrapped
// command starts; then the words are read again.
func (c *call) findUses() {
	c.matchForms()
	stop, again := 0, false
	for _, u := range c.uses {
		if len(u.flags) > 0 && u.Match != nil {
			c.args.tables, again = append(slices.Clip(c.args.tables), u.flags), true
		}
		if u.stop > 0 && (stop == 0 || u.taken+u.stop < stop) {
			stop, again = u.taken+u.stop, true
		}
	}
	if again {
		c.args.parse(stop)
	}
	for _, u := range c.uses {
		for _, s := range u.Runs {
			at := slices.IndexFunc(c.args.flags, func(f flag) bool { _, ok := c.args.is(&f, s.name); return ok })
			if s.source == fromFlagOn && at >= 0 {
				end := c.args.flags[at].next
				c.args.raw, c.beyond, again = c.args.raw[:end], c.args.raw[end:], true
				c.args.parse(stop)
			}
		}
	}
	if again {
		c.matchForms()
	}
}

func (c *call) matchForms() {
	c.uses = c.uses[:0]
	for _, f := range c.tool.forms {
		if taken, ok := f.Match.match(&c.args); (ok || f.Match == nil) && !f.Except.holds(&c.args) {
			c.uses = append(c.uses, use{f, c, taken})
		}
	}
}

// act works out the command's effects, and follows what it runs.
func (c *call) act() {
	c.runsDownload = strings.Contains(c.Args[0], shell.Downloaded) || isDownload(c.Code)
	if !c.tool.described && !c.scope.textOnly {
		c.mention()
	}
	if strings.Contains(c.Args[0], "/") {
		c.followExecutable()
	}
	switch c.name {
	case "git":
		c.git()
	case "find":
		c.find()
	}
	for _, u := range c.uses {
		u.affect()
	}
	for _, u := range c.uses {
		u.query()
		u.follow()
		u.switchContext()
	}
}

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
		own = append(own, c.finding(r.rule, level))
	}
	if own == nil && !s.textOnly && (c.level > action.L0 || s.explains && len(s.findings) == start) {
		own = append(own, c.finding(nil, c.level))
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
	if c.scope.shallow || c.scope.action.Depth != action.AtScript || r.needsText {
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
	case whereContainer, whereRemote:
		return c.scope.where == cond.name
	case "piped":
		return c.Piped
	case "captured":
		return c.Captured
	case "secret-input":
		return c.Stdin.Flow&shell.FromSecret != 0 || slices.ContainsFunc(c.args.operands, func(o operand) bool { return strings.Contains(o.text, shell.Secret) })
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

func (c *call) finding(r *rule, level action.Level) action.Finding {
	f := action.Finding{Level: level, Unknown: !c.tool.described}
	if r != nil {
		f = r.finding(level)
	} else {
		// A GET is all that some commands do, and background mode allows it.
		f.Background = len(c.outcomes) > 0 && !slices.ContainsFunc(c.outcomes, func(o facts.Outcome) bool { return o.Op != action.Fetch })
	}
	f.Command, f.Unwatched = commandText(c.Command), c.scope.where != ""
	f.Partial = slices.ContainsFunc(c.Args, func(word string) bool { return !shell.Known(word) })
	f.Outbound = f.Outbound || c.tool.outbound && !c.target().local
	if level >= action.L2 || c.scope.explains {
		c.describe(&f)
	}
	return f
}

func (c *call) output() shell.Stream {
	switch {
	case !c.Captured:
		return shell.Stream{}
	case c.flow != 0:
		return shell.Unknown(c.flow)
	case c.printed != nil:
		return shell.Join(c.printed...)
	}
	return c.scope.reader.Output(c.scope, c.name, c.Command)
}
