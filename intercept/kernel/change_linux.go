package kernel

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
)

// change answers the calls that alter a file without opening it.
func (c *trap) change() error {
	flags, value := c.arg(c.shape.flags), c.arg(c.shape.value)
	follow := !c.shape.noFollow && flags&unix.AT_SYMLINK_NOFOLLOW == 0
	switch c.shape.kind {
	case createKind:
		return c.changeOne(action.Effect{Op: action.Create}, false)
	case mkdirKind:
		return c.changeOne(action.Effect{Op: action.Create, Recursive: true}, false)
	case deleteKind:
		return c.remove(c.shape.onlyFolders || flags&unix.AT_REMOVEDIR != 0)
	case truncateKind:
		if value == 0 {
			return c.changeOne(action.Effect{Op: action.Overwrite}, true)
		} else if c.shape.from.path == 0 {
			return c.proceed() // an edit, as was judged when the file was opened
		}
		return c.changeOne(action.Effect{Op: action.Edit}, true)
	case chmodKind:
		return c.changeOne(action.Effect{Op: action.Chmod, Mode: new(fileMode(value))}, follow)
	case chownKind:
		return c.chown(follow)
	case touchKind:
		return c.touch(follow)
	case symlinkKind:
		return c.symlink()
	case linkKind:
		return c.changeTwo(action.Link, flags&unix.AT_SYMLINK_FOLLOW != 0, 0)
	}
	return c.changeTwo(action.Rename, false, flags)
}

func fileMode(bits uint64) fs.FileMode {
	mode := fs.FileMode(bits) & fs.ModePerm
	for bit, flag := range map[uint64]fs.FileMode{unix.S_ISUID: fs.ModeSetuid, unix.S_ISGID: fs.ModeSetgid, unix.S_ISVTX: fs.ModeSticky} {
		if bits&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

func (c *trap) changeOne(effect action.Effect, follow bool) (err error) {
	effect.Target, err = c.pathOf(c.shape.from, follow && c.shape.from.path != 0)
	if err != nil {
		return err
	}
	return c.judge(effect)
}

// remove passes an rmdir of what is no folder, which fails by itself, as `rmdir *` expects.
func (c *trap) remove(onlyFolders bool) error {
	path, err := c.pathOf(c.shape.from, false)
	if err != nil {
		return err
	}
	if onlyFolders {
		if stamp, exists := files.Lstat(path); exists && !stamp.IsDir() {
			return c.proceed()
		}
	}
	return c.judge(action.Effect{Op: action.Delete, Target: path})
}

// chown passes a call that changes nothing, as tar and cp -p make for every file.
func (c *trap) chown(follow bool) error {
	path, err := c.pathOf(c.shape.from, follow && c.shape.from.path != 0)
	if err != nil {
		return err
	}
	const unchanged = ^uint32(0)
	user, group := uint32(c.arg(c.shape.value)), uint32(c.arg(c.shape.value+1))
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) == nil && (user == unchanged || user == stat.Uid) && (group == unchanged || group == stat.Gid) {
		return c.proceed()
	}
	return c.judge(action.Effect{Op: action.Chown, Target: path})
}

func (c *trap) symlink() error {
	target, err := c.nameAt(c.shape.from)
	if err != nil {
		return err
	}
	link, err := c.pathOf(c.shape.to, false)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(target, "/") {
		target = filepath.Join(filepath.Dir(link), target)
	}
	return c.judge(action.Effect{Op: action.Link, Target: filepath.Clean(target), To: link, Mode: new(fs.ModeSymlink)})
}

func (c *trap) changeTwo(op action.Op, follow bool, renameFlags uint64) error {
	to, err := c.pathOf(c.shape.to, false)
	if err != nil {
		return err
	}
	from, err := c.pathOf(c.shape.from, follow)
	if errors.Is(err, errNoFile) && op == action.Link { // of a file with no name yet, from O_TMPFILE
		return c.judge(action.Effect{Op: action.Create, Target: to})
	} else if err != nil {
		return err
	}
	effect := action.Effect{Op: op, Target: from, To: to}
	switch {
	case renameFlags&unix.RENAME_EXCHANGE != 0:
		return c.judge(effect, action.Effect{Op: op, Target: to, To: from})
	case renameFlags&unix.RENAME_NOREPLACE != 0 && unix.Faccessat(unix.AT_FDCWD, to, unix.F_OK, unix.AT_SYMLINK_NOFOLLOW) == nil:
		c.listener.fail(c.id, unix.EEXIST)
		return nil
	}
	return c.judge(effect)
}

// touch answers a change of a file's times or of attributes that give nobody any right.
func (c *trap) touch(follow bool) error {
	if !c.config.ReadOnly() {
		return c.proceed()
	}
	path, err := c.pathOf(c.shape.from, follow && c.shape.from.path != 0)
	if err != nil {
		return err
	} else if strings.Contains(path, "/.git/objects/") {
		return c.proceed() // git dates an object that it borrows, as an agent's snapshots do, so that gc spares it
	}
	return c.judge(action.Effect{Op: action.Append, Target: path})
}
