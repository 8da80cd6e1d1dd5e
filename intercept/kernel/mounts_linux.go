package kernel

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"wicket/internal/files"

	"golang.org/x/sys/unix"
)

// findMounts notes whether the caller has another root or other mounts than wicket, as in a sandbox.
func (c *trap) findMounts() error {
	c.foreign = false
	if !c.remounted {
		return nil
	}
	if _, err := c.caller(); err != nil {
		return err
	}
	var theirs, ours unix.Statx_t
	const wanted = unix.STATX_INO | unix.STATX_MNT_ID
	err := errors.Join(unix.Statx(c.thread.dir, "root", 0, wanted, &theirs), unix.Statx(unix.AT_FDCWD, "/", 0, wanted, &ours))
	c.foreign = theirs.Mnt_id != ours.Mnt_id || theirs.Ino != ours.Ino
	return err
}

// A mount is a line of mountinfo: a folder of a device, and where it shows.
type mount struct{ id, device, root, point string }

// translate returns wicket's path for a file that a caller has mounted somewhere else.
func translate(callerDir, fd int, path string) (string, error) {
	var opened unix.Statx_t
	theirMounts, theirErr := mounts(callerDir, "mountinfo")
	ourMounts, ourErr := mounts(unix.AT_FDCWD, "/proc/self/mountinfo")
	if err := errors.Join(theirErr, ourErr, unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &opened)); err != nil {
		return "", err
	}
	for _, theirs := range theirMounts {
		if !files.Within(path, theirs.point) || theirs.id != strconv.FormatUint(opened.Mnt_id, 10) {
			continue
		}
		onDevice := filepath.Join(theirs.root, strings.TrimPrefix(path, theirs.point))
		for _, ours := range ourMounts {
			if !files.Within(onDevice, ours.root) || ours.device != theirs.device {
				continue
			}
			var stat unix.Stat_t
			found := filepath.Join(ours.point, strings.TrimPrefix(onDevice, ours.root))
			if err := unix.Lstat(found, &stat); !files.Missing(err) && (err != nil || stat.Ino == opened.Ino) {
				return found, err
			}
		}
	}
	return "", errNoFile
}

func mounts(dir int, name string) ([]mount, error) {
	text, err := readIn(dir, name)
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	var found []mount
	for line := range strings.Lines(text) {
		if f := strings.Fields(line); len(f) > 4 {
			found = append(found, mount{id: f[0], device: f[2], root: unescape(f[3]), point: unescape(f[4])})
		}
	}
	return found, err
}

// ownMounts reports whether the caller is in another mount namespace than wicket.
func (c *trap) ownMounts() bool {
	if !c.foreign {
		return false
	}
	theirs, err := c.link("ns/mnt")
	return err == nil && theirs != files.Readlink("/proc/self/ns/mnt")
}
