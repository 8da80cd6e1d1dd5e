// Package shell follows a bash or zsh script without running it, and hands a
// Host each command that it would run, with its words expanded. A value that
// cannot be known yet is a Hole. Every branch is followed.
package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"wicket/internal/action"
)

// The limits on a script.
const (
	MaxScript  = 1 << 20
	MaxNesting = 64

	maxValue = 4 << 20 // a longer variable or output is a hole
	// After loopSteps commands, the rest of a loop is followed once, with a hole for its item.
	loopSteps = 10_000
)

// Why a script was not followed to its end.
var (
	ErrTooLong    = fmt.Errorf("the command is longer than %d MiB", MaxScript>>20)
	ErrTooDeep    = fmt.Errorf("the command nests more than %d levels deep", MaxNesting)
	ErrTooComplex = errors.New("the command expands to too many others to follow")
	ErrForkBomb   = errors.New("a function starts copies of itself without end")
)

// FS is the file system as the script has left it so far. Paths are absolute.
type FS interface {
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	ReadFile(path string) ([]byte, error)
}

// A Host is told what a script does, in order.
type Host interface {
	FS
	// Run is given each command, builtins too, and returns what it prints.
	Run(cmd *Command) Stream
	// Redirect is given each file that the shell opens for cmd. It returns
	// where the file's content comes from.
	Redirect(cmd *Command, op action.Op, path string) Flow
	// Source returns the text to follow for `source path`.
	Source(cmd *Command, path string) string
}

// A Command is one simple command.
type Command struct {
	Args     []string
	Dir      string
	Env      []string // the last entry for a name counts
	Stdin    Stream
	Piped    bool   // Stdin is a pipe, a file or a here-document
	Captured bool   // the output goes to a pipe, a file or a variable
	Into     string // the file that the statement's own redirection sends it to
	Skipped  bool   // a test on a file says that it will not run
	Code     string // what eval or source is about to run
	Written  string // the command before expansion

	pipedTo []*syntax.BinaryCmd
}

// Consumers returns the words of the later commands of its pipeline, as far as they need no expansion.
func (c *Command) Consumers() (stages [][]string) {
	for _, link := range c.pipedTo {
		simple, ok := link.Y.Cmd.(*syntax.CallExpr)
		if !ok {
			break
		}
		words := make([]string, len(simple.Args))
		for i, word := range simple.Args {
			words[i], ok = plain(word)
			if !ok {
				return stages
			}
		}
		stages = append(stages, words)
		if movesOutput(link.Y) {
			break
		}
	}
	return stages
}

func movesOutput(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Op != syntax.RdrIn && (r.N == nil || r.N.Value != "2") })
}

// Path returns name as an absolute path. It is not cleaned, because ".." and a
// last slash mean something else after a link.
func (c *Command) Path(name string) string { return resolve(c.Dir, name) }

func resolve(dir, name string) string {
	if strings.HasPrefix(name, "/") || StartsUnknown(name) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// A Reader follows one script and those nested in it. The zero value is ready.
type Reader struct {
	// Err is why the reading stopped early.
	Err error
	// Opaque is set by the Host once a command may have made files that FS does not show.
	Opaque bool
	// Unread is set once some text did not parse, and was followed piece by piece.
	Unread bool
	// Earlier, if set, reports whether an earlier script downloaded a file.
	Earlier func(path string) bool

	depth, steps, maxSteps int
	files                  map[string]Stream
	temporaries            int
	cannotList             bool // globs have used up the folders that they may list
}

// Run follows a script that cmd runs. cmd.Args are $0 and the parameters.
// The dialect is "zsh", or else bash.
func (r *Reader) Run(host Host, script, dialect string, cmd *Command) Stream {
	if len(script) > MaxScript {
		r.stop(ErrTooLong)
		return Stream{}
	}
	r.maxSteps = max(r.maxSteps, 3*loopSteps+len(script))
	s := &state{Reader: r, host: host, zsh: dialect == "zsh", inherited: cmd.Env, skipped: cmd.Skipped}
	s.dir, s.env = cmd.Dir, cmd.Env[:len(cmd.Env):len(cmd.Env)]
	if len(cmd.Args) > 0 {
		s.name, s.params = cmd.Args[0], cmd.Args[1:]
	}
	if cmd.Piped {
		s.stdin = &input{Stream: cmd.Stdin}
	}
	run := func() {
		s.script(script)
		s.runTraps()
	}
	if cmd.Captured {
		return s.capture(run)
	}
	run()
	return Stream{}
}

// Enter goes one level deeper, if the limits allow. Leave must then follow.
func (r *Reader) Enter() bool {
	if r.depth > MaxNesting {
		r.stop(ErrTooDeep)
	}
	if !r.spend(1) {
		return false
	}
	r.depth++
	return true
}

// Leave undoes Enter.
func (r *Reader) Leave() { r.depth-- }

// GiveUp ends the reading, for a Host that has done as much work as it may.
func (r *Reader) GiveUp() { r.stop(ErrTooComplex) }

func (r *Reader) spend(steps int) bool {
	r.steps += steps
	if r.steps > max(r.maxSteps, 3*loopSteps) {
		r.stop(ErrTooComplex)
	}
	return r.Err == nil
}

func (r *Reader) stop(err error) {
	if r.Err == nil {
		r.Err = err
	}
}

// Wrote notes what the script put in a file.
func (r *Reader) Wrote(path string, content Stream) {
	if r.files == nil {
		r.files = map[string]Stream{}
	}
	r.files[filepath.Clean(path)] = content
}

// Written returns what the script put in a file, if it wrote it.
func (r *Reader) Written(path string) (Stream, bool) {
	if len(r.files) > 0 {
		if content, ok := r.files[filepath.Clean(path)]; ok {
			return content, true
		}
	}
	if r.Earlier != nil && r.Earlier(path) {
		return Unknown(FromNetwork), true
	}
	return Stream{}, false
}

// Files yields each file that the script wrote, with its content.
func (r *Reader) Files() iter.Seq2[string, Stream] { return maps.All(r.files) }

// Content returns what a file holds by now.
func (r *Reader) Content(files FS, path string) Stream {
	if content, ok := r.Written(path); ok {
		return content
	}
	if path == "/dev/null" {
		return Stream{}
	}
	return Later(0, func() (string, bool) {
		content, err := files.ReadFile(path)
		return string(content), err == nil
	})
}

// script parses and follows text in the current shell.
func (s *state) script(text string) {
	if !s.spend(len(text)/16) || !s.Enter() {
		return
	}
	defer s.Leave()
	outer, wasZsh := s.source, s.zsh
	defer func() { s.source, s.zsh = outer, wasZsh }()
	text = strings.ToValidUTF8(text, Hole) // the parser takes only UTF-8, and a shell any bytes
	s.source = text
	if s.followLong(text) {
		return
	}
	stmts, err := parse(text, s.zsh)
	if errors.Is(err, ErrTooDeep) {
		s.stop(err)
		return
	}
	if err != nil {
		// An agent's shell is often not the one that its command was written for.
		if other, err := parse(text, !s.zsh); err == nil {
			s.zsh = !s.zsh
			s.list(other)
			return
		}
	}
	s.list(stmts)
	if err != nil {
		if len(stmts) > 0 {
			text = text[min(int(stmts[len(stmts)-1].End().Offset()), len(text)):]
		}
		s.salvage(text)
	}
}
