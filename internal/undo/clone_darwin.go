package undo

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a copy that shares its blocks, as APFS can, and returns its size.
func clone(from, to string) (int64, bool) {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) != nil {
		return 0, false
	}
	info, err := os.Lstat(to)
	if err != nil || !info.Mode().IsRegular() || os.Chmod(to, 0o600) != nil {
		_ = os.Remove(to)
		return 0, false
	}
	return info.Size(), true
}
