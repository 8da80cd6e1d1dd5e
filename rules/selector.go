package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/rules/facts"
	"wicket/rules/shell"
)

type source uint8

const (
	fromOperands source = iota
	fromFlag
	fromFlagOn // a flag's value and every word after it
	fromPrefix
	fromStdin
	fromEnv
	fromDotenv
	fromState
	fromText
)

// A selector picks values out of a command.
type selector struct {
	source      source
	name        string
	first, last int // operands, counted from 1; negative counts from the end
	filter      string
	glob        glob
}

type selectors []selector

// stdinValue is what the selector stdin gives.
const stdinValue = "/dev/stdin"

func (list *selectors) UnmarshalTOML(value any) error {
	var texts words
	err := texts.UnmarshalTOML(value)
	if err == nil {
		*list, err = compileEach(texts, compileSelector)
	}
	return err
}

func compileSelector(text string) (selector, error) {
	if literal, ok := strings.CutPrefix(text, "="); ok {
		return selector{source: fromText, name: literal}, nil
	}
	var s selector
	var err error
	s.name, s.filter, _ = strings.Cut(text, ":")
	if s.glob, err = compileGlob(s.filter); err != nil {
		return s, err
	}
	cut := func(prefix string) (ok bool) {
		s.name, ok = strings.CutPrefix(s.name, prefix)
		return ok
	}
	switch {
	case s.name == "stdin":
		s.source = fromStdin
	case s.name == "all":
		s.first, s.last = 1, -1
	case s.name == "last":
		s.first, s.last = -1, -1
	case len(s.name) > 3 && s.name[0] == '-' && strings.HasSuffix(s.name, ".."):
		s.source, s.name = fromFlagOn, strings.TrimSuffix(s.name, "..")
	case len(s.name) > 1 && s.name[0] == '-':
		s.source = fromFlag
	case strings.HasSuffix(s.name, "="):
		s.source = fromPrefix
	case cut("$"):
		s.source = fromEnv
	case cut("dotenv."):
		s.source = fromDotenv
	case cut("state."):
		if s.source = fromState; !slices.Contains(facts.ContextKinds(), s.name) {
			return s, fmt.Errorf("selector %q names no known state; use one of %s", text, strings.Join(facts.ContextKinds(), ", "))
		}
	default:
		first, last, isRange := strings.Cut(s.name, "..")
		if !isRange {
			last = first
		}
		if s.first, s.last = bound(first, 1), bound(last, -1); s.first == 0 || s.last == 0 || s.name == "" {
			return s, fmt.Errorf("%q is not a selector; docs/rules.md lists them", text)
		}
	}
	return s, nil
}

func bound(text string, absent int) int {
	if text == "" {
		return absent
	}
	n, _ := strconv.Atoi(text)
	return n
}

// stop returns the operand from which a selector takes all the words, or 0.
func (list selectors) stop() int {
	for _, s := range list {
		if s.source == fromOperands && s.first > 0 && s.last == -1 {
			return s.first
		}
	}
	return 0
}

// A use is a form as it applies to one command.
type use struct {
	*form
	call  *call
	taken int // operands that the form's pattern took
}

// all returns the values of every selector.
func (u use) all(list selectors) []string {
	var values []string
	for i := range list {
		if s := &list[i]; len(values) == 0 || s.source != fromStdin && s.source != fromText {
			values = append(values, u.values(s)...)
		}
	}
	return values
}

// first returns the values of the first selector that has any.
func (u use) first(list selectors) []string {
	for i := range list {
		if values := u.values(&list[i]); len(values) > 0 {
			return values
		}
	}
	return nil
}

func (u use) last(list selectors) string {
	if values := u.first(list); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (u use) values(s *selector) []string {
	values := u.unfiltered(s)
	if s.filter == "" {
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

func (u use) unfiltered(s *selector) (values []string) {
	c := u.call
	operands := c.args.operands[u.taken:]
	one := func(value string) []string {
		if value == "" {
			return nil
		}
		return []string{value}
	}
	switch s.source {
	case fromOperands:
		index := func(n int) int {
			if n < 0 {
				return len(operands) + n
			}
			return n - 1
		}
		for i := max(index(s.first), 0); i <= min(index(s.last), len(operands)-1); i++ {
			values = append(values, operands[i].text)
		}
	case fromFlag:
		return c.args.values(s.name)
	case fromFlagOn:
		if values = c.args.values(s.name); len(values) > 0 {
			return append(values[:1], c.beyond...)
		}
	case fromPrefix:
		for _, o := range operands {
			if value, ok := strings.CutPrefix(o.text, s.name); ok {
				values = append(values, value)
			}
		}
	case fromStdin:
		if c.Piped {
			return one(stdinValue)
		}
	case fromEnv:
		return one(action.Getenv(c.Env, s.name))
	case fromDotenv:
		return one(c.dotenv(s.name))
	case fromState:
		return one(c.context(s.name, "").Target.Name)
	case fromText:
		return one(s.name)
	}
	return values
}

func (c *call) filter(s *selector, value string) (string, bool) {
	switch s.filter {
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
	return value, s.glob.match(value)
}

// isRemote reports whether a word is a URL or host:path that leads off this machine's own tree.
func isRemote(word string) bool { return address.IsRemote(word) && !strings.HasPrefix(word, "file:") }
