package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"wicket/rules/argv"
)

//go:embed kinds.toml
var kindsText string

// A sorter gives each command of one tool its kind. kinds.toml explains the lists.
type sorter struct {
	Secret   []*pattern `toml:"secret"`
	NoSecret []*pattern `toml:"no_secret"`
	Change   []*pattern `toml:"change"`
	Local    []*pattern `toml:"local"`
	Read     []*pattern `toml:"read"`
	Delete   []*pattern `toml:"delete"`
}

type pattern struct {
	text string
	glob argv.Glob
	used bool
}

// UnmarshalText compiles a pattern of kinds.toml.
func (p *pattern) UnmarshalText(text []byte) (err error) {
	p.text = string(text)
	p.glob, err = argv.CompileGlob(p.text)
	return err
}

func (p *pattern) matches(words string) bool {
	for _, glob := range p.glob {
		subject := words
		if verb, ok := strings.CutPrefix(glob, "... "); ok {
			glob, subject = verb, lastWords(words, strings.Count(verb, " ")+1)
		}
		if argv.Match(glob, subject) {
			p.used = true
			return true
		}
	}
	return false
}

func lastWords(words string, count int) string {
	list := strings.Fields(words)
	return strings.Join(list[max(len(list)-count, 0):], " ")
}

func kindsOf(tool string) (*sorter, error) {
	var all map[string]*sorter
	meta, err := toml.Decode(kindsText, &all)
	switch {
	case err != nil:
		return nil, fmt.Errorf("kinds.toml: %w", err)
	case len(meta.Undecoded()) > 0:
		return nil, fmt.Errorf("kinds.toml: unknown key %q", meta.Undecoded()[0])
	case all[tool] == nil:
		return nil, fmt.Errorf("kinds.toml has no [%s]", tool)
	}
	return all[tool], nil
}

func (s *sorter) kind(words string, c *command) argv.Kind {
	in := func(list []*pattern) bool {
		return slices.ContainsFunc(list, func(p *pattern) bool { return p.matches(words) })
	}
	switch {
	case c.below != nil && !c.runs: // by itself it prints its help
		return argv.Read
	case (c.showsLogin || in(s.Secret)) && !in(s.NoSecret):
		return argv.Secret
	case in(s.Change):
		return argv.Change
	case in(s.Local):
		return argv.Local
	case in(s.Read) || c.readOnly:
		return argv.Read
	case in(s.Delete):
		return argv.Delete
	}
	return argv.Change
}

func (s *sorter) unused() (texts []string) {
	for _, p := range slices.Concat(s.Secret, s.NoSecret, s.Change, s.Local, s.Read, s.Delete) {
		if !p.used {
			texts = append(texts, p.text)
		}
	}
	return texts
}
