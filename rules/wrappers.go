package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/rules/facts"
	"wicket/rules/git"
	"wicket/rules/shell"
)

// follow judges whatever a form says that the command runs.
func (u use) follow() {
	c := u.call
	if task := u.all(u.PackageScript); len(task) > 0 {
		_, cmd := u.inner(nil)
		// Some package managers take a word that names no script for a program.
		if c.runsUnknown = !c.followPackageScript(cmd, task); !c.runsUnknown || !c.scope.shallow {
			return
		}
	}
	if u.Runs != nil || u.Script != nil || u.ScriptFile != nil {
		u.followCommand()
	}
	if u.Code != nil || u.CodeFile != nil {
		u.followCode()
	}
	if u.MakeTargets != nil {
		_, cmd := u.inner(nil)
		c.runsUnknown = !c.followMakefile(cmd, u.all(u.MakeTargets))
	}
}

func (u use) followCommand() {
	c := u.call
	if words := u.first(u.Runs); len(words) > 0 {
		s, cmd := u.inner(words)
		for len(cmd.Args) > 0 && strings.Contains(cmd.Args[0], "=") && !strings.ContainsAny(cmd.Args[0][:strings.IndexByte(cmd.Args[0], '=')], "/ ") {
			cmd.Env, cmd.Args = append(slices.Clip(cmd.Env), cmd.Args[0]), cmd.Args[1:]
		}
		if len(cmd.Args) > 0 && cmd.Args[0] == "--" {
			cmd.Args = cmd.Args[1:]
		}
		if len(cmd.Args) > 0 {
			c.flow = 0 // env prints the environment only when it runs nothing
			u.feed(s, cmd)
		}
		return
	}
	text, file, params, ok := u.source(u.Script, u.ScriptFile, " ")
	if !ok {
		c.changes = c.changes || c.runsUnknown
		return
	}
	s, cmd := u.inner(params)
	if file == stdinValue {
		cmd.Stdin, cmd.Piped = shell.Stream{}, false
	}
	if u.Feeds != "" {
		text, _, _ = strings.Cut(text, " :::")
		for _, item := range u.items(true) {
			c.script(s, "", withItem(text, cmp.Or(u.last(u.Placeholder), "{}"), action.Quote([]string{item})), cmd)
		}
		return
	}
	c.script(s, file, text, cmd)
}

func withItem(text, placeholder, item string) string {
	if strings.Contains(text, placeholder) {
		return strings.ReplaceAll(text, placeholder, item)
	}
	return text + " " + item
}

// inner returns the scope and the command for what a wrapper runs.
func (u use) inner(args []string) (*scope, *shell.Command) {
	c := u.call
	cmd := &shell.Command{Args: args, Dir: c.Dir, Env: c.Env, Stdin: c.Stdin, Piped: c.Piped, Captured: c.Captured, Skipped: c.Skipped}
	s := c.scope
	if u.Where != "" && u.Where != whereLocal && (u.Where != whereUnwatched || !s.foreign()) {
		s = &scope{judgement: s.judgement, where: u.Where, shallow: true, textOnly: s.textOnly}
		if s.foreign() {
			s.wrapper, cmd.Dir, cmd.Env = c, "/elsewhere", []string{"HOME=/elsewhere"}
		}
	}
	for _, other := range c.uses {
		if dir := other.last(other.Chdir); dir != "" {
			cmd.Dir = filepath.Clean(cmd.Path(dir))
		}
		for _, setting := range other.all(other.Sets) {
			if !strings.Contains(setting, "=") {
				setting += "=" + action.Getenv(c.Env, setting)
			}
			cmd.Env = append(slices.Clip(cmd.Env), setting)
		}
		for _, text := range other.all(other.Mounts) {
			if m, ok := c.mount(text); ok && s != c.scope {
				s.mounts = append(s.mounts, m)
			}
		}
	}
	return s, cmd
}

