package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/inline"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// isDownload reports whether code came from the network, rather than merely quoting something that did.
func isDownload(code string) bool {
	return strings.HasPrefix(strings.TrimSpace(code), shell.Downloaded) || strings.Contains(code, "\n"+shell.Downloaded)
}

// source finds the code that a form runs: in its words, in a file or on
// standard input. params are the code's name and arguments.
func (u appliedForm) source(inWords, inFile policy.Selectors, joiner string) (text, file string, params []string, ok bool) {
	c := u.call
	for _, o := range c.args.Operands[u.taken:] {
		params = append(params, o.Text)
	}
	pieces := u.all(inWords)
	if len(pieces) > 0 && pieces[0] != policy.StdinValue {
		if inWords[0].Source == policy.FromOperands {
			params = params[min(len(params), max(inWords[0].First, 1)+len(pieces)-1):]
		} else {
			params = append([]string{c.name}, params...)
		}
		text = strings.Join(pieces, joiner)
		c.runsDownload = c.runsDownload || isDownload(text)
		return text, "", params, true
	}
	if len(pieces) == 0 {
		pieces = u.first(inFile)
	}
	if len(pieces) == 0 {
		return "", "", nil, false
	}
	file = pieces[0]
	if len(params) == 0 || params[0] != file {
		params = append([]string{file}, params...)
	}
	switch {
	case file == "-" || file == policy.StdinValue:
		text, file, ok = c.Stdin.String(), policy.StdinValue, c.Piped
		c.runsUnknown = c.runsUnknown || shell.StartsUnknown(strings.TrimSpace(text))
	case strings.Contains(file, "://"):
		c.reach(action.Fetch, file)
		if c.isForeignURL(file) {
			text = shell.Downloaded
		}
	default:
		file = c.Path(file)
		text, ok = c.program(file)
		if !strings.HasPrefix(file, shell.PipeFolder) && !isDownload(text) {
			u.judgeByName(params)
		}
	}
	c.runsDownload = c.runsDownload || isDownload(text)
	return text, file, params, ok && !isDownload(text)
}

// judgeByName judges a script as the program that it is: manage.py, artisan or deploy.sh.
func (u appliedForm) judgeByName(args []string) {
	s, cmd := u.inner(slices.Clone(args))
	cmd.Args[0] = files.Base(args[0])
	if t := s.policy.Tool(cmd.Args[0]); t.Described && t.Level == action.L0 {
		return // a script named test or sort is not that program
	}
	start := len(s.findings)
	s.Run(cmd)
	if last := len(s.findings) - 1; last == start && s.findings[last].Rule == "" && s.findings[last].Migration == 0 {
		s.findings = s.findings[:last] // it adds nothing to the interpreter's own
		u.call.level = action.L1
	}
}

// program returns the text of a script file, where reading it is up to this level.
func (c *invocation) program(path string) (string, bool) {
	s := c.scope
	if written, ok := s.reader.Written(path); ok {
		if written.Flow&shell.FromNetwork != 0 {
			return shell.Downloaded, true
		}
		return written.String(), true
	}
	if s.unpacked && shell.Known(path) {
		if _, err := s.Lstat(path); err != nil {
			return shell.Downloaded, true
		}
	}
	if !s.shallow || s.isInstalled(path) {
		return "", false
	}
	text, err := s.ReadFile(path)
	return string(text), err == nil
}

// followExecutable reads a program that is run by its path, if it is a script.
func (c *invocation) followExecutable() {
	s := c.scope
	if !s.shallow && s.action.Depth == action.AtProgram {
		return
	}
	path := c.Path(c.Args[0])
	if _, written := s.reader.Written(path); c.tool.Described && c.tool.Level > action.L0 && !written && c.name != "git" {
		return
	}
	text, ok := c.program(path)
	c.runsDownload = c.runsDownload || isDownload(text)
	if !ok || strings.Contains(text, "\x00") || isDownload(text) {
		return
	}
	interpreter := cmp.Or(strings.TrimPrefix(filepath.Ext(path), "."), "sh")
	if line, ok := strings.CutPrefix(text, "#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		for word := range strings.FieldsSeq(line) {
			interpreter = files.Base(word)
			if interpreter != "env" && word[0] != '-' {
				break
			}
		}
	}
	c.level = action.L1
	if argv.IsShell(interpreter) {
		c.script(s, path, text, c.Command)
	} else {
		c.code(interpreter, path, text, c.Args[1:])
	}
}

func (u appliedForm) followCode() {
	if text, file, params, ok := u.source(u.Code, u.CodeFile, "\n"); ok && !u.call.scope.textOnly {
		u.call.code(u.Language, file, text, params[min(len(params), 1):])
	}
}

// code judges what a piece of Python, JavaScript or the like would do.
func (c *invocation) code(language, file, text string, args []string) {
	s := c.scope
	if file == policy.StdinValue {
		file = ""
	} else if file != "" {
		if !s.enter(file) {
			return
		}
		defer s.leave()
	}
	reader := inline.Reader{Args: args, File: file, Getenv: func(name string) (string, bool) {
		value := action.Getenv(c.Env, name)
		return value, value != "" && shell.Known(value) && !shell.SecretName(name)
	}}
	result := reader.Read(language, text)
	c.runsDownload = c.runsDownload || result.RunsDownload
	path := func(written string) string {
		return c.Path(s.withHome(strings.ReplaceAll(written, inline.Hole, shell.Hole)))
	}
	for _, effect := range result.Effects {
		if isNetwork(effect.Op) {
			c.reach(effect.Op, strings.ReplaceAll(effect.Target, inline.Hole, shell.Hole))
			continue
		}
		targets := []string{path(effect.Target)}
		if strings.Contains(targets[0], "*") && shell.Known(targets[0]) {
			targets = s.glob(targets[0])
		}
		to, named := effect.To, effect.Target
		rewrites := slices.ContainsFunc(result.Effects, func(e action.Effect) bool {
			return (e.Op == action.Overwrite || e.Op == action.Edit) && e.Target == named
		})
		for _, effect.Target = range targets {
			effect.Unknown = false
			if to == "" {
				c.touchFromCode(effect, rewrites)
				continue
			}
			effect.To = path(to)
			if info, err := s.Stat(effect.To); err == nil && info.IsDir() {
				effect.To += "/" + filepath.Base(effect.Target)
			}
			c.carry(effect)
		}
	}
	inner := s
	if s.action.Depth == action.AtProgram && !s.shallow { // no exec will show a library's calls
		inner = &site{judgement: s.judgement}
	}
	for _, command := range result.Commands {
		cmd := &shell.Command{Dir: c.Dir, Env: c.Env}
		if command.Dir != "" {
			cmd.Dir = path(command.Dir)
		}
		s.reader.Run(inner, command.Script, "", cmd)
	}
}

func (c *invocation) touchFromCode(effect action.Effect, rewrites bool) {
	how := facts.Unstated
	switch effect.Op {
	case action.Read:
		how = facts.Prints // code written for one run has no other reason to open a secret that it leaves as it is
		if len(c.scope.following) > 0 || rewrites {
			how = facts.Loads
		}
	case action.Overwrite:
		if !shell.Known(effect.Target) {
			effect.Op = action.Edit
		}
	}
	c.touch(effect, how)
}

// isInstalled is true of code that is judged by its name. In a container that is what is not mounted.
func (s *site) isInstalled(path string) bool {
	local, here := s.onMachine(path, false)
	return !here || s.view.IsInstalled(filepath.Clean(local))
}
