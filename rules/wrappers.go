package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// follow judges whatever a form says that the command runs.
func (u appliedForm) follow() {
	c := u.call
	if task := u.all(u.PackageScript); len(task) > 0 {
		_, cmd := u.inner(nil)
		// Some package managers take a word that names no script for a program.
		c.runsUnknown = !c.followPackageScript(cmd, task)
		if !c.runsUnknown || !c.scope.shallow {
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

func (u appliedForm) followCommand() {
	c := u.call
	words := u.first(u.Runs)
	if len(u.Runs) > 1 && u.Runs[0].Source == policy.FromText { // the program has no name of its own
		words = u.all(u.Runs)
	}
	if at := slices.Index(words, ":::"); at >= 0 && u.Feeds != "" {
		words = words[:at]
	}
	if len(words) > 0 {
		s, cmd := u.inner(append(u.entrypoint(words), words...))
		if slices.ContainsFunc(c.forms, func(other appliedForm) bool { return other.PrivateMounts }) {
			private := *s
			private.privateMounts, s = true, &private
		}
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
	if file == policy.StdinValue {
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
func (u appliedForm) inner(args []string) (*site, *shell.Command) {
	c := u.call
	cmd := &shell.Command{Args: args, Dir: c.Dir, Env: c.Env, Stdin: c.Stdin, Piped: c.Piped, Captured: c.Captured, Skipped: c.Skipped}
	s := c.scope
	if u.Where != "" && u.Where != policy.WhereLocal && (u.Where != policy.WhereUnwatched || !s.foreign()) {
		s = &site{judgement: s.judgement, where: u.Where, shallow: true, textOnly: s.textOnly}
		if s.foreign() {
			s.wrapper, cmd.Dir, cmd.Env = c, "/elsewhere", []string{"HOME=/elsewhere"}
		}
	}
	for _, other := range c.forms {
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
func (c *invocation) mount(text string) (m mount, ok bool) {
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
func (c *invocation) script(s *site, file, text string, cmd *shell.Command) {
	if file != "" && file != policy.StdinValue {
		if !s.enter(file) {
			return
		}
		defer s.leave()
	}
	if s.action.Depth == action.AtProgram && !s.shallow && !s.textOnly {
		s = &site{judgement: s.judgement, textOnly: true}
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

// guessWrapped judges `retry 3 git push -f`: a program that nothing describes,
// followed by a well-known command, most likely runs it.
func (c *invocation) guessWrapped() {
	s := c.scope
	for i := 1; i < len(c.Args)-1; i++ {
		if i > 3 && c.Args[i-1] != "--" {
			continue
		}
		t := s.policy.Tool(c.Args[i])
		if t.Outbound || slices.Contains([]string{"git", "rm", "npm", "npx", "docker", "psql", "terraform"}, t.Name) || t.Described && c.Args[i-1] == "--" {
			cmd := *c.Command
			cmd.Args = c.Args[i:]
			s.Run(&cmd)
			return
		}
	}
}

// entrypoint returns the program that an image is named after, if the words after the image are its arguments.
func (u appliedForm) entrypoint(words []string) []string {
	c := u.call
	at := len(c.args.Operands) - len(words) - 1
	if u.Where != policy.WhereContainer || at < u.taken || c.scope.policy.Tool(files.Base(words[0])).Described {
		return nil
	}
	image, _, _ := strings.Cut(files.Base(c.args.Operands[at].Text), ":")
	image = strings.TrimSuffix(image, "-cli")
	if !c.scope.policy.Tool(image).Described || !strings.Contains(c.args.Operands[at].Text, "/") {
		return nil
	}
	return []string{image}
}
