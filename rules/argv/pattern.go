package argv

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"wicket/internal/action"
)

// A Pattern matches a command's words.
type Pattern struct {
	Program Glob // nil in a program's own description
	env     []envTest
	steps   []step // those that may take an operand, in order
	tests   []step // flags, and negations
	closed  bool   // no operand may follow
	kind    Kind
}

type envTest struct {
	name  string
	value Glob
}

// A step is one word of a pattern. Its alternatives may mix flags and operands.
type step struct {
	operands Glob
	flags    []flagTest
	negated  bool
	skips    bool
	toVerb   bool // it skips only as far as a verb can be
}

type flagTest struct {
	name, value string
	valued      bool
}

// SplitWords splits one line as a shell would, and expands nothing.
func SplitWords(text string) ([]string, error) {
	parser := shellwords.NewParser()
	parser.ParseEnv, parser.ParseBacktick = false, false
	list, err := parser.Parse(strings.ReplaceAll(text, "\u00a0", " ")) // a pasted no-break space would leave a rule dead
	if err != nil {
		return nil, fmt.Errorf("%q has an open quote or a bare bracket; quote the word", text)
	}
	if parser.Position >= 0 {
		return nil, fmt.Errorf("%q has a shell operator; give one command, and write alternatives as {a,b}", text)
	}
	return list, nil
}

// CompileCommand compiles a pattern that starts with a program.
func CompileCommand(text string) (*Pattern, error) {
	list, err := SplitWords(text)
	if err != nil {
		return nil, err
	}
	p := &Pattern{}
	for ; len(list) > 0 && strings.Contains(list[0], "="); list = list[1:] {
		name, value, _ := strings.Cut(list[0], "=")
		test := envTest{name: name}
		test.value, err = CompileGlob(strings.ToLower(value))
		if err != nil {
			return nil, err
		}
		p.env = append(p.env, test)
	}
	if len(list) == 0 || list[0] == "" {
		return nil, fmt.Errorf("pattern %q names no program", text)
	}
	p.Program, err = CompileGlob(list[0])
	if err != nil {
		return nil, err
	}
	for i, name := range p.Program {
		p.Program[i] = name[strings.LastIndexByte(name, '/')+1:]
	}
	return p, p.addWords(list[1:])
}

// compileWords compiles a pattern of the words after a program.
func compileWords(text string) (*Pattern, error) {
	list, err := SplitWords(text)
	if err != nil {
		return nil, err
	}
	p := &Pattern{}
	return p, p.addWords(list)
}

const maxSteps = 12

func (p *Pattern) addWords(list []string) error {
	for i, word := range list {
		if word == "$" {
			p.closed = true
			continue
		}
		if at := slices.IndexFunc(Kinds[:], func(k Kind) bool { return k.String() == word }); at >= 0 {
			p.kind = Kinds[at]
			continue
		}
		s := step{skips: word == "..." || word == "^", toVerb: word == "^"}
		word, s.negated = strings.CutPrefix(word, "!")
		alternatives, err := CompileGlob(word)
		if err != nil {
			return err
		}
		for _, alternative := range alternatives {
			if len(alternative) < 2 || alternative[0] != '-' {
				s.operands = append(s.operands, alternative)
				continue
			}
			name, value, valued := strings.Cut(alternative, "=")
			s.flags = append(s.flags, flagTest{name, strings.ToLower(value), valued})
		}
		if i > 0 && strings.HasPrefix(list[i-1], "-") && !strings.Contains(list[i-1], "=") && !s.negated && !s.skips {
			for _, value := range s.operands { // the word may be meant as that flag's value
				s.flags = append(s.flags, flagTest{list[i-1], strings.ToLower(value), true})
			}
		}
		if s.negated || s.operands == nil {
			p.tests = append(p.tests, s)
		} else {
			p.steps = append(p.steps, s)
		}
	}
	if len(p.steps) > maxSteps || len(slices.DeleteFunc(slices.Clone(p.steps), func(s step) bool { return !s.skips })) > 3 {
		return errors.New("a pattern may have 12 operands, 3 of them `...`; shorten it")
	}
	return nil
}

// holds goes from the last flag, since a later one can take a switch back.
func (t flagTest) holds(a *Arguments) bool {
	for i := range slices.Backward(a.Flags) {
		f := &a.Flags[i]
		value, ok := a.Is(f, t.name)
		switch {
		case !ok:
			if a.negates(f, t.name) {
				return false
			}
		case t.valued && (f.valued || value != "") && Match(t.value, strings.ToLower(value)):
			return true
		case f.joined && (f.spec == nil || f.spec.values == 0 && !f.spec.attached || value == "none" && f.spec.attached) && isOff(value) && !IsWild(t.name) && len(f.name) > 2:
			return false
		case !t.valued:
			return true
		}
	}
	return t.holdsAsCluster(a)
}

func isOff(value string) bool {
	return value == "none" || value == "0" || strings.EqualFold(value, "false") || strings.EqualFold(value, "f")
}

// negates reports whether f is --no-NAME or --noNAME, or as much of that as the program takes for it.
func (a *Arguments) negates(f *Flag, name string) bool {
	rest, ok := strings.CutPrefix(f.name, "--no")
	if !ok {
		return false
	}
	rest = "--" + strings.TrimPrefix(rest, "-")
	spec := a.lookup(rest)
	return rest == name || spec != nil && spec.values == 0 && slices.Contains(spec.spellings, name) ||
		a.abbreviates() && f.spec == nil && len(rest) > 2 && strings.HasPrefix(name, rest)
}

