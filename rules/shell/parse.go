package shell

import (
	"io"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

var parsers sync.Pool

// parse returns the statements of text up to the first error.
func parse(text string, zsh bool) (stmts []*syntax.Stmt, err error) {
	err = eachStatement(text, zsh, func(stmt *syntax.Stmt) bool {
		stmts = append(stmts, stmt)
		return true
	})
	return stmts, err
}

func eachStatement(text string, zsh bool, yield func(*syntax.Stmt) bool) error {
	parser, ok := parsers.Get().(*syntax.Parser)
	if !ok {
		parser = syntax.NewParser()
	}
	defer parsers.Put(parser)
	variant := syntax.LangBash
	if zsh {
		variant = syntax.LangZsh
	}
	syntax.Variant(variant)(parser)
	for stmt, err := range parser.StmtsSeq(&shallowReader{text: strings.NewReader(text)}) {
		if err != nil || !yield(stmt) {
			return err
		}
	}
	return nil
}

// longScript is the length from which a script's tree, some 200 times its size, is not held whole.
const longScript = 64 << 10

// followLong follows a long script while it is parsed, and reports whether it did. One with an error is left alone.
func (s *state) followLong(text string) bool {
	if len(text) < longScript || eachStatement(text, s.zsh, func(*syntax.Stmt) bool { return true }) != nil {
		return false
	}
	var held []*syntax.Stmt
	var document *syntax.Redirect // the parser fills it in only at the end of the line
	hasDocuments := strings.Contains(text, "<<")
	_ = eachStatement(text, s.zsh, func(stmt *syntax.Stmt) bool {
		held = append(held, stmt)
		if hasDocuments {
			syntax.Walk(stmt, func(node syntax.Node) bool {
				if r, ok := node.(*syntax.Redirect); ok && (r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc) {
					document = r
				}
				return true
			})
		}
		if document == nil || document.Hdoc != nil {
			s.list(held)
			held = held[:0]
		}
		return s.Err == nil
	})
	s.list(held)
	return true
}

// A shallowReader fails once the parser that calls it has recursed far past
// MaxNesting. The parser has no limit of its own, and a megabyte of "$(" would
// take it a gigabyte of stack.
type shallowReader struct {
	text  io.Reader
	reads int
}

const maxFrames = 10_000

func (r *shallowReader) Read(buffer []byte) (int, error) {
	var frame [1]uintptr
	r.reads++
	if r.reads > 2 && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, ErrTooDeep
	}
	return r.text.Read(buffer)
}
