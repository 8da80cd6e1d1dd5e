package kernel

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"wicket/internal/files"

	"golang.org/x/sys/unix"
)

const maxLinks = 40 // the kernel's own limit

// pathOf returns the real path of the file at one of the call's places, as wicket sees it.
// The file need not exist, but its folder does.
func (c *trap) pathOf(p pathArguments, follow bool) (string, error) {
	name, err := c.nameAt(p)
	if err != nil {
		return "", err
	}
	return c.resolve(c.dirAt(p), name, follow)
}

func (c *trap) nameAt(p pathArguments) (string, error) {
	if p.path == 0 {
		return "", nil
	}
	return c.memory.pathAt(c.arg(p.path))
}

// dirAt names a place's folder within the caller's folder in /proc.
func (c *trap) dirAt(p pathArguments) string {
	if fd := int32(c.arg(p.dir)); p.dir != 0 && fd != unix.AT_FDCWD {
		return "fd/" + strconv.Itoa(int(fd))
	}
	return "cwd"
}

// link reads one of the caller's links in /proc.
func (c *trap) link(name string) (string, error) {
	// A read through a thread's folder also proves that it is the caller's.
	if c.thread == nil {
		if known := c.table.known(int(c.tid)); known != nil {
			if target, err := c.readLink(known.dir, name); err == nil {
				c.thread = known
				return target, nil
			}
		}
	}
	if _, err := c.caller(); err != nil {
		return "", err
	}
	target, err := c.readFileLink(c.thread.dir, name)
	if errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	return target, err
}

func (c *trap) readLink(dir int, name string) (string, error) {
	n, err := unix.Readlinkat(dir, name, c.memory.path[:])
	return string(c.memory.path[:max(n, 0)]), err
}

// absolute joins a name to the caller's folder, without tidying: a/../b depends on what a is.
func (c *trap) absolute(dir, name string) (string, error) {
	if strings.HasPrefix(name, "/") {
		return name, nil
	}
	base, err := c.base(dir)
	switch {
	case err != nil:
		return "", err
	case !strings.HasPrefix(base, "/") || strings.HasSuffix(base, " (deleted)") && files.Missing(unix.Access(base, unix.F_OK)):
		return "", errNoFile
	case name == "":
		return base, nil
	}
	return base + "/" + name, nil
}

// resolve takes the quick way where the path holds no link and the caller sees wicket's own mounts.
func (c *trap) resolve(dir, name string, follow bool) (string, error) {
	if err := c.findMounts(); err != nil {
		return "", err
	}
	if c.foreign {
		return c.resolveAsCaller(dir, name, follow)
	}
	path, err := c.absolute(dir, name)
	if err != nil {
		return "", err
	}
	linkless := path
	if slash := strings.LastIndexByte(name, '/'); !follow && slash != len(name)-1 {
		if slash < 0 {
			return filepath.Clean(path), nil // the kernel's name for a folder holds no link
		}
		linkless = path[:len(path)-len(name)+slash+1]
	}
	if linkless == c.streak.linkless {
		return filepath.Clean(path), nil
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, linkless, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd)
		c.streak.linkless = linkless
	} else if !errors.Is(err, unix.ENOENT) {
		return c.resolveAsCaller(dir, name, follow)
	}
	return filepath.Clean(path), nil
}

// resolveAsCaller has the kernel open the file's folder from where the caller stands.
func (c *trap) resolveAsCaller(dir, name string, follow bool) (string, error) {
	if _, err := c.caller(); err != nil {
		return "", err
	}
	for range maxLinks {
		dir, name = throughSelf(dir, name)
		if name == "" { // the descriptor's own file
			return c.nameOpened(unix.Openat(c.thread.dir, dir, unix.O_PATH|unix.O_CLOEXEC, 0))
		}
		if strings.HasSuffix(name, "/") || filepath.Base(name) == ".." {
			name, follow = strings.TrimRight(name, "/"), true
		}
		folder, base := filepath.Split(name)
		fd, err := c.openFolder(dir, folder)
		if err != nil {
			return "", lookedUp(err)
		}
		target, err := c.readLink(fd, base)
		if !follow || errors.Is(err, unix.EINVAL) || files.Missing(err) {
			folder, err := c.nameOpened(fd, nil)
			return filepath.Join(folder, base), err
		}
		_ = unix.Close(fd)
		if err != nil {
			return "", err
		}
		name = target
		if !strings.HasPrefix(target, "/") {
			name = folder + target
		}
	}
	return "", errNoFile
}

func (c *trap) openFolder(dir, folder string) (int, error) {
	const flags = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC
	if !strings.HasPrefix(folder, "/") {
		return unix.Openat(c.thread.dir, dir+"/"+folder, flags, 0)
	}
	if !c.foreign {
		return unix.Open(folder, flags, 0)
	}
	root, err := unix.Openat(c.thread.dir, "root", flags, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(root)
	return unix.Openat2(root, folder, &unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_IN_ROOT})
}

// throughSelf turns a path through /proc/self, which would mean wicket, into one from the caller's folder in /proc.
func throughSelf(dir, name string) (string, string) {
	for _, self := range [][2]string{{"/proc/self/", ""}, {"/proc/thread-self/", ""}, {"/dev/fd/", "fd/"}} {
		rest, ok := strings.CutPrefix(name, self[0])
		if !ok {
			continue
		}
		parts := strings.SplitN(self[1]+rest, "/", 3)
		switch {
		case parts[0] == "fd" && len(parts) > 1:
			return "fd/" + parts[1], strings.Join(parts[2:], "/")
		case parts[0] == "cwd" || parts[0] == "root" || parts[0] == "exe":
			return parts[0], strings.Join(parts[1:], "/")
		}
		return ".", rest
	}
	return dir, name
}

// nameOpened closes a descriptor and returns wicket's own path for its file.
func (c *trap) nameOpened(fd int, err error) (string, error) {
	if err != nil {
		return "", lookedUp(err)
	}
	defer unix.Close(fd)
	path, err := c.readFileLink(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(fd))
	if err != nil {
		return "", err
	}
	var theirs, ours unix.Stat_t
	if err := unix.Fstat(fd, &theirs); err != nil {
		return "", err
	}
	if !strings.HasPrefix(path, "/") || theirs.Nlink == 0 {
		return "", errNoFile
	}
	if !c.foreign || unix.Lstat(path, &ours) == nil && ours.Dev == theirs.Dev && ours.Ino == theirs.Ino {
		return path, nil
	}
	return translate(c.thread.dir, fd, path)
}
