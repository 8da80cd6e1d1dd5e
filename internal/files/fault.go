package files

import (
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Missing reports whether an error means that there is no such file.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// A Fault is a look at the disk that failed and so said nothing of the file, as when descriptors run out.
type Fault struct{ error }

var lastFault atomic.Pointer[Fault]

// Faults returns this process's latest fault, or nil. If it differs after some work, that work may have taken a file for absent.
func Faults() *Fault { return lastFault.Load() }

// Checked returns err, and makes it the latest fault unless it is an answer about the file.
func Checked(err error) error {
	if err == nil || Missing(err) {
		return err
	}
	errno, fromKernel := errors.AsType[unix.Errno](err)
	// With these the name is impossible, or what has it is closed to this user or holds no text.
	answers := []unix.Errno{unix.ENAMETOOLONG, unix.EINVAL, unix.EACCES, unix.EPERM, unix.EISDIR, unix.ENXIO, unix.ESRCH}
	if fromKernel && !slices.Contains(answers, errno) {
		lastFault.Store(&Fault{err})
	}
	return err
}
