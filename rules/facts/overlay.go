package facts

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// A node is what the script did to one path so far. The zero node did nothing.
type node struct {
	children map[string]*node
	change   change
	origin   string // moved, copied: the path on disk; linked: the link's target
	written  bool   // the content on disk is no longer its content
	standing Tags   // if set, replaces what the disk says
	secret   Tags
}

type change uint8

const (
	untouched change = iota
	removed
	newFile
	newFolder
	moved
	copied
	linked
)

// A resolvedFile is a path after the script's effects so far.
type resolvedFile struct {
	path   string
	disk   string // where its content is now; empty if the script made it
	node   *node
	stamp  files.Stamp
	exists bool
	fresh  bool // the script made it, or copied it
}

func (v *View) fileAt(path string) resolvedFile {
	s := resolvedFile{path: path, disk: path, node: v.overlay}
	for at := 0; s.node != nil && at+1 < len(path); {
		end := nameEnd(path, at)
		s.node = s.node.children[path[at+1:end]]
		if s.node != nil {
			switch s.node.change {
			case untouched:
			case moved, copied:
				s.disk, s.fresh = s.node.origin+path[end:], s.node.change == copied
			default:
				s.disk, s.fresh = "", true
			}
		}
		at = end
	}
	switch {
	case s.disk != "":
		s.stamp, s.exists = files.Lstat(s.disk)
	case s.node == nil:
	case s.node.change == newFile:
		s.stamp.Mode, s.exists = unix.S_IFREG|0o644, true
	case s.node.change == linked:
		s.stamp.Mode, s.exists = unix.S_IFLNK|0o777, true
	}
	if !s.exists && s.node != nil && (s.node.change == newFolder || s.node.holdsAny()) {
		s.disk, s.stamp.Mode, s.exists, s.fresh = "", unix.S_IFDIR|0o755, true, true
	}
	return s
}

// holdsAny reports whether the script put something below n, which makes n a folder.
func (n *node) holdsAny() bool {
	for _, child := range n.children {
		if child.change > removed || child.holdsAny() {
			return true
		}
	}
	return false
}

// touch returns the node of a path, to change. An observed effect is alone in its view and needs none.
func (v *View) touch(path string) *node {
	if v.observed() {
		return &node{}
	}
	if v.overlay == nil {
		v.overlay = &node{}
	}
	n := v.overlay
	for name := range strings.SplitSeq(path[1:], "/") {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		if n.children[name] == nil {
			n.children[name] = &node{}
		}
		n = n.children[name]
	}
	return n
}

// transplant makes to hold what from holds.
func (v *View) transplant(from resolvedFile, to string, how change) {
	var n node
	if from.node != nil {
		n = *from.node.clone()
	}
	switch {
	case from.disk != "" && from.fresh:
		n.change, n.origin = copied, from.disk
	case from.disk != "":
		n.change, n.origin = how, from.disk
	case from.stamp.IsDir():
		n.change = newFolder
	}
	*v.touch(to) = n
}

func (n *node) clone() *node {
	twin := *n
	twin.children = maps.Clone(n.children)
	for name, child := range twin.children {
		twin.children[name] = child.clone()
	}
	return &twin
}

// Remove notes that a resolved path is gone.
func (v *View) Remove(path string) {
	if path != "/" { // which has no name to take away
		*v.touch(path) = node{change: removed}
	}
}

// SetStanding notes that git saved a file (Tracked) or put unsaved work in it (Unique).
func (v *View) SetStanding(path string, standing Tags) {
	n := v.touch(path)
	n.standing = standing
	if n.change == removed {
		n.change = untouched
	}
}

