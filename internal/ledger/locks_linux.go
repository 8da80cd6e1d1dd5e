package ledger

import (
	"errors"
	"os"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
	"golang.org/x/sys/unix"
)

// storageFor names the way that SQLite is to reach a file. The driver's own needs the locks of open file descriptions, which gVisor lacks.
func storageFor(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return "os"
	}
	defer file.Close()
	if !errors.Is(unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &unix.Flock_t{}), unix.EINVAL) {
		return "os"
	}
	vfs.Register("flock", flockStorage{vfs.Find("os").(vfs.VFSFilename)})
	return "flock"
}

// A flockStorage lets one connection at a time use a database. Its files offer no shared memory, so SQLite keeps a rollback journal.
type flockStorage struct{ vfs.VFSFilename }

func (s flockStorage) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := s.VFSFilename.OpenFilename(name, flags)
	if err != nil || flags&vfs.OPEN_MAIN_DB == 0 {
		return file, flags, err
	}
	return flockFile{file, int(file.(interface{ Fd() uintptr }).Fd())}, flags, nil
}

type flockFile struct {
	vfs.File
	fd int
}

func (f flockFile) Lock(vfs.LockLevel) error {
	err := unix.Flock(f.fd, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return sqlite3.BUSY
	}
	return err
}

func (f flockFile) Unlock(to vfs.LockLevel) error {
	if to != vfs.LOCK_NONE {
		return nil
	}
	return unix.Flock(f.fd, unix.LOCK_UN)
}

// CheckReservedLock is asked only while this connection holds the one lock.
func (flockFile) CheckReservedLock() (bool, error) { return false, nil }
