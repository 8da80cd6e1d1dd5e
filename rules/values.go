package rules

import (
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// An appliedForm is a form as it applies to one command.
type appliedForm struct {
	*policy.Form
	call  *invocation
	taken int // operands that the form's pattern took
}

// all returns the values of every selector.
func (u appliedForm) all(list policy.Selectors) []string {
	var values []string
	for i := range list {
		if s := &list[i]; len(values) == 0 || s.Source != policy.FromStdin && s.Source != policy.FromText {
			values = append(values, u.values(s)...)
		}
	}
	return values
}

// first returns the values of the first selector that has any.
func (u appliedForm) first(list policy.Selectors) []string {
	for i := range list {
		if values := u.values(&list[i]); len(values) > 0 {
			return values
		}
	}
	return nil
}

func (u appliedForm) last(list policy.Selectors) string {
	if values := u.first(list); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (u appliedForm) values(s *policy.Selector) []string {
	values := u.unfiltered(s)
	if s.Filter == "" {
		return values
	}
	kept := values[:0:0]
	for _, value := range values {
		if value, ok := u.call.filter(s, value); ok {
			kept = append(kept, value)
		}
	}
	return kept
}

func (u appliedForm) unfiltered(s *policy.Selector) (values []string) {
	c := u.call
	operands := c.args.Operands[u.taken:]
	one := func(value string) []string {
		if value == "" {
			return nil
		}
		return []string{value}
	}
	switch s.Source {
	case policy.FromOperands:
		index := func(n int) int {
			if n < 0 {
				return len(operands) + n
			}
			return n - 1
		}
		for i := max(index(s.First), 0); i <= min(index(s.Last), len(operands)-1); i++ {
			values = append(values, operands[i].Text)
		}
	case policy.FromFlag:
		return c.args.Values(s.Name)
	case policy.FromFlagOn:
		values = c.args.Values(s.Name)
		if len(values) > 0 {
			return append(values[:1], c.beyond...)
		}
	case policy.FromPrefix:
		for _, o := range operands {
			if value, ok := strings.CutPrefix(o.Text, s.Name); ok {
				values = append(values, value)
			}
		}
	case policy.FromStdin:
		if c.Piped {
			return one(policy.StdinValue)
		}
	case policy.FromEnv:
		return one(action.Getenv(c.Env, s.Name))
	case policy.FromDotenv:
		return one(c.dotenv(s.Name))
	case policy.FromState:
		return one(c.context(s.Name, "").Target.Name)
	case policy.FromText:
		return one(s.Name)
	}
	return values
}

func (c *invocation) filter(s *policy.Selector, value string) (string, bool) {
	switch s.Filter {
	case "url":
		return value, strings.Contains(value, "://") || shell.StartsUnknown(value)
	case "remote":
		return value, isRemote(value)
	case "local":
		return value, !isRemote(value)
	case "existing":
		_, err := c.scope.Lstat(c.Path(value))
		return value, err == nil || shell.StartsUnknown(c.Path(value))
	case "@":
		at := strings.IndexAny(value, "@<")
		if at < 0 || at > 0 && value[at-1] != '=' && strings.ContainsAny(value[:at], "={\": ") {
			return "", false
		}
		file, _, _ := strings.Cut(value[at+1:], ";")
		return file, true
	}
	return value, s.Glob.Match(value)
}

// isRemote reports whether a word is a URL or host:path that leads off this machine's own tree.
func isRemote(word string) bool { return address.IsRemote(word) && !strings.HasPrefix(word, "file:") }