// Resolve follows the links in an absolute path as the kernel would, after the
// effects so far. A last link is followed if asked, or if a slash comes after it.
func (v *View) Resolve(path string, followLast bool) string {
	done, todo := "", path
	if root := v.workspaceOf(path); v.overlay == nil || root != "" && v.fileAt(root).disk == root {
		done, todo = root, path[len(root):]
	}
	for links := 0; todo != ""; {
		name, rest, more := strings.Cut(todo, "/")
		todo = rest
		switch name {
		case "", ".":
			continue
		case "..":
			done = done[:max(strings.LastIndexByte(done, '/'), 0)]
			continue
		}
		next := done + "/" + name
		// These links lead to wicket's own descriptors, not to the caller's.
		own := next == "/proc/self" || done == "/dev" && (name == "fd" || strings.HasPrefix(name, "std"))
		if (more || followLast) && links < 40 && !own && !strings.HasPrefix(done, "/proc/self") && done != "/dev/fd" {
			if target := v.linkAt(next); target != "" {
				links++
				if more {
					target += "/" + rest
				}
				todo = target
				if target[0] == '/' {
					done = ""
				}
				continue
			}
		}
		done = next
	}
	if done == "" {
		return "/"
	}
	return v.asOnDisk(done)
}

func (v *View) linkAt(path string) string {
	s := v.fileAt(path)
	switch {
	case !s.stamp.IsLink():
		return ""
	case s.disk == "":
		return s.node.origin
	}
	return files.Readlink(s.disk)
}

// Stat is os.Stat after the effects so far.
func (v *View) Stat(path string) (fs.FileInfo, error) { return v.info(path, true) }

// Lstat is os.Lstat after the effects so far.
func (v *View) Lstat(path string) (fs.FileInfo, error) { return v.info(path, false) }

func (v *View) info(path string, follow bool) (fs.FileInfo, error) {
	s := v.fileAt(v.Resolve(path, follow))
	if !s.exists {
		return nil, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	}
	return resolvedInfo{s}, nil
}

// ReadDir is os.ReadDir after the effects so far.
func (v *View) ReadDir(path string) ([]fs.DirEntry, error) {
	if v.overlay == nil {
		return files.ReadDir(path)
	}
	dir := v.fileAt(v.Resolve(path, true))
	if !dir.stamp.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	var entries []fs.DirEntry
	if dir.disk != "" {
		entries, _ = files.ReadDir(dir.disk)
	}
	if dir.node == nil {
		return entries, nil
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return dir.node.children[entry.Name()] != nil })
	for name := range dir.node.children {
		if s := v.fileAt(files.Join(dir.path, name)); s.exists {
			entries = append(entries, fs.FileInfoToDirEntry(resolvedInfo{s}))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

const largestRead = 1 << 20

// ReadFile returns a regular file of at most 1 MiB. It fails for one that the script wrote.
func (v *View) ReadFile(path string) ([]byte, error) {
	switch s := v.fileAt(v.Resolve(path, true)); {
	case !s.exists:
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	case s.disk == "" || s.node != nil && s.node.written:
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("the script writes it")}
	case !s.stamp.IsRegular() || s.stamp.Size > largestRead:
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file of at most 1 MiB")}
	default:
		return files.ReadStart(s.disk, s.stamp.Size)
	}
}

// IsRewritten reports whether the script has changed a file, so that what is on disk says nothing of it.
func (v *View) IsRewritten(path string) bool {
	s := v.fileAt(path)
	return s.node != nil && (s.node.written || s.disk != path)
}

type resolvedInfo struct{ resolvedFile }

func (s resolvedInfo) Name() string       { return files.Base(s.path) }
func (s resolvedInfo) Size() int64        { return s.stamp.Size }
func (s resolvedInfo) ModTime() time.Time { return time.Unix(0, s.stamp.Mtime) }
func (s resolvedInfo) IsDir() bool        { return s.stamp.IsDir() }
func (s resolvedInfo) Sys() any           { return nil }

func (s resolvedInfo) Mode() fs.FileMode {
	switch mode := s.stamp.Permissions(); {
	case s.stamp.IsDir():
		return mode | fs.ModeDir
	case s.stamp.IsLink():
		return mode | fs.ModeSymlink
	case s.stamp.IsRegular():
		return mode
	default:
		return mode | fs.ModeIrregular
	}
}
