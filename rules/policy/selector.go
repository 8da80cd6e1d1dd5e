package policy

import (
	"fmt"
	"strconv"
	"strings"

	"wicket/rules/argv"
)

type source uint8

// Where a selector finds its values.
const (
	FromOperands source = iota
	FromFlag
	FromFlagOn // a flag's value and every word after it
	FromPrefix
	FromStdin
	FromEnv
	FromDotenv
	FromState
	FromText
)

// A Selector picks values out of a command.
type Selector struct {
	Source      source
	Name        string
	First, Last int // operands, counted from 1; negative counts from the end
	Filter      string
	Glob        argv.Glob
}

// Selectors pick values from a command, in order.
type Selectors []Selector

// StdinValue is what the selector stdin gives.
const StdinValue = "/dev/stdin"

// UnmarshalTOML reads selectors from a string or a list.
func (list *Selectors) UnmarshalTOML(value any) error {
	var texts words
	err := texts.UnmarshalTOML(value)
	if err == nil {
		*list, err = argv.CompileEach(texts, compileSelector)
	}
	return err
}

func compileSelector(text string) (Selector, error) {
	if literal, ok := strings.CutPrefix(text, "="); ok {
		return Selector{Source: FromText, Name: literal}, nil
	}
	var s Selector
	var err error
	s.Name, s.Filter, _ = strings.Cut(text, ":")
	s.Glob, err = argv.CompileGlob(s.Filter)
	if err != nil {
		return s, err
	}
	cut := func(prefix string) (ok bool) {
		s.Name, ok = strings.CutPrefix(s.Name, prefix)
		return ok
	}
	switch {
	case s.Name == "stdin":
		s.Source = FromStdin
	case s.Name == "all":
		s.First, s.Last = 1, -1
	case s.Name == "last":
		s.First, s.Last = -1, -1
	case len(s.Name) > 3 && s.Name[0] == '-' && strings.HasSuffix(s.Name, ".."):
		s.Source, s.Name = FromFlagOn, strings.TrimSuffix(s.Name, "..")
	case len(s.Name) > 1 && s.Name[0] == '-':
		s.Source = FromFlag
	case strings.HasSuffix(s.Name, "="):
		s.Source = FromPrefix
	case cut("$"):
		s.Source = FromEnv
	case cut("dotenv."):
		s.Source = FromDotenv
	case cut("state."):
		s.Source = FromState
	default:
		first, last, isRange := strings.Cut(s.Name, "..")
		if !isRange {
			last = first
		}
		s.First, s.Last = bound(first, 1), bound(last, -1)
		if s.First == 0 || s.Last == 0 || s.Name == "" {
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
func (list Selectors) stop() int {
	for _, s := range list {
		if s.Source == FromOperands && s.First > 0 && s.Last == -1 {
			return s.First
		}
	}
	return 0
}
