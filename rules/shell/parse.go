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
func parse(text string, zsh bool) ([]*syntax.Stmt, error) {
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
	var stmts []*syntax.Stmt
	for stmt, err := range parser.StmtsSeq(&shallowReader{text: strings.NewReader(text)}) {
		if err != nil {
			return stmts, err
		}
		stmts = append(stmts, stmt)
	}
	return stmts, nil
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
	if r.reads++; r.reads > 2 && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, ErrTooDeep
	}
	return r.text.Read(buffer)
}
