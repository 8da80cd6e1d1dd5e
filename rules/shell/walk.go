package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// status is how a command ends, where the file system says.
type status int8

const (
	fails status = iota - 1
	eitherWay
	succeeds
)

func (s *state) list(stmts []*syntax.Stmt) status {
	result := eitherWay
	for _, stmt := range stmts {
		result = s.stmt(stmt)
		if s.stayed != "" && !s.options.errExit {
			s.dir = s.stayed
		}
		s.stayed = ""
	}
	return result
}

func (s *state) stmt(stmt *syntax.Stmt) status {
	if stmt == nil || !s.spend(1) {
		return eitherWay
	}
	if stmt.Background || stmt.Coprocess || stmt.Disown {
		s.fork(func() { s.redirected(stmt) })
		return eitherWay
	}
	if stmt.Negated {
		return -s.redirected(stmt)
	}
	return s.redirected(stmt)
}

func (s *state) fork(run func()) {
	s.forks++
	s.subshell(run)
	s.forks--
}

func (s *state) compound(cmd syntax.Command) status {
	if chain, ok := cmd.(*syntax.BinaryCmd); ok {
		return s.chain(chain)
	}
	if !s.Enter() {
		return eitherWay
	}
	defer s.Leave()
	switch cmd := cmd.(type) {
	case *syntax.Block:
		return s.list(cmd.Stmts)
	case *syntax.Subshell:
		s.subshell(func() { s.list(cmd.Stmts) })
	case *syntax.TryClause:
		s.list(cmd.Try.Stmts)
		s.list(cmd.Always.Stmts)
	case *syntax.IfClause:
		s.ifClause(cmd)
	case *syntax.CaseClause:
		s.caseClause(cmd)
	case *syntax.WhileClause:
		s.whileClause(cmd)
	case *syntax.ForClause:
		s.forClause(cmd)
	case *syntax.RepeatClause:
		s.literal(cmd.Count)
		s.list(cmd.Do)
	case *syntax.FuncDecl:
		s.define(cmd)
	case *syntax.DeclClause:
		s.declare(cmd)
	case *syntax.TimeClause:
		return s.stmt(cmd.Stmt)
	case *syntax.CoprocClause:
		s.fork(func() { s.stmt(cmd.Stmt) })
	case *syntax.TestClause:
		return s.testClause(cmd.X)
	default:
		s.substitutions(cmd) // arithmetic, and whatever a later parser adds
	}
	return eitherWay
}

func isPipe(op syntax.BinCmdOperator) bool { return op == syntax.Pipe || op == syntax.PipeAll }

// chain follows a pipeline or a list of && and ||. The parser nests these to
// the left, so they are flattened: their length is not depth.
func (s *state) chain(last *syntax.BinaryCmd) status {
	links := []*syntax.BinaryCmd{last}
	for {
		first := links[len(links)-1].X
		inner, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(inner.Op) != isPipe(last.Op) || first.Negated || len(first.Redirs) > 0 {
			break
		}
		links = append(links, inner)
	}
	slices.Reverse(links)
	if isPipe(last.Op) {
		s.pipeline(links)
		return eitherWay
	}
	result := s.stmt(links[0].X)
	for _, link := range links {
		next := func() { s.stmt(link.Y) }
		switch and := link.Op == syntax.AndStmt; {
		case and && result == fails && s.stayed != "":
			next() // in the missing folder, where it can harm nothing that is relative
		case and && result == fails, !and && result == succeeds:
			s.skip(next)
		case and:
			if after := s.stmt(link.Y); result == succeeds || after == fails {
				result = after
			}
		case result == fails:
			result = s.afterFailure(link.Y)
		default:
			s.either(next, func() {})
		}
	}
	return result
}

// afterFailure follows the right side of ||. If that leaves the shell, as in
// `cd missing || exit`, the rest is judged in the missing folder.
func (s *state) afterFailure(stmt *syntax.Stmt) status {
	missing, exits := s.dir, s.exits
	if s.stayed != "" {
		s.dir, s.stayed = s.stayed, ""
	}
	result := s.stmt(stmt)
	if s.exits != exits {
		s.dir = missing
	}
	return result
}

