package kernel

import (
	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
)

// privilegesOf returns what a program would gain, were it not for the filter's no_new_privs.
func (c *trap) privilegesOf(program string, stat *unix.Stat_t) (gains action.Privileges) {
	if c.user == 0 || int(stat.Uid) == c.user || c.foreign {
		return action.NoPrivileges
	}
	if stat.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 {
		gains = action.OtherID
	} else if _, err := unix.Getxattr(program, "security.capability", nil); err == nil {
		gains = action.Capabilities
	}
	if gains == action.NoPrivileges || c.isSandboxed() {
		return action.NoPrivileges
	}
	return gains
}

// isSandboxed is true of a caller in namespaces of its own, which a program that wicket started for it would be out of.
func (c *trap) isSandboxed() bool {
	for _, kind := range []string{"ns/user", "ns/net"} {
		if theirs, _ := c.link(kind); theirs != files.Readlink("/proc/self/"+kind) {
			return true
		}
	}
	return false
}
