package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (s *state) define(decl *syntax.FuncDecl) {
	defined, names := function{decl.Body, s.source}, decl.Names
	if decl.Name != nil {
		names = []*syntax.Lit{decl.Name}
	}
	if len(names) == 0 { // zsh runs a nameless function at once
		s.invoke(defined, append([]string{""}, s.fields(decl.Args)...))
	}
	if s.functions == nil {
		s.functions = map[string]function{}
	}
	for _, name := range names {
		s.functions[name.Value] = defined
	}
}

func (s *state) invoke(f function, args []string) {
	if i := slices.IndexFunc(s.calling, func(c activeFunction) bool { return c.name == args[0] }); i >= 0 && args[0] != "" {
		if s.forks > s.calling[i].forks && len(args) == 1 {
			s.stop(ErrForkBomb)
		}
		if slices.ContainsFunc(s.calling[i+1:], func(c activeFunction) bool { return c.name == args[0] }) {
			return
		}
		args = []string{args[0], Hole} // one more round stands for all the deeper ones
	}
	if !s.Enter() {
		return
	}
	defer s.Leave()
	params, source, locals, exits := s.params, s.source, len(s.locals), s.exits
	s.params, s.source, s.calling = args[1:], f.source, append(s.calling, activeFunction{args[0], s.forks})
	s.stmt(f.body)
	s.restore(s.locals[locals:])
	s.params, s.source, s.calling, s.locals = params, source, s.calling[:len(s.calling)-1], s.locals[:locals]
	if s.stayed == "" {
		s.exits = exits
	}
}
