package undo

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// A placer writes entries back to their paths.
type placer struct {
	kept    map[string]*entry // the folders of the plan
	ready   map[string]bool
	finish  []*entry // folders to give their mode and time at the end, outermost first
	shared  map[identity]bool
	sibling map[identity]string // a name that the file has again
}

// An identity is the same for two names of one file.
type identity struct {
	device, inode  uint64
	size, modified int64
}

func (e *entry) identity() identity { return identity{e.Device, e.Inode, e.Size, e.Modified} }

func (p *plan) restoreFiles() error {
	pl := placer{kept: map[string]*entry{}, ready: map[string]bool{"/": true}, shared: map[identity]bool{}, sibling: map[identity]string{}}
	for _, e := range p.chosen {
		if e.isFolder() {
			pl.kept[e.path()] = e
		}
		if e.Shared {
			pl.shared[e.identity()] = true
		}
	}
	var failure error
	for _, step := range p.steps {
		if !step.entry.inGit() && failure == nil {
			failure = pl.place(step.entry)
		}
	}
	for _, folder := range slices.Backward(pl.finish) {
		failure = errors.Join(failure, folder.stampOnto(folder.path()))
	}
	return failure
}

// prepare makes dir a folder that can be written, until the end.
func (pl *placer) prepare(dir string) error {
	if pl.ready[dir] {
		return nil
	}
	pl.ready[dir] = true
	info, err := os.Stat(dir)
	if err == nil {
		if unix.Access(dir, unix.W_OK|unix.X_OK) != nil {
			present := describe(Folder, dir, info)
			pl.finish = append(pl.finish, &present)
			return os.Chmod(dir, present.Mode|0o700)
		}
		return nil
	}
	if err := pl.prepare(filepath.Dir(dir)); err != nil {
		return err
	}
	if folder := pl.kept[dir]; folder != nil {
		pl.finish = append(pl.finish, folder)
		return os.Mkdir(dir, 0o700)
	}
	return os.Mkdir(dir, 0o777)
}

func (pl *placer) place(e *entry) error {
	path := e.path()
	now, err := lstat(path)
	if e.Kind == Folder && now != nil && now.IsDir() {
		pl.ready[path], pl.finish = true, append(pl.finish, e)
		return os.Chmod(path, e.Mode|0o700)
	}
	if err = errors.Join(err, pl.prepare(filepath.Dir(path))); err != nil {
		return err
	}
	if now != nil && (now.IsDir() || e.Kind == Folder || e.Kind == Absent) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	switch {
	case e.Kind == Absent:
		return nil
	case e.Kind == Folder:
		return pl.prepare(path)
	case e.Shared && now != nil && now.Mode().IsRegular() && stampOf(now).inode == e.Inode && describe(File, path, now).Shared:
		return e.rewrite()
	}
	// Under a fixed name, what a killed run left is cleared by the next.
	draft := filepath.Join(filepath.Dir(path), ".wicket-undo-draft")
	_ = os.Remove(draft)
	// Renaming does nothing if both names are already one file.
	defer os.Remove(draft)
	if err := pl.draft(e, draft); err != nil {
		return err
	}
	if pl.shared[e.identity()] {
		pl.sibling[e.identity()] = path
	}
	return os.Rename(draft, path)
}

func (pl *placer) draft(e *entry, draft string) (err error) {
	switch e.Kind {
	case Symlink:
		err = os.Symlink(string(e.Target), draft)
	case Pipe:
		err = syscall.Mkfifo(draft, 0o600)
	default:
		if other := pl.otherName(e); other != "" && sameContent(other, e.blob()) && os.Link(other, draft) == nil {
			return nil
		}
		_, err = copyFile(e.blob(), draft, math.MaxInt64)
	}
	if err != nil {
		return err
	}
	return e.stampOnto(draft)
}

// nearby is how many names are tried in the search for a file's other name.
const nearby = 2000

// otherName finds a name that a hard-linked file still has, or has again. No
// index leads from a file to its names, so the search goes outwards from its folder.
func (pl *placer) otherName(e *entry) string {
	found := pl.sibling[e.identity()]
	if found != "" || !e.Shared {
		return found
	}
	tries, searched := 0, ""
	for _, dir := range ancestors(e.path()) {
		_ = filepath.WalkDir(dir, func(path string, name fs.DirEntry, err error) error {
			tries++
			if tries > nearby || found != "" {
				return fs.SkipAll
			}
			if err != nil || name.IsDir() && (path == searched || name.Name() == ".git" || path == filepath.Dir(e.batch.dir)) {
				return fs.SkipDir
			}
			if info, err := name.Info(); err == nil && info.Mode() == e.Mode {
				if other := describe(File, path, info); other.identity() == e.identity() {
					found = path
				}
			}
			return nil
		})
		searched = dir
	}
	return found
}

// rewrite restores a file in place, so that its other names change back too.
func (e *entry) rewrite() error {
	if err := os.Chmod(e.path(), e.Mode|0o200); err != nil {
		return err
	}
	file, err := os.OpenFile(e.path(), os.O_WRONLY|os.O_TRUNC|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	if _, err := fill(file, e.blob(), math.MaxInt64); err != nil {
		return err
	}
	return e.stampOnto(e.path())
}

// stampOnto gives path the entry's owner, as far as this user may, and its mode and time.
func (e *entry) stampOnto(path string) error {
	mode := e.Mode
	if os.Lchown(path, int(e.UID), int(e.GID)) != nil && e.Kind == File {
		mode &^= fs.ModeSetuid | fs.ModeSetgid
	}
	if e.Kind != Symlink {
		if err := os.Chmod(path, mode); err != nil {
			return err
		}
	}
	modified := unix.NsecToTimespec(e.Modified)
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW)
}
