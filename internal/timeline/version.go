package timeline

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// Kind says what a path holds.
type Kind string

// The kinds. Sockets and devices hold nothing, and count as absent.
const (
	Absent  Kind = "absent"
	File    Kind = "file"
	Folder  Kind = "folder"
	Symlink Kind = "symlink"
	Pipe    Kind = "pipe"

	Refs  Kind = "refs"  // a listing of a repository's branches, tags and stashes
	Index Kind = "index" // a listing of what a worktree has staged
)

// A version is what a path held at one moment. Without chunks, a file is known only by its identity.
type version struct {
	Kind     Kind        `json:"kind"`
	Mode     fs.FileMode `json:"mode,omitempty"`
	Size     int64       `json:"size,omitempty"`
	Modified int64       `json:"modified,omitempty"` // Unix nanoseconds
	Changed  int64       `json:"changed,omitempty"`
	Inode    uint64      `json:"inode,omitempty"`
	UID      uint32      `json:"uid,omitempty"`
	GID      uint32      `json:"gid,omitempty"`
	Shared   bool        `json:"shared,omitempty"` // the file had other names
	Target   raw         `json:"target,omitempty"`
	Head     string      `json:"head,omitempty"` // of an index: the commit that was checked out
	Chunks   []chunk     `json:"chunks,omitempty"`

	racy bool // it was seen so soon after a write that another may have left its times as they were

	// Where the content is: in one of these.
	step   *journal
	disk   string
	data   []byte
	blob   string // in git, as its hash
	blobIn repository
}

var absent = &version{Kind: Absent}

// look describes a path without reading its content.
func look(path string) (*version, error) {
	path, done := files.Reach(path)
	defer done()
	return lookAt(unix.AT_FDCWD, path, path)
}

func lookAt(folder int, name, path string) (*version, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if files.Missing(err) || errors.Is(err, unix.ENAMETOOLONG) || errors.Is(err, unix.EACCES) {
		return absent, nil // no guarded process can reach it either
	} else if err != nil {
		return absent, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	stamp := files.StampOf(&stat)
	v := &version{Mode: stamp.Permissions(), Modified: stamp.Mtime, Changed: stamp.Ctime, Inode: stamp.Inode, UID: stat.Uid, GID: stat.Gid}
	switch stamp.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		v.Kind, v.Size, v.Shared, v.racy = File, stamp.Size, stat.Nlink > 1, !stamp.Settled()
	case unix.S_IFDIR:
		v.Kind, v.racy = Folder, !stamp.Settled()
	case unix.S_IFIFO:
		v.Kind = Pipe
	case unix.S_IFLNK:
		target, err := os.Readlink(path)
		v.Kind, v.Target, v.Size = Symlink, raw(target), stamp.Size
		return v, err
	default:
		return absent, nil
	}
	return v, nil
}

// An identity stays the same while a file is only renamed, or has its mode changed.
type identity struct {
	inode          uint64
	size, modified int64
}

func (v *version) identity() identity { return identity{v.Inode, v.Size, v.Modified} }

func (v *version) isListing() bool { return v.Kind == Refs || v.Kind == Index }

// readable reports whether all of the version is at hand.
func (v *version) readable() bool {
	return v.Size == 0 || v.Kind == Symlink || v.Chunks != nil || v.disk != "" || v.data != nil
}

// untouchedIn reports whether a later look shows that nothing at all has happened to the path.
func (v *version) untouchedIn(later *version) bool {
	return v.Kind == later.Kind && v.identity() == later.identity() && v.Changed == later.Changed && v.Mode == later.Mode
}

// sameContent compares all but the mode, by chunks where both have them.
func (v *version) sameContent(other *version) bool {
	switch {
	case v.Kind != other.Kind || v.Size != other.Size || v.Target != other.Target:
		return false
	case v.Size == 0 || v.Kind == Symlink:
		return true
	case v.Chunks != nil && other.Chunks != nil:
		return slices.EqualFunc(v.Chunks, other.Chunks, func(a, b chunk) bool { return a.sum == b.sum })
	}
	return v.Inode != 0 && v.identity() == other.identity()
}

func (v *version) same(other *version) bool { return v.Mode == other.Mode && v.sameContent(other) }

// withContentOf returns a copy of v that has its content where other does.
func (v *version) withContentOf(other *version) *version {
	filled := *v
	filled.Chunks, filled.step, filled.disk, filled.data, filled.blob, filled.blobIn = other.Chunks, other.step, other.disk, other.data, other.blob, other.blobIn
	return &filled
}

// raw is a name, which unlike a JSON string need not be UTF-8.
type raw string

func (r raw) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(r))
	return quoted[1 : len(quoted)-1], nil
}

func (r *raw) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*r = raw(name)
	return err
}
