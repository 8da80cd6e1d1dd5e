package kernel

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// readFileLink reads a link in /proc that leads to an open file. The kernel spells no path of more than a page,
// so a deeper folder is named from its parent.
func (c *trap) readFileLink(dir int, link string) (string, error) {
	path, err := c.readLink(dir, link)
	if !errors.Is(err, unix.ENAMETOOLONG) {
		return path, err
	}
	var self unix.Stat_t
	if err := unix.Fstatat(dir, link, &self, 0); err != nil {
		return "", err
	}
	fd, err := unix.Openat(dir, link+"/..", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", lookedUp(err) // a file has no "..", and was judged when it was opened
	}
	parent := os.NewFile(uintptr(fd), link)
	defer parent.Close()
	names, err := parent.Readdirnames(-1)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		if stamp, _ := files.LstatAt(fd, name); stamp.Inode == self.Ino {
			path, err = c.readFileLink(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(fd))
			return path + "/" + name, err
		}
	}
	return "", errNoFile
}