// mount reads host:inside[:ro] or type=bind,source=host,target=inside. A named volume is not on this machine's tree.
func (c *call) mount(text string) (m mount, ok bool) {
	if parts := strings.Split(text, ":"); len(parts) > 1 {
		m = mount{parts[0], parts[1], len(parts) > 2 && slices.Contains(strings.Split(parts[2], ","), "ro")}
	}
	for option := range strings.SplitSeq(text, ",") {
		switch key, value, _ := strings.Cut(option, "="); key {
		case "source", "src":
			m.outside = value
		case "target", "dst", "destination":
			m.inside = value
		case "readonly", "ro":
			m.readOnly = value != "false"
		}
	}
	if m.inside == "" || !strings.HasPrefix(m.outside, "/") && !strings.HasPrefix(m.outside, ".") && !shell.StartsUnknown(m.outside) {
		return m, false
	}
	m.inside = filepath.Clean(m.inside)
	m.outside, ok = c.scope.onMachine(c.Path(m.outside), false)
	return m, ok
}

// script follows shell text, which came from file if that is not empty.
func (c *call) script(s *scope, file, text string, cmd *shell.Command) {
	if file != "" && file != stdinValue {
		if !s.enter(file) {
			return
		}
		defer s.leave()
	}
	if s.action.Depth == action.AtProgram && !s.shallow && !s.textOnly {
		s = &scope{judgement: s.judgement, textOnly: true}
	}
	dialect := ""
	if c.name == "zsh" {
		dialect = c.name
	}
	c.printed = append(c.printed, s.reader.Run(s, text, dialect, cmd))
}

// enter notes that a file or task is being followed, unless it already is.
func (j *judgement) enter(name string) bool {
	if slices.Contains(j.following, name) {
		return false
	}
	j.following = append(j.following, name)
	return true
}

func (j *judgement) leave() { j.following = j.following[:len(j.following)-1] }

// feed runs a wrapped command, with the items that a program such as xargs adds.
func (u use) feed(s *scope, cmd *shell.Command) {
	c := u.call
	if u.Feeds == "" {
		c.printed = append(c.printed, s.Run(cmd))
		return
	}
	placeholder := u.last(u.Placeholder)
	if placeholder == "" && (u.Feeds == "files" || c.args.has("-i")) && slices.ContainsFunc(cmd.Args, func(word string) bool { return strings.Contains(word, "{}") }) {
		placeholder = "{}"
	}
	cmd.Stdin, cmd.Piped = shell.Stream{}, false
	items := []string{shell.Hole}
	if s.needsItems(cmd.Args) {
		items = u.items(placeholder != "")
	}
	c.runEach(s, cmd, placeholder, items)
}

// needsItems reports whether it is worth finding out what a command will be given.
func (s *scope) needsItems(args []string) bool {
	t := s.policy.tool(baseName(args[0]))
	return !s.textOnly && slices.ContainsFunc(t.forms, func(f *form) bool {
		return s.shallow && (f.Prints != nil || f.Searches != nil || f.Sends != nil || f.Packs != nil) || f.Deletes != nil || f.Edits != nil || f.Overwrites != nil ||
			f.Moves != nil || f.Copies != nil || f.Chmods != nil || f.Chowns != nil || f.Script != nil || f.Runs != nil
	}) || !s.textOnly && (t.level > action.L0 && t.described || t.name == "git")
}

