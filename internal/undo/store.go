// Package undo keeps what an action would destroy, and puts it back.
//
// The store is a folder of batches. A batch holds what one process kept for
// one request: a file for each piece of content, and a journal. A journal line
// is written only after its content is whole, so a crash leaves nothing partial
// that could be restored, and no two processes ever write the same file.
package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"wicket/internal/action"
)

// Limits bound the store. A field that is zero takes its default.
type Limits struct {
	Bytes     int64         // of the whole store
	Age       time.Duration // of anything in it
	FileBytes int64         // of one file that has to be copied
}

// The default limits.
const (
	DefaultBytes     = 2 << 30
	DefaultAge       = 14 * 24 * time.Hour
	DefaultFileBytes = 100 << 20
)

// ErrTooLarge is the cause when a limit stops something from being kept.
var ErrTooLarge = errors.New("too large for the undo store")

// A Reason says why something is kept.
type Reason struct {
	Request  string // the approved request, or else the tool call
	Session  string
	Command  string // with secrets masked
	Approved bool
}

// A Store is one session's handle on the undo store. It is safe for concurrent use.
type Store struct {
	dir    string
	limits Limits

	// Each Keep holds using for reading, so that Settle can close batches under none.
	using     sync.RWMutex
	uncounted atomic.Int64
	counting  sync.WaitGroup

	mu      sync.Mutex
	batches map[batchKey]*batch
	written map[string]*writtenFile
	open    []*writtenFile // those not settled
}

type batchKey struct {
	request  string
	approved bool
}

// A writtenFile was kept in this session because it was about to be written.
type writtenFile struct {
	path    string
	batch   string   // the folder that holds the copy
	request batchKey // that last opened it
	settled bool
	stamp   stamp // as that request found it or, once settled, left it
}

// A stamp changes when a file does.
type stamp struct {
	inode          uint64
	size, modified int64
	mode           fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

// Open returns the store within a state folder. It touches no disk.
func Open(dir string, limits Limits) *Store {
	return &Store{
		dir:     filepath.Join(dir, "undo"),
		limits:  Limits{cmp.Or(limits.Bytes, DefaultBytes), cmp.Or(limits.Age, DefaultAge), cmp.Or(limits.FileBytes, DefaultFileBytes)},
		batches: map[batchKey]*batch{},
		written: map[string]*writtenFile{},
	}
}

// Keep stores a file, a folder with all beneath it, or a commit. A path where
// nothing is is recorded too, so that undoing removes what took its place.
//
// Going says that the name is about to be unlinked or renamed over. Otherwise
// a file is about to be written, and is kept once a session, once more for each
// approved request, and again after someone else has changed it.
func (s *Store) Keep(why Reason, what action.Keep, going bool) error {
	var info fs.FileInfo
	if what.Path != "" {
		var err error
		info, err = lstat(what.Path)
		if err != nil {
			return fmt.Errorf("cannot keep a copy: %w", err)
		}
	}
	writing := info != nil && info.Mode().IsRegular() && !going
	if writing && s.keptAlready(what.Path, why, stampOf(info)) {
		return nil
	}

	s.using.RLock()
	defer s.using.RUnlock()
	b := s.batchFor(why)
	grown, err := b.keep(what, info, going)
	if s.uncounted.Add(grown) > s.limits.Bytes/32 {
		s.countSoon()
	}
	if err != nil {
		return fmt.Errorf("cannot keep a copy: %w", err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.written, what.Path)
	if writing {
		file := &writtenFile{path: what.Path, batch: b.dir, request: batchKey{why.Request, why.Approved}, stamp: stampOf(info)}
		s.written[what.Path], s.open = file, append(s.open, file)
	}
	return nil
}

// KeepCopy copies the present content, whatever was kept before. It is for a
// command that will discard something by steps that nobody sees.
func (s *Store) KeepCopy(why Reason, what action.Keep) error {
	s.mu.Lock()
	delete(s.written, what.Path)
	s.mu.Unlock()
	return s.Keep(why, what, false)
}

// lstat returns no info and no error where nothing is.
func lstat(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

func (s *Store) keptAlready(path string, why Reason, now stamp) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, request := s.written[path], batchKey{why.Request, why.Approved}
	if file == nil {
		return false
	}
	if !file.settled && file.request == request {
		return file.stamp.inode == now.inode
	}
	// The copy may have been evicted since.
	if why.Approved || file.stamp != now || syscall.Access(file.batch, 0) != nil {
		return false
	}
	if file.settled {
		s.open = append(s.open, file)
	}
	file.request, file.settled = request, false
	return true
}

func (s *Store) batchFor(why Reason) *batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := batchKey{why.Request, why.Approved}
	if s.batches[key] == nil {
		s.batches[key] = newBatch(s.dir, s.limits, why)
	}
	return s.batches[key]
}

// Settle ends a tool call: from now on, a change to a file that it wrote is
// someone else's. Without it, each request that writes a file keeps it anew.
func (s *Store) Settle() { _ = s.settle() }

func (s *Store) settle() error {
	s.using.Lock()
	s.mu.Lock()
	batches := s.batches
	s.batches = map[batchKey]*batch{}
	for _, file := range s.open {
		if info, err := os.Lstat(file.path); err == nil {
			file.stamp = stampOf(info)
		}
		file.settled = true
	}
	s.open = nil
	s.mu.Unlock()
	s.using.Unlock()

	var failures []error
	for _, b := range batches {
		failures = append(failures, b.close())
	}
	if len(batches) > 0 {
		s.using.RLock()
		s.countSoon()
		s.using.RUnlock()
	}
	return errors.Join(failures...)
}

// Close settles, and waits until the store is within its limits.
func (s *Store) Close() error {
	err := s.settle()
	s.using.Lock()
	defer s.using.Unlock()
	s.counting.Wait()
	return err
}
