package kernel

import (
	"slices"
	"strconv"
	"strings"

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

// streams returns the caller's input and output. Either is empty if it is closed, and the output if it goes to the agent.
func (c *trap) streams(was *image) (input, output string) {
	input, _ = c.readLink(c.thread.dir, "fd/0")
	output, _ = c.readLink(c.thread.dir, "fd/1")
	if number, isPipe := strings.CutPrefix(output, "pipe:["); isPipe {
		if inode, _ := strconv.ParseUint(strings.TrimSuffix(number, "]"), 10, 64); slices.Contains(was.relayed[:], inode) {
			return input, ""
		}
	}
	return input, output
}
