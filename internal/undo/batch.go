package undo

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"wicket/internal/action"
)

// A batch is being written by this process, which holds a lock on its journal
// so that no session evicts it.
type batch struct {
	header header
	dir    string
	limits Limits

	mu      sync.Mutex
	journal *os.File
	lines   bytes.Buffer // entries that are not in the journal yet
	blobs   int
	bytes   int64
	folders map[string]int64 // each one's time when first seen, before it was emptied
	copied  map[string]stamp
	links   []string        // blobs whose other name should be gone by the end
	refs    map[string]bool // kept, by git folder and name
}

func newBatch(store string, limits Limits, why Reason) *batch {
	now, random := time.Now().UTC(), rand.Text()
	return &batch{
		header:  header{Format: format, Request: cmp.Or(why.Request, "r_"+random[:6]), Session: why.Session, Command: why.Command, Approved: why.Approved, Time: now},
		dir:     filepath.Join(store, now.Format("20060102-150405.000000-")+random[:6]),
		limits:  limits,
		folders: map[string]int64{}, copied: map[string]stamp{}, refs: map[string]bool{},
	}
}

func (b *batch) start() error {
	if b.journal != nil {
		return nil
	}
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(b.dir, journalName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
	if err := json.NewEncoder(file).Encode(b.header); err != nil {
		return errors.Join(err, file.Close())
	}
	b.journal, b.bytes = file, 2*blockBytes
	return nil
}

// keep stores what it can, and returns how much the batch grew.
// Info describes what.Path, and is nil if nothing is there.
func (b *batch) keep(what action.Keep, info fs.FileInfo, going bool) (grown int64, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.bytes
	if err := b.start(); err != nil {
		return 0, err
	}
	switch {
	case filepath.IsAbs(what.Path):
		err = b.keepPath(filepath.Clean(what.Path), info, going)
	case what.Path == "" && filepath.IsAbs(what.GitDir):
		err = b.keepCommit(what)
	default:
		err = fmt.Errorf("%q is not an absolute path", what.Path+what.GitDir)
	}
	return b.bytes - before, errors.Join(err, b.commit())
}

func (b *batch) record(e entry) {
	e.Kept = time.Now().UnixNano()
	_ = json.NewEncoder(&b.lines).Encode(&e)
}

func (b *batch) commit() error {
	if b.lines.Len() == 0 {
		return nil
	}
	n, err := b.lines.WriteTo(b.journal)
	b.bytes += n
	if err != nil {
		// Part of a line may be in the journal, and nothing here counts as kept.
		b.lines.Reset()
		b.lines.WriteByte('\n')
		clear(b.copied)
		clear(b.folders)
	}
	return err
}

func (b *batch) newBlob() (name, path string) {
	b.blobs++
	name = strconv.Itoa(b.blobs)
	return name, b.dir + "/" + name
}

func (b *batch) keepPath(path string, info fs.FileInfo, going bool) error {
	if info == nil {
		b.record(entry{Kind: Absent, Path: raw(path)})
		return nil
	}
	b.keepParents(path)
	if !info.IsDir() {
		if err := b.keepName(path, info, going, going); err != nil {
			return err
		}
		return b.keepStaged(path)
	}
	var failure error
	walkErr := filepath.WalkDir(path, func(path string, found fs.DirEntry, err error) error {
		if path == filepath.Dir(b.dir) {
			return fs.SkipDir
		}
		if err == nil {
			info, err = found.Info()
			if err == nil {
				// A file deep in a folder can still be written before its turn
				// comes, so a link is only the last resort.
				err = b.keepName(path, info, going, false)
			}
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failure = cmp.Or(failure, err)
		}
		return nil
	})
	return cmp.Or(failure, walkErr)
}

func (b *batch) keepParents(path string) {
	dir := filepath.Dir(path)
	if _, seen := b.folders[dir]; seen || dir == "/" {
		return
	}
	b.folders[dir] = 0
	b.keepParents(dir)
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		b.folders[dir] = info.ModTime().UnixNano()
		b.record(describe(parent, dir, info))
	}
}

func describe(kind Kind, path string, info fs.FileInfo) entry {
	stat := info.Sys().(*syscall.Stat_t)
	e := entry{Kind: kind, Path: raw(path), Mode: info.Mode() &^ fs.ModeType, Modified: info.ModTime().UnixNano(), UID: stat.Uid, GID: stat.Gid}
	if kind == File {
		e.Size, e.Device, e.Inode, e.Shared = info.Size(), uint64(stat.Dev), stat.Ino, stat.Nlink > 1 //nolint:unconvert // narrower on macOS
	}
	return e
}

// keepName keeps one name, and nothing beneath it. Sockets and devices hold nothing to keep.
func (b *batch) keepName(path string, info fs.FileInfo, going, linkFirst bool) error {
	switch info.Mode().Type() {
	case 0:
		return b.keepFile(path, info, going, linkFirst)
	case fs.ModeDir:
		e := describe(Folder, path, info)
		e.Modified = cmp.Or(b.folders[path], e.Modified)
		b.folders[path] = e.Modified
		b.record(e)
	case fs.ModeNamedPipe:
		b.record(describe(Pipe, path, info))
	case fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		e := describe(Symlink, path, info)
		e.Target = raw(target)
		b.record(e)
	}
	return nil
}

// coarsestClock is how long a file can change without its time changing.
const coarsestClock = 2 * time.Second

func (b *batch) keepFile(path string, info fs.FileInfo, going, linkFirst bool) error {
	if b.copied[path] == stampOf(info) {
		return nil
	}
	if b.bytes+onDisk(info.Size()) > b.limits.Bytes {
		return fmt.Errorf("%s is %w", path, ErrTooLarge)
	}
	e := describe(File, path, info)
	var blob string
	e.Blob, blob = b.newBlob()

	// A link shares every later write. It is safe when the last name goes, and
	// for git's objects, which never change.
	immutable := isGitObject(path)
	link := func() bool {
		e.Linked = (immutable || going && !e.Shared) && os.Link(path, blob) == nil
		return e.Linked
	}
	if !linkFirst && !immutable || !link() {
		err := fmt.Errorf("%s is %w", path, ErrTooLarge)
		if e.Size <= b.limits.FileBytes {
			e.Size, err = copyFile(path, blob, e.Size)
		}
		if err != nil && !link() {
			return err
		}
	}
	if e.Linked && !immutable {
		b.links = append(b.links, blob)
	}
	if !e.Linked && time.Since(info.ModTime()) > coarsestClock {
		b.copied[path] = stampOf(info)
	}
	b.bytes += onDisk(e.Size)
	b.record(e)
	return nil
}

func isGitObject(path string) bool {
	_, name, ok := strings.Cut(path, ".git/objects/")
	return ok && !strings.HasPrefix(name, "info/")
}

// close turns into a copy each link whose file did not go after all.
func (b *batch) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.journal == nil {
		return nil
	}
	var failure error
	for _, blob := range b.links {
		info, err := os.Lstat(blob)
		if err != nil || info.Sys().(*syscall.Stat_t).Nlink == 1 || info.Size() > b.limits.FileBytes {
			continue
		}
		_, err = copyFile(blob, blob+".copy", info.Size())
		if err == nil {
			err = os.Rename(blob+".copy", blob)
		}
		failure = cmp.Or(failure, err)
	}
	return errors.Join(failure, b.journal.Close())
}
