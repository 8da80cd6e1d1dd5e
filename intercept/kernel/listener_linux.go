package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif.
type notification struct {
	id     uint64
	tid    uint32
	_      uint32
	number uint32
	arch   uint32
	after  uint64 // the address after the system call instruction
	args   [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// addition is struct seccomp_notif_addfd.
type addition struct {
	id                         uint64
	flags, fd, newFD, newFlags uint32
}

// A listener is the descriptor on which trapped calls arrive.
type listener int

func (l listener) receive(n *notification) unix.Errno {
	*n = notification{}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(n)))
	return errno
}

// respond never blocks, and fails only if the caller is gone.
func (l listener) respond(r response) {
	for {
		_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
		if errno != unix.EINTR {
			return
		}
	}
}

func (l listener) proceed(id uint64) {
	l.respond(response{id: id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

func (l listener) fail(id uint64, errno unix.Errno) {
	l.respond(response{id: id, errno: -int32(errno)})
}

// held reports whether the caller still waits, and so whether what was read by its id was its own.
func (l listener) held(id uint64) bool {
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_ID_VALID, uintptr(unsafe.Pointer(&id)))
	return errno != unix.ENOENT
}

// add copies a descriptor into the caller and returns its number there.
func (l listener) add(a addition) (int, error) {
	for {
		fd, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&a)))
		switch errno {
		case 0:
			return int(fd), nil
		case unix.EINTR:
		default:
			return -1, errno
		}
	}
}

// give answers an open with a descriptor of the supervisor's choosing.
func (l listener) give(id uint64, fd int, flags uint32) {
	if theirs, err := l.add(addition{id: id, fd: uint32(fd), newFlags: flags}); err != nil {
		l.fail(id, unix.EMFILE)
	} else {
		l.respond(response{id: id, value: int64(theirs)})
	}
}

func (l listener) hungUp() bool {
	state := []unix.PollFd{{Fd: int32(l)}}
	_, _ = unix.Poll(state, 0)
	return state[0].Revents&unix.POLLHUP != 0
}
