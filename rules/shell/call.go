package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"wicket/internal/action"
)

// An opening is a file that a statement's output is redirected to.
type opening struct {
	op     action.Op
	path   string
	stdout bool
}

// redirected follows a statement with its redirections. Files are written
// after the command, so that the host knows what the command read first.
func (s *state) redirected(stmt *syntax.Stmt) status {
	cmd := &Command{Dir: s.dir, Env: s.env, Skipped: s.skipped}
	if from, to := int(stmt.Pos().Offset()), int(stmt.End().Offset()); from <= to && to <= len(s.source) {
		cmd.Written = s.source[from:to]
	}
	if stmt == s.stage && !movesOutput(stmt) {
		cmd.pipedTo = s.pipedTo
	}
	simple, isSimple := stmt.Cmd.(*syntax.CallExpr)
	if isSimple {
		cmd.Args = s.fields(simple.Args)
	}
	if s.zsh && stmt.Cmd == nil && len(stmt.Redirs) == 1 && stmt.Redirs[0].Op == syntax.RdrIn {
		cmd.Args = []string{"cat"} // zsh shows the file
	}
	stdin := s.stdin
	var openings []opening
	for _, redirect := range stmt.Redirs {
		if open, ok := s.redirect(cmd, redirect); ok {
			openings = append(openings, open)
			if open.stdout {
				cmd.Into = open.path
			}
		}
	}
	result := eitherWay
	run := func() {
		switch {
		case isSimple:
			result = s.simple(cmd, simple.Assigns)
		case stmt.Cmd != nil:
			result = s.compound(stmt.Cmd)
		case s.stdin != stdin: // $(<file)
			s.print(s.stdin.Stream)
		}
	}
	var printed Stream
	if slices.ContainsFunc(openings, func(o opening) bool { return o.stdout }) {
		printed = s.capture(run)
	} else {
		run()
	}
	s.stdin = stdin
	for _, open := range openings {
		content := Unknown(0)
		if open.stdout {
			content = printed
		}
		s.Write(s.host, open.op, open.path, content)
		s.host.Redirect(cmd, open.op, open.path)
	}
	return result
}

// Write notes content that replaces a file, or with action.Append is added to it.
func (r *Reader) Write(files FS, op action.Op, path string, content Stream) {
	if op == action.Append {
		if earlier, ok := r.Written(path); ok {
			content = Join(earlier, content)
		} else if _, err := files.Lstat(path); err == nil {
			content = Join(Text(r.Content(files, path).String()), content)
		}
	}
	r.Wrote(path, content)
}

func (s *state) redirect(cmd *Command, redirect *syntax.Redirect) (opening, bool) {
	fd := ""
	if redirect.N != nil {
		fd = redirect.N.Value
	}
	feed := func(content Stream) {
		if fd == "" || fd == "0" {
			s.stdin = &input{Stream: content}
		} else {
			s.Wrote(PipeFolder+fd, content)
		}
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		feed(Text(s.document(redirect)))
		return opening{}, false
	case syntax.WordHdoc:
		feed(Text(s.literal(redirect.Word) + "\n"))
		return opening{}, false
	}
	names := s.fields([]*syntax.Word{redirect.Word})
	if len(names) == 0 || names[0] == "" {
		return opening{}, false
	}
	open := opening{action.Overwrite, resolve(s.dir, names[0]), fd == "" || fd == "1"}
	switch redirect.Op {
	case syntax.DplIn:
		return open, false
	case syntax.DplOut:
		if _, err := strconv.Atoi(strings.TrimSuffix(names[0], "-")); err == nil || names[0] == "-" || !Known(names[0]) {
			return open, false
		}
	case syntax.RdrIn:
		content := s.Content(s.host, open.path)
		if flow := s.host.Redirect(cmd, action.Read, open.path); flow != 0 {
			content = Unknown(flow)
		}
		feed(content)
		return open, false
	case syntax.RdrInOut:
		open.op, open.stdout = action.Edit, fd == "1"
	case syntax.AppOut, syntax.AppClob, syntax.AppAll, syntax.AppAllClob:
		open.op = action.Append
	}
	switch open.path {
	case "/dev/stdout", "/dev/stderr", "/dev/tty":
		return open, false
	case "/dev/null":
		return open, open.stdout
	}
	return open, true
}

