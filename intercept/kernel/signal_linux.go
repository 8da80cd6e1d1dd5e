package kernel

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
)

// signal refuses to let a guarded process signal, trace or read wicket.
func (c *trap) signal() error {
	target := int(int32(c.arg(c.shape.value)))
	if target != -1 && !c.isWicket(max(target, -target)) || !c.sharesIDs() || c.shape.kind == signalKind && c.harmless(target) {
		return c.proceed()
	}
	return c.judge(action.Effect{Op: action.Tamper, Target: "wicket's own process"})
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
