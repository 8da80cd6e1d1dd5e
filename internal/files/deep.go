package files

import (
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Reach returns a name for path that the kernel takes, until done is called. Programs get below its
// limit on a path's length one folder at a time, and so does this. The name has room for a sibling's.
func Reach(path string) (name string, done func()) {
	const roomy = unix.PathMax - 300
	if len(path) < roomy || runtime.GOOS != "linux" {
		return path, func() {}
	}
	dir, rest := unix.AT_FDCWD, path
	for len(rest) >= roomy {
		cut := strings.LastIndexByte(rest[:roomy], '/')
		next, err := unix.Openat(dir, rest[:max(cut, 0)], unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if Checked(err) != nil {
			break
		}
		_ = unix.Close(dir)
		dir, rest = next, rest[cut+1:]
	}
	if dir == unix.AT_FDCWD {
		return path, func() {}
	}
	return "/proc/self/fd/" + strconv.Itoa(dir) + "/" + rest, func() { _ = unix.Close(dir) }
}
