package kernel

import (
	"encoding/binary"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/files"
)

const writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// openHow reads struct open_how.
func (c *trap) openHow() error {
	var how [24]byte
	if err := c.memory.read(c.arg(c.shape.value), how[:]); err != nil {
		return err
	}
	return c.open(binary.LittleEndian.Uint64(how[:]), binary.LittleEndian.Uint64(how[16:])&unix.RESOLVE_IN_ROOT != 0)
}

// open answers the opening of a file. With inRoot, even an absolute name starts from the call's folder.
func (c *trap) open(flags uint64, inRoot bool) error {
	if flags&(unix.O_DIRECTORY|unix.O_PATH) != 0 {
		c.endStreak() // the new descriptor may have the number of an old one
		return c.proceed()
	}
	name, err := c.nameAt(c.shape.from)
	if inRoot {
		name = filepath.Clean("/" + name)[1:]
	}
	writes := flags&writeFlags != 0
	switch {
	case err != nil:
		return err
	case name == wire.SessionDoor || name == wire.TaskDoor:
		return c.openDoor(name)
	case name == "/dev/null" || name == "":
		return c.proceed()
	case !writes && (c.config.WatchRead == nil || isSystemCode(name)):
		return c.proceed()
	}
	exclusive := flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL
	c.reading = !writes
	path, err := c.resolve(c.dirAt(c.shape.from), name, flags&unix.O_NOFOLLOW == 0 && !exclusive)
	if err != nil {
		return err
	}
	switch {
	case name == "/dev/ptmx" && !c.foreign && c.servesTerminals():
		go c.openTerminal(c.id, c.thread.process.pid, flags)
		return nil
	case path == c.config.Terminal && c.ended.Load() == nil:
		return c.judge(action.Effect{Op: action.Tamper, Target: "wicket's own terminal"})
	case c.isWicketsMemory(path):
		c.listener.fail(c.id, unix.EACCES) // quietly, as for another user's process: ps tries them all
		return nil
	case !writes && c.isOwnEnvironment(path):
		return c.proceed()
	}
	var effects []action.Effect
	if flags&unix.O_WRONLY == 0 && !exclusive && c.config.WatchRead != nil && c.config.WatchRead(path) {
		effects = append(effects, action.Effect{Op: action.Read, Target: path})
	}
	if writes {
		effects = append(effects, action.Effect{Op: writeOp(flags, exclusive), Target: path})
	}
	if len(effects) == 0 || flags&unix.O_CREAT == 0 && unix.Access(path, unix.F_OK) == unix.ENOENT {
		return c.proceed()
	}
	return c.judge(effects...)
}

func writeOp(flags uint64, exclusive bool) action.Op {
	switch {
	case exclusive:
		return action.Create
	case flags&unix.O_TRUNC != 0:
		return action.Overwrite
	case flags&unix.O_APPEND != 0:
		return action.Append
	}
	return action.Edit
}

var systemCode = []string{"/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/lib", "/lib64", "/etc/ld.so.cache"}

// isSystemCode passes the libraries and headers that are most of all reads, with no look-up.
func isSystemCode(name string) bool {
	return files.WithinAny(name, systemCode) && (!strings.Contains(name, "/../") || files.Within(filepath.Clean(name), "/usr"))
}

// openDoor answers with a socket to the session, or to a stand-in's task.
func (c *trap) openDoor(door string) error {
	caller, err := c.caller()
	if err != nil {
		return err
	}
	server, pid := c.config.Server, caller.pid
	serve := func(conn *wire.Conn) { server.Serve(conn, pid) }
	if door == wire.TaskDoor {
		task := caller.image.Load().standIn
		if task == nil || task.pid != pid || !task.claim() {
			return errNoFile
		}
		serve = task.serve
	}
	conn, theirs, err := wire.Pair()
	if err != nil {
		return err
	}
	// Adding a descriptor waits for the caller to run.
	go func(l listener, id uint64) {
		l.give(id, theirs, unix.O_CLOEXEC)
		_ = unix.Close(theirs)
		serve(conn)
	}(c.listener, c.id)
	return nil
}

// isWicketsMemory is true of the files in /proc that would show a lent credential, or let wicket be rewritten.
func (c *trap) isWicketsMemory(path string) bool {
	rest, inProc := strings.CutPrefix(path, "/proc/")
	if name := filepath.Base(rest); !inProc || name != "mem" && name != "environ" {
		return false
	}
	id, _, _ := strings.Cut(rest, "/")
	pid, err := strconv.Atoi(id)
	return err == nil && c.isWicket(pid)
}

// isOwnEnvironment is true of the file that tells a process what it has already. The sanitizers' runtimes read it at every start.
func (c *trap) isOwnEnvironment(path string) bool {
	if filepath.Base(path) != "environ" {
		return false
	}
	caller, err := c.caller()
	return err == nil && path == "/proc/"+strconv.Itoa(caller.pid)+"/environ"
}
