package kernel

import (
	"errors"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

func ptrace(request, tid int, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func ptraceWith(request, tid int, data unsafe.Pointer) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, uintptr(data), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// A stop is why a traced thread has stopped. With no event, the signal is about to be delivered.
type stop struct {
	signal unix.Signal
	event  int
}

// nextStop waits for a traced thread, and reports false if it has died.
func nextStop(tid int) (_ stop, stopped bool) {
	const statusOffset = 24 // of si_status in siginfo_t
	var info unix.Siginfo
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(unix.P_PID, tid, &info, unix.WSTOPPED|unix.WALL, nil)
	}
	if err == nil {
		status := *(*int32)(unsafe.Add(unsafe.Pointer(&info), statusOffset))
		return stop{unix.Signal(status & 0xff), int(status >> 8)}, true
	}
	// Its parent hears of its end only after its tracer. Where that is this process, the status is for whoever waits for the agent.
	ids, err := procFields(unix.AT_FDCWD, "/proc/"+strconv.Itoa(tid)+"/status", "Tgid", "PPid")
	if err == nil && (ids[0] != tid || ids[1] != os.Getpid()) {
		_, _ = unix.Wait4(tid, nil, unix.WALL|unix.WNOHANG, nil)
	}
	return stop{}, false
}

// detach lets a thread go. The parent of one that was killed meanwhile learns of that only once its tracer has.
func detach(tid int) {
	for unix.PtraceDetach(tid) != nil {
		if _, stopped := nextStop(tid); !stopped {
			return
		}
	}
}