func (s *state) pipeline(links []*syntax.BinaryCmd) {
	outer := s.stdin
	stage := links[0].X
	for i, link := range links {
		s.stage, s.pipedTo = stage, links[i:]
		s.stdin = &input{Stream: s.capture(func() { s.fork(func() { s.stmt(stage) }) })}
		stage = link.Y
	}
	if s.zsh { // zsh runs the last stage in the shell itself
		s.stmt(stage)
	} else {
		s.fork(func() { s.stmt(stage) })
	}
	s.stdin = outer
}

// skip follows commands that will not run, as things stand.
func (s *state) skip(run func()) {
	outer := s.skipped
	s.skipped = true
	s.capture(func() { s.subshell(run) })
	s.skipped = outer
}

func (s *state) ifClause(clause *syntax.IfClause) {
	var branches []func()
	decided := false
	for ; clause != nil; clause = clause.Else {
		body := clause.Then
		then := func() { s.list(body) }
		result := succeeds
		if len(clause.Cond) > 0 {
			result = s.list(clause.Cond)
		}
		if decided || result == fails {
			s.skip(then)
			continue
		}
		branches, decided = append(branches, then), result == succeeds
	}
	if !decided {
		branches = append(branches, func() {})
	}
	s.either(branches...)
}

func (s *state) caseClause(clause *syntax.CaseClause) {
	s.literal(clause.Word)
	branches := []func(){func() {}}
	for _, item := range clause.Items {
		for _, pattern := range item.Patterns {
			s.substitutions(pattern)
		}
		branches = append(branches, func() { s.list(item.Stmts) })
	}
	s.either(branches...)
}

// whileClause follows the body once for each line that the condition reads, or else once.
func (s *state) whileClause(clause *syntax.WhileClause) {
	for first := true; s.Err == nil; first = false {
		in, taken := s.stdin, 0
		if in != nil {
			if s.steps > loopSteps && in.taken < len(in.String()) {
				*in = input{Stream: Unknown(in.Flow)}
			}
			taken = in.taken
		}
		s.list(clause.Cond)
		if in != nil && in.taken > taken {
			s.list(clause.Do)
			continue
		}
		if first {
			s.either(func() { s.list(clause.Do) }, func() {})
		}
		return
	}
}

func (s *state) forClause(clause *syntax.ForClause) {
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		s.substitutions(clause.Loop)
		s.list(clause.Do)
		return
	}
	items, names := s.params, loop.Names
	if loop.InPos.IsValid() || loop.Lparen.IsValid() {
		items = s.fields(loop.Items)
	}
	if loop.Name != nil {
		names = []*syntax.Lit{loop.Name}
	}
	if len(items) == 0 && s.Opaque {
		items = []string{Hole}
	}
	for len(items) > 0 && len(names) > 0 && s.Err == nil {
		if s.steps > loopSteps && len(items) > 1 {
			items = []string{Hole}
		}
		for _, name := range names[:min(len(names), len(items))] {
			s.set(name.Value, scalar(items[0]))
			items = items[1:]
		}
		s.list(clause.Do)
	}
}

func (s *state) testClause(expr syntax.TestExpr) status {
	if test, ok := expr.(*syntax.UnaryTest); ok {
		if test.Op == syntax.TsNot {
			return -s.testClause(test.X)
		}
		if word, ok := test.X.(*syntax.Word); ok {
			return s.test([]string{test.Op.String(), s.literal(word)})
		}
	}
	s.substitutions(expr)
	return eitherWay
}

// test answers whether a file exists. Any other test may go either way.
func (s *state) test(args []string) status {
	if len(args) == 3 && args[0] == "!" {
		return -s.test(args[1:])
	}
	if len(args) != 2 || !slices.Contains([]string{"-e", "-f", "-d", "-s", "-r"}, args[0]) {
		return eitherWay
	}
	path := resolve(s.dir, args[1])
	if !Known(path) {
		return eitherWay
	}
	info, err := s.host.Stat(path)
	switch {
	case err != nil && !s.Opaque:
		return fails
	case err != nil, args[0] == "-f" && info.IsDir(), args[0] == "-d" && !info.IsDir(), args[0] == "-s" && info.Size() == 0:
		return eitherWay
	}
	return succeeds
}
