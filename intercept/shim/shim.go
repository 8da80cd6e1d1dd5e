package shim

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"wicket/intercept/standin"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/places"
)

const (
	// Verb asks a session what a shim is to do.
	Verb = "shim"
	// CallVariable names the tool call that a process is part of.
	CallVariable = "WICKET_CALL"
)

// A request is a program that is about to start. Its words are bytes, since JSON would spoil those that are not UTF-8.
type request struct {
	Folder      Folder
	Role        Role
	Joins       bool // wicket inside wicket
	PID, Parent int
	HasInput    bool
	Place       []byte // the program, then the directory
	Argv        []byte
	Env         []byte
}

func pack(words ...string) []byte  { return []byte(strings.Join(words, "\x00")) }
func unpack(words []byte) []string { return strings.Split(string(words), "\x00") }

type reply struct {
	Task standin.Task
	Call string
	Drop []Role // shims that the program and its children are not to find
}

// Run acts as a shim, and then does not return, if this process was started through one.
func Run(argv []string) {
	name, path, env := filepath.Base(argv[0]), argv[0], os.Environ()
	if name == "wicket" {
		return
	}
	if name == path {
		path = lookUp(strings.TrimPrefix(name, "-"), env)
	}
	folder, isShim := folderOf(filepath.Dir(path))
	if !isShim {
		return
	}
	asked := request{Folder: folder, Role: Role(filepath.Base(filepath.Dir(path)))}
	program, _ := os.Readlink(folder.path(shellLink))
	if asked.Role != UserShell {
		program = Real(filepath.Base(path), env)
	}
	if program == "" {
		fmt.Fprintf(os.Stderr, "%s: command not found\n", name)
		os.Exit(127)
	}
	if argv[0] == path {
		argv[0] = program
	}
	socket, _ := os.Readlink(folder.path(socketLink))
	session, err := wire.DialAt(socket)
	if err == nil {
		err = asked.carryOut(session, program, argv, env)
	} else if asked.Role == Borrower { // as in a sandbox. The command that it is part of was judged.
		fmt.Fprintf(os.Stderr, "wicket: %s runs without its lent credentials: %v\n", name, err)
		err = syscall.Exec(program, argv, env)
	}
	fmt.Fprintf(os.Stderr, "wicket: not run, since it could not be judged: %v\n", err)
	os.Exit(action.ExitDenied)
}

// Join runs a program in the enclosing session, and a script as a tool call. It returns only an error.
func Join(session *wire.Conn, argv, env []string) error {
	program := argv[0]
	if !strings.Contains(program, "/") {
		program = Real(program, env)
	}
	return request{Joins: true}.carryOut(session, program, argv, env)
}

func (r request) carryOut(session *wire.Conn, program string, argv, env []string) error {
	dir, err := unix.Getwd()
	if err != nil { // it was deleted, which a shell survives
		dir = os.Getenv("PWD")
	}
	var input unix.Stat_t
	_ = unix.Fstat(0, &input)
	kind := input.Mode & unix.S_IFMT
	r.PID, r.Parent, r.HasInput = os.Getpid(), os.Getppid(), kind == unix.S_IFIFO || kind == unix.S_IFSOCK
	r.Place, r.Argv, r.Env = pack(program, dir), pack(argv...), pack(env...)
	var told reply
	if err := session.Ask(Verb, r, &told); err != nil {
		return err
	}
	env = Without(env, told.Drop...)
	if told.Call != "" {
		env = action.Setenv(env, CallVariable, told.Call)
	}
	if socket, err := os.Readlink(r.Folder.path(socketLink)); r.Folder != "" && err == nil {
		env = action.Setenv(env, places.SessionVariable, socket)
	}
	if told.Task.Program != "" {
		told.Task.Program = program
	}
	standin.Run(session, told.Task, argv, env)
	return nil
}