func (s *state) simple(cmd *Command, assigns []*syntax.Assign) status {
	if len(cmd.Args) == 0 {
		for _, assign := range assigns {
			s.assign(assign, expand.Variable{})
		}
		return eitherWay
	}
	var saved []binding
	for _, assign := range assigns {
		if assign.Name != nil {
			saved = append(saved, s.binding(assign.Name.Value))
			s.assign(assign, expand.Variable{Exported: true})
		}
	}
	cmd.Env, cmd.Captured = s.env, s.stdout != nil
	if s.stdin != nil {
		cmd.Stdin, cmd.Piped = s.stdin.rest(), true
	}
	result := s.dispatch(cmd)
	s.restore(saved)
	return result
}

func (s *state) dispatch(cmd *Command) status {
	name := cmd.Args[0]
	if text, ok := s.aliases[name]; ok {
		delete(s.aliases, name)
		s.script(text + " " + action.Quote(cmd.Args[1:]))
		s.aliases[name] = text // bash expands aliases only if told to, so the name is followed too
	}
	if defined, ok := s.functions[name]; ok {
		s.invoke(defined, cmd.Args)
		return eitherWay
	}
	for len(cmd.Args) > 1 && (cmd.Args[0] == "builtin" || cmd.Args[0] == "command" && !strings.HasPrefix(cmd.Args[1], "-")) {
		cmd.Args = cmd.Args[1:]
	}
	if result, ok := s.builtin(cmd); ok {
		return result
	}
	s.print(s.host.Run(cmd))
	return eitherWay
}

// assign performs one assignment. attributes holds what `declare` adds.
func (s *state) assign(assign *syntax.Assign, attributes expand.Variable) {
	if assign.Name == nil {
		return
	}
	name := assign.Name.Value
	value := scalar("")
	switch {
	case assign.Array != nil:
		value = array([]string{})
		for _, element := range assign.Array.Elems {
			s.substitutions(element.Index)
			if element.Value != nil {
				value.List = append(value.List, s.fields([]*syntax.Word{element.Value})...)
			}
		}
		if assign.Append {
			value.List = slices.Concat(s.vars[name].List, value.List)
		}
	case assign.Index != nil: // which element is set is not followed, so any may be anything
		s.substitutions(assign.Index)
		value = array(append([]string{Hole, s.value(assign.Value)}, s.vars[name].List...))
	case assign.Append:
		value.Str = s.Get(name).String() + s.value(assign.Value)
	default:
		value.Str = s.value(assign.Value)
	}
	if !s.spend(len(value.List)/8 + len(value.Str)/128) {
		return
	}
	value.Exported = attributes.Exported
	if attributes.Kind == expand.NameRef {
		value.Kind = expand.NameRef
	}
	s.set(name, value)
}

func (s *state) declare(clause *syntax.DeclClause) {
	variant := clause.Variant.Value
	attributes := expand.Variable{Exported: variant == "export"}
	local := len(s.calling) > 0 && variant != "export" && variant != "readonly"
	one := func(name string, set func()) {
		if local {
			s.locals = append(s.locals, s.binding(name))
		}
		if set != nil {
			set()
		} else if value, ok := s.vars[name]; ok && attributes.Exported {
			value.Exported = true
			s.set(name, value)
		}
	}
	for _, arg := range clause.Args {
		switch {
		case arg.Name != nil && arg.Naked:
			one(arg.Name.Value, nil)
		case arg.Name != nil:
			one(arg.Name.Value, func() { s.assign(arg, attributes) })
		case arg.Value != nil:
			for _, word := range s.fields([]*syntax.Word{arg.Value}) {
				name, text, assigns := strings.Cut(word, "=")
				switch {
				case strings.HasPrefix(word, "-"):
					attributes.Exported = attributes.Exported || strings.Contains(word, "x")
					local = local && !strings.Contains(word, "g")
					if strings.Contains(word, "n") && variant != "export" {
						attributes.Kind = expand.NameRef
					}
				case assigns:
					one(name, func() {
						s.set(name, expand.Variable{Set: true, Exported: attributes.Exported, Kind: expand.String, Str: text})
					})
				default:
					one(name, nil)
				}
			}
		}
	}
}
