package job

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// AdoptOrphans keeps daemons among this process's descendants, which are all that Yama lets it read.
func AdoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Seal keeps the user's other processes from tracing this one or reading its memory.
func Seal() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

func reapOrphan(status *syscall.WaitStatus) (int, error) {
	return syscall.Wait4(-1, status, syscall.WNOHANG|unix.WNOTHREAD, nil)
}
