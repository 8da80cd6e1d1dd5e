package kernel

import (
	"errors"

	"golang.org/x/sys/unix"
)

func ptrace(request, tid int, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// nextStop waits for a traced thread, and reports false if it has died.
func nextStop(tid int) (status unix.WaitStatus, stopped bool) {
	for {
		if _, err := unix.Wait4(tid, &status, unix.WALL, nil); !errors.Is(err, unix.EINTR) {
			return status, err == nil && status.Stopped()
		}
	}
}

// detach lets a thread go. The parent of one that was killed meanwhile learns of that only once its tracer has.
func detach(tid int) {
	for unix.PtraceDetach(tid) != nil {
		if _, stopped := nextStop(tid); !stopped {
			return
		}
	}
}
