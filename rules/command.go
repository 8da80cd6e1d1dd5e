package rules

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/inline"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// An invocation is the work on one command.
type invocation struct {
	*shell.Command
	scope  *site
	name   string
	tool   *policy.Tool
	args   argv.Arguments
	beyond []string // the words after a flag such as python's -m
	forms  []appliedForm
	level  action.Level // where no rule or effect says more

	outcomes    []facts.Outcome
	lostTables  map[string][]string // SQL that loses data, by its database file
	flow        shell.Flow          // where its output comes from, beyond its input
	printed     []shell.Stream      // by the commands that it wraps
	destination *destination

	sql                                                    inline.Reach
	listed, sqlUnknown, changes, runsDownload, runsUnknown bool
}

// Run judges one command, and whatever it runs in turn.
func (s *site) Run(cmd *shell.Command) shell.Stream {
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
	if c.tool.DryRun.Holds(&c.args) || c.endsInHelpWord() {
		c.level = action.L0
		c.conclude(len(s.findings), nil)
		return shell.Unknown(0)
	}
	c.act()
	c.changes = c.changes || slices.ContainsFunc(s.findings[start:], func(f action.Finding) bool { return f.Level > action.L0 })
	s.weigh(c.outcomes, c.Command)
	c.nameLostTables(s.findings[start:])
	if !c.args.AsksForHelp() {
		c.conclude(start, c.tool.Rules)
	} else {
		if c.tool.Described {
			c.level = action.L0
		}
		c.conclude(start, nil)
	}
	return c.output()
}

// identify finds the command's tool, and reads its words as that tool does.
func (s *site) identify(cmd *shell.Command) *invocation {
	t, raw := s.policy.Tool(programName(cmd.Args[0])), cmd.Args[1:]
	if !t.Named && strings.ContainsFunc(t.Name, unicode.IsUpper) && s.machine.IgnoresCase() {
		t = s.policy.Tool(strings.ToLower(t.Name)) // RM finds rm there
	}
	c := &invocation{Command: cmd, scope: s, name: t.Name, tool: t}
	if t.Prefix != nil {
		raw = slices.Concat(t.Prefix, raw)
	}
	c.args = argv.Arguments{Raw: raw, Env: cmd.Env, Style: t.Style, AnyOrder: t.AnyOrder, Tables: t.Tables}
	c.args.Operands = make([]argv.Operand, 0, len(raw))
	c.args.Parse(0)
	c.resolveAlias()
	c.findVerb()
	c.findForms()
	if !t.Named {
		c.args.Operands = slices.DeleteFunc(c.args.Operands, func(o argv.Operand) bool { return o.Loose && takesValue(raw[o.Index-1]) })
	}
	c.level = t.Level
	if c.args.Kind == argv.Local || t.SafeVerbs.Holds(&c.args) {
		c.level, c.listed = action.L1, true
	} else if c.args.Kind == argv.Read || t.ReadVerbs.Holds(&c.args) {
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

func (c *invocation) resolveAlias() {
	operands := c.args.Operands
	for n := min(len(operands), 2); n > 0 && len(c.tool.Aliases) > 0; n-- {
		key := operands[0].Text
		if n == 2 {
			key += " " + operands[1].Text
		}
		if at := slices.IndexFunc(c.tool.AliasGlobs, func(glob string) bool { return argv.Match(glob, key) }); at >= 0 && n == 1 {
			key = c.tool.AliasGlobs[at]
		}
		if verb, ok := c.tool.Aliases[key]; ok {
			first, last, raw := operands[0].Index, operands[n-1].Index, c.args.Raw
			c.args.Raw = slices.Concat(raw[:first], strings.Fields(verb), raw[first+1:max(last, first+1)], raw[last+1:])
			c.args.Parse(0)
			return
		}
	}
}

// findVerb notes what the tool's tree says of the command. Failing that, its verb is past the groups
// that the tree knows, and no later than the first word that is a verb.
func (c *invocation) findVerb() {
	a := &c.args
	if c.tool.Tree != nil {
		a.Named = c.tool.Tree.Read(a)
		a.NotVerbs = 1<<a.Named - 1
	}
	if a.Kind != argv.Unlisted {
		a.NotVerbs = math.MaxUint64
		return
	}
	for at := a.Named; at < min(len(a.Operands), 64) && c.tool.Verbs != nil; at++ {
		if argv.MatchAny(c.tool.Verbs, a.Operands[at].Text) {
			a.NotVerbs |= math.MaxUint64 << (at + 1)
			return
		}
	}
}

// endsInHelpWord is true of `aws s3 rm help`, and not where the word is a flag's value or a further operand.
func (c *invocation) endsInHelpWord() bool {
	operands := c.args.Operands
	return c.tool.HelpWord != "" && len(operands) == c.args.Named+1 && c.args.Raw[len(c.args.Raw)-1] == c.tool.HelpWord &&
		operands[c.args.Named].Text == c.tool.HelpWord && !operands[c.args.Named].Loose
}

// findForms matches the forms. One may bring flags, or say where a wrapped
// command starts; then the words are read again.
func (c *invocation) findForms() {
	c.matchForms()
	stop, again := 0, false
	for _, u := range c.forms {
		if len(u.Flags) > 0 && u.Match != nil {
			c.args.Tables, again = append(slices.Clip(c.args.Tables), u.Flags), true
		}
		if u.Stop > 0 && (stop == 0 || u.taken+u.Stop < stop) {
			stop, again = u.taken+u.Stop, true
		}
	}
	if again {
		c.args.Parse(stop)
	}
	for _, u := range c.forms {
		for _, s := range u.Runs {
			at := slices.IndexFunc(c.args.Flags, func(f argv.Flag) bool { _, ok := c.args.Is(&f, s.Name); return ok })
			if s.Source == policy.FromFlagOn && at >= 0 {
				end := c.args.Flags[at].Next
				c.args.Raw, c.beyond, again = c.args.Raw[:end], c.args.Raw[end:], true
				c.args.Parse(stop)
			}
		}
	}
	if again {
		c.matchForms()
	}
}

func (c *invocation) matchForms() {
	c.forms = c.forms[:0]
	for _, f := range c.tool.Forms {
		if taken, ok := f.Match.Match(&c.args); (ok || f.Match == nil) && !f.Except.Holds(&c.args) {
			c.forms = append(c.forms, appliedForm{f, c, taken})
		}
	}
}

// act works out the command's effects, and follows what it runs.
func (c *invocation) act() {
	c.runsDownload = strings.Contains(c.Args[0], shell.Downloaded) || isDownload(c.Code)
	if !c.tool.Described && !c.scope.textOnly {
		c.mention()
	}
	if strings.Contains(c.Args[0], "/") {
		c.followExecutable()
	}
	if !c.tool.Described && c.scope.shallow {
		c.guessWrapped()
	}
	c.revertDiff()
	switch c.name {
	case "git":
		c.git()
	case "find":
		c.find()
	}
	for _, u := range c.forms {
		u.affect()
	}
	for _, u := range c.forms {
		u.query()
		u.follow()
		u.switchContext()
	}
}

func (c *invocation) output() shell.Stream {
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
