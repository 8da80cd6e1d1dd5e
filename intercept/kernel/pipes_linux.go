package kernel

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// pipeAt returns the identity of a pipe, or 0 for anything else.
func pipeAt(dir int, name string) uint64 {
	var stat unix.Stat_t
	if unix.Fstatat(dir, name, &stat, unix.AT_EMPTY_PATH) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return 0
	}
	return stat.Ino
}

func outputPipes(pid int) [2]uint64 {
	fds := "/proc/" + strconv.Itoa(pid) + "/fd/"
	return [2]uint64{pipeAt(unix.AT_FDCWD, fds+"1"), pipeAt(unix.AT_FDCWD, fds+"2")}
}

// captured reports whether the caller's output goes to another program, as in `export $(cat .env)`.
func (c *trap) captured(was *image) bool {
	output := pipeAt(c.thread.dir, "fd/1")
	return output != 0 && was.profile == nil && output != was.relayed[0] && output != was.relayed[1]
}
