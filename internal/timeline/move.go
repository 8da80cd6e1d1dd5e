package timeline

import (
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
)

// moveAway records the old name of a rename. A folder or a large file is not copied, since moving it back is enough.
func (b *recording) moveAway(from, to *action.Change) {
	now, _ := look(from.Path)
	open := b.open[from.Path]
	isDraft := open != nil && open.owner == b.step && open.Before.Kind == Absent && now.Kind == File
	switch {
	case now.Kind != Folder && now.Size <= smallFile || isDraft || now.Kind == File && to.Worth == action.Unrecorded:
		b.file(from)
	case b.timing == Ahead:
	case to.Worth == action.Unrecorded || b.timing == Named && !b.watch.covers(from.Path, to.Path), b.mayFailToReplace(from.Path, to.Path):
		b.tree(from)
	case b.timing != Named: // or else the comparison finds it by its inode
		b.move(from, to)
	}
}

// mayFailToReplace is true where only copies are a right record, since a move says that what had the new name is gone.
func (b *recording) mayFailToReplace(from, to string) bool {
	if b.isAbsent(to) || b.mustFail(from, to) {
		return false
	}
	var folders [2]unix.Stat_t
	for i, folder := range []string{files.Parent(from), files.Parent(to)} {
		if unix.Stat(folder, &folders[i]) != nil || unix.Access(folder, unix.W_OK) != nil {
			return true
		}
	}
	return folders[0].Dev != folders[1].Dev
}

func (b *recording) mustFail(from, to string) bool {
	source, _ := files.Lstat(from)
	target, taken := files.Lstat(to)
	return taken && target.IsDir() != source.IsDir() || len(entriesOf(to)) > 0 || files.Within(to, from) || b.isAbsent(files.Parent(to)) && !b.step.undoing
}

func (b *recording) move(from, to *action.Change) {
	if b.mustFail(from.Path, to.Path) {
		b.moved = to.Path
		return
	}
	if !b.slow() || b.step.start() != nil {
		return
	}
	s := b.step
	if replaced := b.touch(&action.Change{Path: to.Path, Worth: to.Worth}); replaced != nil {
		b.finish(replaced, absent)
	}
	var carried []*record
	for path, e := range b.open {
		switch {
		case files.Within(path, from.Path):
			b.settle(e)
			carried = append(carried, e)
		case files.Within(path, to.Path): // it has gone, and what arrives is another file
			b.settle(e)
		case files.Within(e.oldName, from.Path):
			b.checkCarried(e)
		}
	}
	s.add(entry{Path: raw(from.Path), MovedTo: raw(to.Path), Worth: max(from.Worth, to.Worth)})
	clear(s.latest)
	b.owners.move(from.Path, to.Path)
	b.moved = to.Path
	// A process may still be writing these, under their new names.
	for _, e := range carried {
		path, before := to.Path+e.path()[len(from.Path):], *e.After
		failure := b.keep(e.path(), &before, e.Worth)
		again := s.add(entry{Path: raw(path), Worth: e.Worth, Before: &before})
		again.named, again.failure, again.oldName = e.named, failure, e.path()
		b.open[path], s.latest[path], b.carried[e.path()] = again, again, again
	}
}

// checkCarried finds out whether a move took a file along, before a change under either name takes away the proof.
func (b *recording) checkCarried(e *record) {
	switch {
	case e == nil || e.oldName == "":
	case e.stayed():
		b.settle(e)
	default:
		delete(b.carried, e.oldName)
		e.oldName = ""
	}
}

// stayed is true of a file that a move was to carry along, and that still has its old name: the call failed.
func (e *record) stayed() bool {
	if e.oldName == "" {
		return false
	}
	old, _ := files.Lstat(e.oldName)
	return old.Inode == e.Before.Inode
}

// arrive records the new name of a rename or a hard link.
func (b *recording) arrive(c *action.Change) {
	if b.moved == c.Path {
		return
	} else if b.timing == Ahead {
		b.file(c)
		return
	}
	source, _ := look(c.From)
	if source.Kind == Absent && b.timing != Named { // the call will fail
		b.file(c)
		return
	}
	if b.timing == Named && b.watch.covers(c.From, c.Path) && (source.Kind == Folder || source.Size > smallFile) {
		if replaced, _ := look(c.Path); replaced.Kind == Absent {
			return
		}
	}
	b.owners.check(c.From, source)
	if !b.owners.markOf(c.From).whole {
		b.owners.setAside(c.Path)
	}
	if e := b.file(c); e != nil {
		b.owners.inherit(c.Path, c.From, e.Before.Kind == Absent && b.isAbsent(c.Path))
		b.step.noteOrigin(c.Path, b.owners.markOf(c.Path), true)
	}
	if source.Kind != Folder || !b.slow() {
		return
	}
	_ = filepath.WalkDir(c.From, func(path string, found fs.DirEntry, err error) error {
		inner := action.Change{Path: c.Path + path[len(c.From):], From: path}
		inner.Worth = b.WorthOf(inner.Path, err == nil && found.IsDir())
		if inner.Worth == action.Unrecorded && err == nil && found.IsDir() {
			return fs.SkipDir
		}
		if inner.Worth != action.Unrecorded && path != c.From && b.touch(&inner) != nil {
			there, _ := look(path)
			b.owners.check(path, there)
			b.owners.inherit(inner.Path, path, true)
		}
		return nil
	})
}

func (b *recording) isAbsent(path string) bool {
	_, exists := files.Lstat(path)
	return !exists
}

// swapped returns where a path is once two names have changed places.
func swapped(path, one, other string) string {
	switch {
	case files.Within(path, one):
		return other + path[len(one):]
	case files.Within(path, other):
		return one + path[len(other):]
	}
	return path
}
