package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
)

// signal refuses to let a guarded process signal, trace or read wicket, and reports a signal to any other process outside the session.
func (c *trap) signal() (err error) {
	target := int(int32(c.arg(c.shape.value)))
	if c.number == unix.SYS_PIDFD_SEND_SIGNAL {
		target, err = c.processOf(target)
		if err != nil || target <= 0 {
			return cmp.Or(err, errNoFile)
		}
	} else if !c.sharesIDs() {
		return c.proceed()
	}
	switch {
	case c.shape.kind == signalKind && c.harmless(target):
	case target == -1 || c.isWicket(max(target, -target)):
		return c.judge(action.Effect{Op: action.Tamper, Target: "wicket's own process"})
	case c.number == unix.SYS_PTRACE:
		return c.yieldTo(target)
	case c.shape.kind == signalKind && target != 0 && unix.Kill(target, 0) == nil: // or else the call fails by itself
		if stranger := findStranger(target); stranger != "" {
			return c.judge(action.Effect{Op: action.Signal, Target: stranger})
		}
	}
	return c.proceed()
}

// processOf returns the id, as wicket sees it, of the process behind one of the caller's descriptors.
func (c *trap) processOf(fd int) (pid int, err error) {
	if fd < 0 {
		return 0, errNoFile // none, or the kernel's name for the caller itself
	}
	defer func() {
		if errors.Is(err, strconv.ErrSyntax) { // the descriptor stands for no process
			err = unix.EBADF
		}
	}()
	link, err := c.link("fd/" + strconv.Itoa(fd))
	if err != nil {
		return 0, err
	}
	if id, isFolder := strings.CutPrefix(link, "/proc/"); isFolder {
		return strconv.Atoi(id)
	}
	fields, err := procFields(c.thread.dir, "fdinfo/"+strconv.Itoa(fd), "Pid")
	return fields[0], err
}

// findStranger names a process that an id or, if it is negative, a group stands for, and that does not descend from the session.
func findStranger(target int) string {
	candidates := []int{target}
	if target < 0 {
		candidates = nil
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil {
				if group, _ := unix.Getpgid(pid); group == -target {
					candidates = append(candidates, pid)
				}
			}
		}
	}
	for _, pid := range candidates {
		line, _ := files.ReadStart("/proc/"+strconv.Itoa(pid)+"/cmdline", 200)
		if len(line) > 0 && (!descends(pid) || !isFiltered(pid)) { // one that has ended has no words
			return fmt.Sprintf("%.80s (process %d)", strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " ")), pid)
		}
	}
	return ""
}

// descends reports whether the session is an ancestor. It adopts its orphans, so that holds for daemons too.
func descends(pid int) bool {
	for pid > 1 && pid != os.Getpid() {
		parent, err := procFields(unix.AT_FDCWD, "/proc/"+strconv.Itoa(pid)+"/status", "PPid")
		if err != nil {
			return files.Missing(err) || errors.Is(err, unix.ESRCH) // it or its parent is ending this moment
		}
		pid = parent[0]
	}
	return pid == os.Getpid()
}

// harmless is true of a resize, and of a signal to the caller's own job, which the front passes on.
func (c *trap) harmless(target int) bool {
	group, _ := unix.Getpgid(int(c.tid))
	return unix.Signal(c.arg(c.shape.flags)) == unix.SIGWINCH || target == -group
}

// isWicket is true of this session's two processes and of their threads.
func (c *trap) isWicket(id int) bool {
	for _, pid := range []int{os.Getpid(), c.config.Front} {
		if id == pid || id > 0 && !errors.Is(unix.Tgkill(pid, id, 0), unix.ESRCH) {
			return true
		}
	}
	return false
}

// sharesIDs is false in a sandbox with process ids of its own, and for the supervisor's filtered thread.
func (c *trap) sharesIDs() bool {
	theirs, err := c.link("ns/pid")
	ours, ourErr := os.Readlink("/proc/self/ns/pid")
	return err != nil || ourErr != nil || theirs == ours && c.thread.process.pid != os.Getpid()
}
