package admin

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// Doubt says how someone other than root could have decided what is at a path, or returns "".
// It looks at the file, at each folder above it, and at where each link on the way leads.
func Doubt(path string) (string, error) {
	if _, err := os.Stat(path); err != nil { // which also rules out a loop of links
		return "", err
	}
	return doubtAlong(path)
}

func doubtAlong(path string) (string, error) {
	for {
		doubt, err := doubtAt(path)
		if doubt != "" || err != nil || path == "/" {
			return doubt, err
		}
		path = files.Parent(path)
	}
}

func doubtAt(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	owner := info.Sys().(*syscall.Stat_t).Uid
	switch {
	case owner != 0 && !mayBeRootOutside(path, owner):
		return fmt.Sprintf("%s belongs to user %d, not to root. `sudo chown -h root %[1]s` changes that", path, owner), nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) {
			target = files.Join(files.Parent(path), target)
		}
		return doubtAlong(target)
	case info.IsDir() && info.Mode()&fs.ModeSticky != 0: // nobody else can replace root's entries, as in /nix/store
	case info.Mode().Perm()&0o022 != 0:
		return fmt.Sprintf("others than root can write %s. `sudo chmod go-w %[1]s` changes that", path), nil
	}
	return "", nil
}

// mayBeRootOutside is for a user namespace, where the kernel shows every owner that it does not map, root too,
// as one overflow id. Such a file counts if this process cannot write it, or else a sandbox would shed the rules.
func mayBeRootOutside(path string, owner uint32) bool {
	overflow, _ := os.ReadFile("/proc/sys/kernel/overflowuid")
	if strings.TrimSpace(string(overflow)) != strconv.Itoa(int(owner)) {
		return false
	}
	mapping, err := os.ReadFile("/proc/self/uid_map")
	if err != nil || strings.Join(strings.Fields(string(mapping)), " ") == "0 0 4294967295" {
		return false
	}
	stamp, _ := files.Stat(path)
	return stamp.Permissions()&fs.ModeSticky != 0 || unix.Access(path, unix.W_OK) != nil
}
