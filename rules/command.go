package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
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
	start, outer := len(s.findings), s.enclosing
	s.commands++
	s.enclosing = s.commands
	defer func() {
		s.enclosing = outer
		s.thin(start)
	}()
	c := s.identify(cmd)
	if c.tool.dryRun.holds(&c.args) {
		c.level = action.L0
		c.conclude(len(s.findings), nil)
		return shell.Unknown(0)
	}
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
	t, raw := s.policy.tool(programName(cmd.Args[0])), cmd.Args[1:]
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

// programName is a command's base name. The package @acme/cli is the program acme.
func programName(word string) string {
	if owner, name, ok := strings.Cut(word, "/"); ok && strings.HasPrefix(owner, "@") && (name == "cli" || strings.HasPrefix(name, "cli@")) {
		return owner[1:]
	}
	return files.Base(word)
}

// takesValue guesses for a flag of a program that nothing describes, so that `-k delete` is no verb.
func takesValue(flag string) bool {
	if len(flag) == 2 {
		return !strings.ContainsAny(flag, "yfqv")
	}
	name := strings.TrimLeft(flag, "-")
	return !strings.HasPrefix(name, "no") &&
		!slices.Contains([]string{"yes", "force", "quiet", "silent", "verbose", "debug", "json", "all", "prod", "production", "confirm", "auto-approve", "ci"}, name)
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
	if !c.tool.described && c.scope.shallow {
		c.guessWrapped()
	}
	c.revertDiff()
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

func (c *call) output() shell.Stream {
	switch {
	case !c.Captured:
		return shell.Stream{}
	case c.flow != 0:
		c.scope.dumped = c.scope.dumped || c.showsEnvironment()
		return shell.Unknown(c.flow)
	case c.printed != nil:
		return shell.Join(c.printed...)
	}
	return c.scope.reader.Output(c.scope, c.name, c.Command)
}
