package files

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// A Stamp is what stat says of a file, in a form that can be compared.
type Stamp struct {
	Size         int64
	Mtime, Ctime int64 // nanoseconds
	Inode        uint64
	Mode         uint32
}

// StampOf returns the stamp in what stat said.
func StampOf(st *unix.Stat_t) Stamp {
	return Stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino, uint32(st.Mode)} //nolint:unconvert // 16 bits on macOS
}

func stampOf(st *unix.Stat_t, err error) (Stamp, bool) {
	if Checked(err) != nil {
		return Stamp{}, false
	}
	return StampOf(st), true
}

// Stat stamps what path leads to.
func Stat(path string) (Stamp, bool) {
	path, done := Reach(path)
	defer done()
	var st unix.Stat_t
	return stampOf(&st, unix.Stat(path, &st))
}

// Lstat stamps path itself, even if it is a link.
func Lstat(path string) (Stamp, bool) {
	path, done := Reach(path)
	defer done()
	return LstatAt(unix.AT_FDCWD, path)
}

// LstatAt stamps a name in an open folder.
func LstatAt(dir int, name string) (Stamp, bool) {
	var st unix.Stat_t
	return stampOf(&st, unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW))
}

// IsDir reports whether the stamp is of a folder.
func (s Stamp) IsDir() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsLink reports whether the stamp is of a symbolic link.
func (s Stamp) IsLink() bool { return s.Mode&unix.S_IFMT == unix.S_IFLNK }

// IsRegular reports whether the stamp is of a regular file.
func (s Stamp) IsRegular() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// IsDisk reports whether the stamp is of a block device.
func (s Stamp) IsDisk() bool { return s.Mode&unix.S_IFMT == unix.S_IFBLK }

// Permissions returns the permission, set-id and sticky bits.
func (s Stamp) Permissions() fs.FileMode {
	mode := fs.FileMode(s.Mode & 0o777)
	for i, bit := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if s.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= bit
		}
	}
	return mode
}

// Settled reports whether any later change is sure to alter the stamp. File
// times advance in ticks, and two writes within one tick can look like one.
func (s Stamp) Settled() bool {
	tick := 20 * time.Millisecond
	if s.Ctime%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, s.Ctime)).Abs() > tick
}