// holdsAsCluster reads a pattern's -rf as -r and -f.
func (t flagTest) holdsAsCluster(a *Arguments) bool {
	if len(t.name) < 3 || len(t.name) > 6 || t.valued || t.name[1] == '-' || len(a.Flags) == 0 || a.Style == StyleGo || a.lookup(t.name) != nil {
		return false
	}
	for _, letter := range []byte(t.name[1:]) {
		if !isAlphanumeric(letter) || !a.Has(shortFlag(letter)) {
			return false
		}
	}
	return true
}

func (s *step) hasFlag(a *Arguments) bool {
	for _, test := range s.flags {
		if test.holds(a) {
			return true
		}
	}
	return false
}

func (s *step) isAnywhere(a *Arguments) bool {
	return s.hasFlag(a) || s.operands != nil && slices.ContainsFunc(a.Operands, func(o Operand) bool { return s.operands.Match(o.Text) })
}

// match reports whether the words fit, and how many operands the pattern took.
func (p *Pattern) match(a *Arguments) (int, bool) {
	if p.kind != Unlisted && p.kind != a.Kind {
		return 0, false
	}
	taken, ok := p.follow(a, p.steps, 0)
	if p.kind != Unlisted && len(p.steps) == 0 {
		taken = a.Named
	}
	if !ok {
		return 0, false
	}
	for i := range p.tests {
		if p.tests[i].isAnywhere(a) == p.tests[i].negated {
			return 0, false
		}
	}
	for _, test := range p.env {
		if value := action.Getenv(a.Env, test.name); value == "" || !test.value.Match(strings.ToLower(value)) {
			return 0, false
		}
	}
	return taken, true
}

// maxSkipped is how far into the operands a pattern's words are looked for.
const maxSkipped = 32

func (p *Pattern) follow(a *Arguments, steps []step, at int) (int, bool) {
	if len(steps) == 0 {
		return at, !p.closed || !slices.ContainsFunc(a.Operands[at:], func(o Operand) bool { return !o.Loose || at == 0 })
	}
	s := &steps[0]
	if s.toVerb {
		return p.followVerb(a, steps[1:], at)
	}
	if s.skips || s.hasFlag(a) || a.AnyOrder && s.isAnywhere(a) {
		if taken, ok := p.follow(a, steps[1:], at); ok {
			return taken, true
		}
	}
	if at == len(a.Operands) || at > maxSkipped {
		return 0, false
	}
	if !s.skips && s.operands.Match(a.Operands[at].Text) {
		if taken, ok := p.follow(a, steps[1:], at+1); ok {
			return taken, true
		}
	}
	if s.skips || a.Operands[at].Loose {
		return p.follow(a, steps, at+1)
	}
	return 0, false
}

// followVerb looks for the next step at each operand that can be a verb. A flag's value is none.
func (p *Pattern) followVerb(a *Arguments, steps []step, from int) (int, bool) {
	for at := from; at < min(len(a.Operands), maxSkipped) && len(steps) > 0; at++ {
		o := &a.Operands[at]
		if a.NotVerbs&(1<<at) == 0 && (!o.Loose || len(a.Operands) == 1) && steps[0].operands.Match(o.Text) {
			if taken, ok := p.follow(a, steps[1:], at+1); ok {
				return taken, true
			}
		}
	}
	return 0, false
}

// SinglesOut reports whether the pattern is about this program, not about any or any script.
func (p *Pattern) SinglesOut(name string) bool {
	return slices.ContainsFunc(p.Program, func(glob string) bool { return glob != "*" && !strings.HasPrefix(glob, "*.") && Match(glob, name) })
}

// Patterns are alternatives.
type Patterns []*Pattern

// Match returns how many operands the first pattern that matches takes.
func (list Patterns) Match(a *Arguments) (int, bool) {
	for _, p := range list {
		if taken, ok := p.match(a); ok {
			return taken, true
		}
	}
	return 0, false
}

// Holds reports whether any pattern matches.
func (list Patterns) Holds(a *Arguments) bool {
	_, ok := list.Match(a)
	return ok
}

// Naming returns the patterns that are about a program.
func (list Patterns) Naming(name string) Patterns {
	var kept Patterns
	for _, p := range list {
		if p.Program.Match(name) {
			kept = append(kept, p)
		}
	}
	return kept
}

// UnmarshalTOML reads patterns without a program; true is the one that always holds.
func (list *Patterns) UnmarshalTOML(value any) error {
	if always, ok := value.(bool); ok {
		if always {
			*list = Patterns{{}}
		}
		return nil
	}
	var texts Phrases
	err := texts.UnmarshalTOML(value)
	if err == nil {
		*list, err = CompileEach(texts, compileWords)
	}
	return err
}

// After returns the patterns for a command that has these words put before its own.
func (list Patterns) After(words []string) Patterns {
	list = slices.Clone(list)
	for i, p := range list {
		longer := &Pattern{Program: p.Program, env: p.env, closed: p.closed, kind: p.kind}
		if longer.addWords(words) == nil && p.Program[0] != "*" {
			longer.steps, longer.tests = append(longer.steps, p.steps...), p.tests
			list[i] = longer
		}
	}
	return list
}

// Programs returns the names and globs of the programs that the patterns are about.
func (list Patterns) Programs() (names []string) {
	for _, p := range list {
		names = append(names, p.Program...)
	}
	return names
}
