package timeline

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// A placer writes versions back to their paths.
type placer struct {
	opened  map[string]fs.FileMode // folders that are writable until the end, and their modes then
	dated   []func()
	sibling map[identity]string // a name that a file with several has again
}

// prepare makes dir a folder that can be written.
func (pl *placer) prepare(dir string) error {
	name, done := files.Reach(dir)
	defer done()
	stamp, exists := files.Lstat(name)
	if !exists {
		return os.MkdirAll(name, 0o777)
	}
	if unix.Access(name, unix.W_OK|unix.X_OK) == nil {
		return nil
	}
	pl.opened[dir] = stamp.Permissions()
	return os.Chmod(name, stamp.Permissions()|0o700)
}

func (pl *placer) finish() {
	for _, date := range pl.dated {
		date()
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(pl.opened))) {
		name, done := files.Reach(dir)
		_ = os.Chmod(name, pl.opened[dir])
		done()
	}
}

// isAsPlanned guards against a change that came while the plan was being read.
func isAsPlanned(path string, t *track) error {
	now, err := look(path)
	if err == nil && t.now.Kind == File && now.Kind == File && now.identity() != t.now.identity() {
		return errors.New(changedSince)
	}
	return err
}

func (pl *placer) remove(path string, t *track) error {
	if err := cmp.Or(isAsPlanned(path, t), pl.prepare(files.Parent(path))); err != nil {
		return err
	}
	path, done := files.Reach(path)
	defer done()
	return os.RemoveAll(path) // the plan has seen to it that a folder holds nothing that matters
}

func (pl *placer) place(path string, t *track) error {
	want, now := t.want, t.now
	if err := cmp.Or(isAsPlanned(path, t), pl.prepare(files.Parent(path))); err != nil {
		return err
	}
	name, done := files.Reach(path)
	defer done()
	switch {
	case want.Kind == Folder:
		pl.opened[path] = want.Mode
		if now.Kind != Folder {
			pl.dated = append(pl.dated, func() { _ = want.dateOnto(path) })
		}
		if err := os.MkdirAll(name, 0o700); err != nil {
			return err
		}
		_ = os.Lchown(name, int(want.UID), int(want.GID))
		return os.Chmod(name, want.Mode|0o700)
	case now.Kind == want.Kind && now.sameContent(want):
		return want.ownOnto(name)
	case now.Kind == File && want.Kind == File && now.Shared && now.Inode == want.Inode:
		return rewrite(name, want)
	}
	// Under a fixed name, what a killed run left is cleared by the next.
	draft := files.Join(files.Parent(name), ".wicket-undo-draft")
	_ = os.Remove(draft)
	defer os.Remove(draft) // renaming does nothing if both names are one file already
	if err := pl.draft(path, want, draft); err != nil {
		return err
	}
	// What replaces a file is dated now, so that builds see it as changed.
	if now.Kind == Absent && want.Modified != 0 {
		_ = want.dateOnto(draft)
	}
	if other, shared := pl.sibling[want.identity()]; shared && other == "" {
		pl.sibling[want.identity()] = path
	}
	return os.Rename(draft, name)
}

func (pl *placer) draft(path string, want *version, draft string) (err error) {
	switch want.Kind {
	case Symlink:
		err = os.Symlink(string(want.Target), draft)
	case Pipe:
		err = unix.Mkfifo(draft, 0o600)
	default:
		if other := pl.otherName(path, want); other != "" && verify(other, want) == nil && os.Link(other, draft) == nil {
			return nil
		}
		err = fill(draft, os.O_CREATE|os.O_EXCL, want)
	}
	return cmp.Or(err, want.ownOnto(draft))
}

func fill(path string, flags int, content *version) error {
	file, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOFOLLOW|flags, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(content.writeTo(file), file.Close())
}

// rewrite restores a file in place, so that its other names change back too.
func rewrite(path string, want *version) error {
	_ = os.Chmod(path, want.Mode|0o200)
	return cmp.Or(fill(path, os.O_TRUNC, want), want.ownOnto(path))
}

// nearby is how many names are tried in the search for a file's other name.
const nearby = 2000

// otherName finds a name that a hard-linked file still has, or has again. No
// index leads from a file to its names, so the search goes outwards from its folder.
func (pl *placer) otherName(path string, want *version) string {
	found := pl.sibling[want.identity()]
	tries, searched := 0, ""
	for dir := files.Parent(path); want.Shared && found == "" && tries < nearby && dir != "/"; dir = files.Parent(dir) {
		_ = filepath.WalkDir(dir, func(other string, name fs.DirEntry, err error) error {
			if tries++; tries > nearby || found != "" {
				return fs.SkipAll
			}
			if err != nil || name.IsDir() && (other == searched || name.Name() == ".git") {
				return fs.SkipDir
			}
			if v, _ := look(other); v.Kind == File && v.identity() == want.identity() {
				found = other
			}
			return nil
		})
		searched = dir
	}
	return found
}

// ownOnto gives a path the version's owner, as far as this user may, and its mode.
func (v *version) ownOnto(path string) error {
	mode := v.Mode
	if os.Lchown(path, int(v.UID), int(v.GID)) != nil {
		mode &^= fs.ModeSetuid | fs.ModeSetgid
	}
	if v.Kind == Symlink {
		return nil
	}
	return os.Chmod(path, mode)
}

func (v *version) dateOnto(path string) error {
	path, done := files.Reach(path)
	defer done()
	modified := unix.NsecToTimespec(v.Modified)
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW)
}
