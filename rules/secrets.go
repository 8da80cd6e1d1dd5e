package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/shell"
)

// takeAtStart notes what a starting program holds, which includes any secret that it is about to print.
func (j *judgement) takeAtStart() {
	j.view.TakeAtStart()
	if slices.ContainsFunc(j.findings, func(f action.Finding) bool { return f.Reveals && f.Effects == nil }) {
		j.takeOutput()
	}
}

func (j *judgement) takeOutput() {
	j.view.Takes = append(j.view.Takes, action.Secret{Source: "what " + files.Base(j.action.Program) + " printed"})
}

// noteSecrets applies what a form says of secrets in a command's words and output.
func (u appliedForm) noteSecrets() {
	c := u.call
	if u.Output != "" {
		c.flow |= shell.FromSecret
	}
	switch s := c.scope; {
	case s.action.Depth != action.AtProgram || s.textOnly:
	case u.Output == "secret":
		s.takeOutput()
	case u.Output == "environment":
		s.view.TakeEnvironment()
	}
	for _, value := range u.all(u.Passwords) {
		c.notePassword(value, "")
	}
	for _, login := range u.all(u.Logins) {
		if at := strings.IndexAny(login, ":%"); at >= 0 {
			c.notePassword(login[at+1:], login[:at+1])
		}
	}
}

// notePassword finds what a password follows, unless that is given: the start of its word, or the word before.
func (c *invocation) notePassword(value, after string) {
	if value == "" || !shell.Known(value) {
		return
	}
	for i, word := range c.Args {
		start, found := strings.CutSuffix(word, value)
		if !found || i == 0 || !strings.HasSuffix(start, after) {
			continue
		}
		if start == "" {
			start = c.Args[i-1]
		}
		if after != "" {
			start = after
		}
		c.scope.passwords = append(c.scope.passwords, action.Password{After: strings.TrimSuffix(start, "="), Value: value})
	}
}
