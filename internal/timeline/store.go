// Package timeline records every change that guarded processes make, knows whose work each file is, and takes changes back.
//
// A step is a folder with a journal, and hard links to the packs that hold its content. Content is written
// before the line that refers to it, and checked against its hash when it is read, so no crash can leave a
// wrong copy. No two processes ever write the same journal or pack.
package timeline

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// Limits bound the store.
type Limits struct {
	Bytes     int64         // of the whole store
	FileBytes int64         // of one file
	Age       time.Duration // of anything in it
}

// Unlimited is for undo, which keeps all that it replaces and evicts nothing.
var Unlimited = Limits{Bytes: math.MaxInt64, FileBytes: math.MaxInt64, Age: math.MaxInt64}

// A Store is the timeline of all sessions and projects.
type Store struct {
	state  string
	dir    string
	limits Limits
	usage  usage
}

// Open returns the store within a state folder. It touches no disk.
func Open(state string, limits Limits) *Store {
	return &Store{state: state, dir: filepath.Join(state, "timeline"), limits: limits}
}

func (s *Store) packPath(id packID) string { return s.dir + "/packs/" + id.String() }

func (s *Store) projectDir(project string) string {
	sum := sha256.Sum256([]byte(project))
	return s.dir + "/steps/" + hex.EncodeToString(sum[:8])
}

// makeHolder makes a private folder that can hold packs, and in it a file that stays locked while it is in use.
func (s *Store) makeHolder(dir string) (*holder, *os.File, error) {
	err := os.Mkdir(dir, 0o700)
	if files.Missing(err) {
		err = errors.Join(os.MkdirAll(s.dir+"/packs", 0o700), os.MkdirAll(dir, 0o700))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, nil, err
	}
	file, err := os.OpenFile(dir+"/"+journalName, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, err
	}
	_ = unix.Flock(int(file.Fd()), unix.LOCK_SH) // where there are no locks, it may be evicted early
	return &holder{dir: dir, links: map[link]bool{}}, file, nil
}

func inUse(dir string) bool {
	file, err := os.Open(dir + "/" + journalName)
	if err != nil {
		stamp, _ := files.Stat(dir)
		return time.Since(time.Unix(0, stamp.Mtime)) < time.Minute // being made this moment
	}
	defer file.Close()
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// stepDirs returns the folders of a project's steps, or with "*" of all, oldest first.
func (s *Store) stepDirs(projectDir string) (dirs []string) {
	projects := []string{projectDir}
	if projectDir == "*" {
		projects = entriesOf(s.dir + "/steps")
	}
	for _, project := range projects {
		dirs = append(dirs, entriesOf(project)...)
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return files.Base(dir) == horizonName })
	slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(files.Base(a), files.Base(b)) })
	return dirs
}

func entriesOf(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, dir+"/"+entry.Name())
	}
	return paths
}

// stepName sorts by time.
func stepName(at time.Time, id string) string {
	return fmt.Sprintf("%019d-%s", at.UnixNano(), files.Base(id))
}

func timeOfStep(dir string) time.Time {
	digits, _, _ := strings.Cut(files.Base(dir), "-")
	nanoseconds, _ := strconv.ParseInt(digits, 10, 64)
	return time.Unix(0, nanoseconds)
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