func (u use) items(wholeLines bool) []string {
	c := u.call
	if at := slices.Index(c.Args, ":::"); at >= 0 {
		return c.Args[at+1:]
	}
	text := c.Stdin.String()
	if file := c.args.values("-a"); len(file) > 0 {
		text = c.scope.reader.Content(c.scope, c.Path(file[0])).String()
	} else if u.Feeds == "files" || !c.Piped {
		return []string{shell.Hole}
	}
	if wholeLines || strings.Contains(text, "\x00") || c.args.has("-0") || c.args.has("-d") {
		return strings.FieldsFunc(text, func(r rune) bool { return r == 0 || r == '\n' })
	}
	if items, err := splitWords(text); err == nil && strings.ContainsAny(text, `"'\`) {
		return items
	}
	return strings.Fields(text)
}

// maxSingly is how many items a command is followed for one by one. For more, they are added at once or left unknown.
const maxSingly = 2000

// runEach runs cmd with items in place of the placeholder, or after its words if there is none.
func (c *call) runEach(s *scope, cmd *shell.Command, placeholder string, items []string) {
	run := func(args []string) {
		next := *cmd
		next.Args = args
		c.printed = append(c.printed, s.Run(&next))
	}
	last := len(cmd.Args) - 1
	uses := func(word string) bool { return strings.Contains(word, placeholder) }
	switch {
	case len(items) == 0 && s.reader.Opaque: // an earlier command may make what it finds, so its rules still apply
		c.runEach(s, cmd, placeholder, []string{"/tmp/" + shell.Hole})
	case len(items) == 0:
		run(slices.DeleteFunc(slices.Clone(cmd.Args), func(word string) bool { return placeholder != "" && word == placeholder }))
	case placeholder == "":
		run(slices.Concat(cmd.Args, items))
	case len(items) > maxSingly && cmd.Args[last] == placeholder && !slices.ContainsFunc(cmd.Args[:last], uses):
		run(slices.Concat(cmd.Args[:last], items))
	case len(items) > maxSingly:
		c.runEach(s, cmd, placeholder, []string{shell.Hole})
	default:
		for _, item := range items {
			args := make([]string, len(cmd.Args))
			for i, word := range cmd.Args {
				args[i] = strings.ReplaceAll(word, placeholder, item)
			}
			run(args)
		}
	}
}

func (c *call) find() {
	s := c.scope
	search := shell.ParseFind(c.Args[1:])
	for _, name := range search.Writes {
		c.touch(action.Effect{Op: action.Overwrite, Target: c.Path(name)}, facts.Unstated)
	}
	commands := search.Commands()
	found := shell.Found{Passed: slices.Repeat([][]string{{shell.Hole}}, len(commands))}
	if s.foreign() && search.Deletes {
		c.level = action.L1
	}
	if search.Deletes && !s.textOnly || slices.ContainsFunc(commands, func(args []string) bool { return len(args) > 0 && s.needsItems(args) }) {
		found = search.Run(s, c.Dir)
	}
	for _, name := range found.Deleted {
		c.touch(action.Effect{Op: action.Delete, Target: c.Path(name)}, facts.Unstated)
	}
	for i, args := range commands {
		if len(args) > 0 {
			c.runEach(s, &shell.Command{Args: args, Dir: c.Dir, Env: c.Env, Captured: c.Captured}, "{}", found.Passed[i])
		}
	}
}

func (c *call) git() {
	s := c.scope
	args := make([]string, len(c.Args)-1)
	unknown := !shell.Known(c.Dir)
	for i, word := range c.Args[1:] {
		if args[i] = word; !shell.Known(word) {
			args[i], unknown = git.Unknown, true
		}
	}
	dir, here := s.onMachine(c.knownDir(), false)
	var scripts []string
	if here && !s.textOnly {
		args, scripts = git.Expand(s.view, dir, c.Env, args)
	}
	if c.level = action.L1; git.ReadsOnly(args) {
		c.level = action.L0
	}
	if !here || s.textOnly {
		return
	}
	for _, script := range scripts {
		c.script(s, "git: "+script, strings.ReplaceAll(script, git.Unknown, shell.Hole), &shell.Command{Dir: c.Dir, Env: c.Env, Captured: c.Captured})
	}
	if s.shallow || shell.Known(c.Dir) {
		c.outcomes = git.Consequences(s.view, dir, c.Env, args)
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
