package kernel

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"wicket/internal/files"

	"golang.org/x/sys/unix"
)

// foreign reports whether the caller has another root or other mounts than wicket, as in a sandbox.
func (c *trap) foreign() bool {
	if !c.remounted {
		return false
	}
	if _, err := c.caller(); err != nil {
		return false
	}
	var theirs, ours unix.Statx_t
	const wanted = unix.STATX_INO | unix.STATX_MNT_ID
	return unix.Statx(c.thread.dir, "root", 0, wanted, &theirs) == nil && unix.Statx(unix.AT_FDCWD, "/", 0, wanted, &ours) == nil &&
		(theirs.Mnt_id != ours.Mnt_id || theirs.Ino != ours.Ino)
}

// A mount is a line of mountinfo: a folder of a device, and where it shows.
type mount struct{ id, device, root, point string }

// translate returns wicket's path for a file that a caller has mounted somewhere else.
func translate(callerDir, fd int, path string) (string, error) {
	var opened unix.Statx_t
	if err := unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &opened); err != nil {
		return "", err
	}
	for _, theirs := range mounts(callerDir, "mountinfo") {
		onDevice := filepath.Join(theirs.root, strings.TrimPrefix(path, theirs.point))
		if !files.Within(path, theirs.point) || theirs.id != strconv.FormatUint(opened.Mnt_id, 10) {
			continue
		}
		for _, ours := range mounts(unix.AT_FDCWD, "/proc/self/mountinfo") {
			found := filepath.Join(ours.point, strings.TrimPrefix(onDevice, ours.root))
			if files.Within(onDevice, ours.root) && ours.device == theirs.device && isFile(found, &opened) {
				return found, nil
			}
		}
	}
	return "", errNoFile
}

func isFile(path string, file *unix.Statx_t) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Ino == file.Ino
}

func mounts(dir int, name string) []mount {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	text, _ := io.ReadAll(file)
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	var found []mount
	for line := range strings.Lines(string(text)) {
		if f := strings.Fields(line); len(f) > 4 {
			found = append(found, mount{id: f[0], device: f[2], root: unescape(f[3]), point: unescape(f[4])})
		}
	}
	return found
}
