package job

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// AdoptOrphans keeps daemons among this process's descendants, which are all that Yama lets it read.
func AdoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Seal keeps the user's other processes from tracing this one or reading its memory.
func Seal() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// reap collects one change of the agent or an orphan, if there is one, and says whether orphans remain.
// It leaves alone the programs that wicket runs itself, which are children of other threads.
func reap(agent int) (pid int, status syscall.WaitStatus, orphans bool) {
	if agent != 0 {
		pid, _ = peek(unix.P_PID, agent, unix.WSTOPPED)
	}
	if pid == 0 {
		pid, orphans = peek(unix.P_ALL, 0, unix.WNOTHREAD)
	}
	if pid != 0 {
		if reaped, _ := syscall.Wait4(pid, &status, syscall.WNOHANG|syscall.WUNTRACED, nil); reaped != pid {
			return reap(agent)
		}
	}
	return pid, status, orphans
}

// peek finds a child that has changed. A ptrace stop shows here too, but belongs to the thread that traces it.
func peek(idType, id, options int) (pid int, children bool) {
	const trapped, pidOffset = 4, 16 // CLD_TRAPPED, and si_pid in siginfo_t
	for {
		var info unix.Siginfo
		if err := unix.Waitid(idType, id, &info, options|unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil); err != nil {
			return 0, false
		} else if info.Code != trapped {
			return int(*(*int32)(unsafe.Add(unsafe.Pointer(&info), pidOffset))), true
		}
		time.Sleep(time.Millisecond)
	}
}
