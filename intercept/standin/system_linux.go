package standin

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// raise goes round Go's own handler, which would ignore some signals and print a trace for others.
func raise(signal syscall.Signal) {
	var defaultAction [4]uint64
	const maskSize = 8
	runtime.LockOSThread()
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&defaultAction)), 0, maskSize, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), signal)
}
