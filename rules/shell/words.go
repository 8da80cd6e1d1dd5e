package shell

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxFields bounds what one word may expand to. The rest is a hole.
const maxFields = 50_000

// plain returns a word's text if no expansion could change it, as is true of most.
func plain(word *syntax.Word) (string, bool) {
	text := ""
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `\*?[{~(`) || strings.HasPrefix(part.Value, "=") && text == "" {
				return "", false
			}
			text += part.Value
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			text += part.Value
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok || strings.Contains(lit.Value, `\`) {
					return "", false
				}
				text += lit.Value
			}
		default:
			return "", false
		}
	}
	return text, true
}

// fields expands words as a command's arguments are.
func (s *state) fields(words []*syntax.Word) []string {
	fields := make([]string, 0, len(words))
	for _, word := range words {
		if len(word.Parts) < 16 {
			if text, ok := plain(word); ok {
				fields = append(fields, text)
				continue
			}
		}
		start := len(fields)
		s.expanding(word, func(config *expand.Config) {
			if s.zsh {
				word = s.fromZsh(word, config)
			}
			if s.options.noGlob || start > 0 && fields[0] == "noglob" {
				config.ReadDir2 = nil
			}
			if s.cannotList && config.ReadDir2 != nil && strings.ContainsAny(word.Lit(), "*?") {
				s.unlisted = true
				return
			}
			word, excluded := withoutNegation(s.withHomeBeforeColon(word))
			for field, err := range expand.FieldsSeq(config, word) {
				if slices.ContainsFunc(excluded, func(glob string) bool { ok, _ := path.Match(glob, path.Base(field)); return ok }) {
					continue
				}
				if err != nil || len(fields)-start >= maxFields || !s.spend(len(field)/1024) {
					fields = append(fields, Hole)
					break
				}
				fields = append(fields, field)
			}
		})
		if s.unlisted {
			fields, s.unlisted, s.cannotList = append(fields, Hole), false, true
		}
		s.spend((len(fields) - start) / 16)
	}
	return fields
}

// readDir lists a folder for a glob. The expander would stop at a missing one, which the shell passes over.
func (s *state) readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := s.host.ReadDir(dir)
	s.unlisted = s.unlisted || errors.Is(err, ErrTooMany)
	if filepath.Clean(dir) == s.dir {
		return entries, nil
	}
	return entries, err
}

// withHomeBeforeColon expands the ~ of "~:/inside", as bash does and the expander does not.
func (s *state) withHomeBeforeColon(word *syntax.Word) *syntax.Word {
	if len(word.Parts) == 0 {
		return word
	}
	first, ok := word.Parts[0].(*syntax.Lit)
	if !ok || !strings.HasPrefix(first.Value, "~:") {
		return word
	}
	home := []syntax.WordPart{&syntax.SglQuoted{Value: s.Get("HOME").Str}, &syntax.Lit{Value: first.Value[1:]}}
	return &syntax.Word{Parts: append(home, word.Parts[1:]...)}
}

// withoutNegation rewrites !(a|b), which the expander lacks, as * and the names to leave out.
func withoutNegation(word *syntax.Word) (_ *syntax.Word, excluded []string) {
	for i, part := range word.Parts {
		if glob, ok := part.(*syntax.ExtGlob); ok && glob.Op == syntax.GlobExcept {
			word = &syntax.Word{Parts: slices.Clone(word.Parts)}
			word.Parts[i] = (&syntax.Lit{Value: "*"})
			if i == len(word.Parts)-1 {
				excluded = strings.Split(glob.Pattern.Value, "|")
			}
		}
	}
	return word, excluded
}

func (s *state) literal(word *syntax.Word) string { return s.one(word, expand.Literal) }

func (s *state) value(word *syntax.Word) string { return s.one(word, expand.AssignValue) }

func (s *state) one(word *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) string {
	if word == nil {
		return ""
	}
	text := Hole
	s.expanding(word, func(config *expand.Config) {
		if expanded, err := how(config, word); err == nil && s.spend(len(expanded)/1024) {
			text = expanded
		}
	})
	return text
}

// document returns the text of a here-document.
func (s *state) document(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	var text string
	if end := redirect.Word.Lit(); end == "" || strings.Contains(end, `\`) { // a quoted end word turns expansion off
		text = redirect.Hdoc.Lit()
	} else {
		text = s.one(redirect.Hdoc, expand.Document)
	}
	if redirect.Op != syntax.DashHdoc {
		return text
	}
	var trimmed strings.Builder
	for line := range strings.Lines(text) {
		trimmed.WriteString(strings.TrimLeft(line, "\t"))
	}
	return trimmed.String()
}

// expanding sets up the expansion of a word. Substitutions that the expansion
// passes over are followed too, since a hole may have decided that.
func (s *state) expanding(word syntax.Node, run func(*expand.Config)) {
	var pending []syntax.Node
	outer := s.optional
	s.optional = nil
	depth := 0
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			depth--
			return true
		case *syntax.CmdSubst, *syntax.ProcSubst:
			pending = append(pending, node)
			return false
		case *syntax.ParamExp:
			if node.Param != nil && node.Exp != nil && testsUnset(node.Exp.Op) {
				s.optional = append(s.optional, node.Param.Value)
			}
		}
		depth++
		if depth > 8*MaxNesting {
			s.stop(ErrTooDeep)
		}
		return s.Err == nil
	})
	followed := func(node syntax.Node) {
		if i := slices.Index(pending, node); i == 0 {
			pending = pending[1:]
		} else if i > 0 {
			pending = slices.Delete(pending, i, i+1)
		}
	}
	if s.Err == nil {
		run(&expand.Config{
			Env: s, ReadDir2: s.readDir, ExtGlob: true,
			GlobStar: s.zsh || s.options.globStar, DotGlob: s.options.dotGlob, NullGlob: s.options.nullGlob,
			CmdSubst: func(out io.Writer, node *syntax.CmdSubst) error {
				followed(node)
				_, err := io.WriteString(out, s.output(node.Stmts).String())
				return err
			},
			ProcSubst: func(node *syntax.ProcSubst) (string, error) {
				followed(node)
				return s.process(node), nil
			},
		})
	}
	s.optional = outer
	for _, node := range pending {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			s.output(node.Stmts)
		case *syntax.ProcSubst:
			s.process(node)
		}
	}
}

func testsUnset(op syntax.ParExpOperator) bool {
	return op >= syntax.AlternateUnset && op <= syntax.DefaultUnsetOrNull || op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull
}

// substitutions follows the commands inside a node whose value does not matter.
func (s *state) substitutions(node syntax.Node) {
	if node != nil {
		s.expanding(node, func(*expand.Config) {})
	}
}

func (s *state) output(stmts []*syntax.Stmt) Stream {
	if !s.Enter() {
		return Unknown(0)
	}
	defer s.Leave()
	return s.capture(func() { s.subshell(func() { s.list(stmts) }) })
}

// process follows a process substitution and returns the name of its pipe.
func (s *state) process(node *syntax.ProcSubst) string {
	outer := s.stdin
	if node.Op == syntax.CmdOut {
		s.stdin = &input{Stream: Unknown(0)}
	}
	printed := s.output(node.Stmts)
	s.stdin = outer
	s.temporaries++
	pipe := PipeFolder + strconv.Itoa(100+s.temporaries)
	s.Wrote(pipe, printed)
	return pipe
}

// PipeFolder starts the names that process substitutions expand to.
const PipeFolder = "/dev/fd/"
