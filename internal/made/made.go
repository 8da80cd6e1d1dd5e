// Package made remembers which files guarded processes made, and whether
// anyone else has changed them since.
//
// A file that is being worked on is known by its path, in memory. Settle then
// writes its identity, size and time to a table that all sessions share.
// Every failure forgets a file, which at worst costs a question.
package made

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	// A call that was noted may not have run yet when Settle looks, so a
	// missing file gets a second look after this long.
	secondLook = 200 * time.Millisecond
	// A daemon can make files for days with no tool call ending.
	settleEvery = 1 << 16
)

// Files is the memory of made files. Paths are absolute and clean, with links
// in their folders resolved. It is safe for concurrent use.
type Files struct {
	table table

	settling sync.Mutex
	mu       sync.Mutex
	open     node
	clock    uint64
	timer    *time.Timer
	closed   bool
}

// Open returns the memory kept in a state folder. It touches no disk.
func Open(dir string) *Files { return &Files{table: table{dir: dir}} }

// Note says that a guarded process is about to create path, or to write a
// file that Has.
func (f *Files) Note(path string) { f.set(path, noted) }

// Forget says that path is going, or is no longer a made file.
func (f *Files) Forget(path string) { f.set(path, forgotten) }

func (f *Files) set(path string, to standing) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clock++
	f.open.make(path).mark = mark{standing: to, clock: f.clock}
	if f.clock%settleEvery == 0 {
		go f.Settle()
	}
}

// Moved says that a guarded process is about to rename a file or folder.
// The result is a made file only if the source was, and so was what it replaces.
func (f *Files) Moved(from, to string) {
	source, err := os.Lstat(from)
	if err != nil || from == to {
		return
	}
	own := f.Has(from, source)
	if replaced, err := os.Lstat(to); err == nil {
		own = own && f.Has(to, replaced)
	}
	f.mu.Lock()
	if old := f.open.find(from); old != nil {
		children := old.children
		old.children, old.mark = nil, mark{}
		f.open.make(to).children = children
	}
	f.mu.Unlock()
	if own {
		f.Note(to)
	} else {
		f.Forget(to)
	}
}

// Has reports whether a guarded process made the file that Lstat described
// as info, and nobody else has changed it since. For a folder it says nothing
// of what is inside.
func (f *Files) Has(path string, info fs.FileInfo) bool {
	var current mark
	f.mu.Lock()
	if n := f.open.find(path); n != nil {
		current = n.mark
	}
	f.mu.Unlock()
	switch {
	case current.standing == noted:
		return true
	case current.standing == forgotten || info == nil:
		return false
	case current.standing == writing:
		return current.inode == inode(info)
	}
	now := describe(path, info)
	stored, ok := f.table.get(now.key)
	return ok && (stored.stamp == now.stamp || stored.writer != 0 && syscall.Kill(int(stored.writer), 0) == nil)
}

// Settle records the present state of each noted file, so that any later
// change counts as someone else's. A file that a descendant of this process
// still has open for writing stays open to change.
func (f *Files) Settle() { _ = f.settle() }

func (f *Files) settle() error {
	f.settling.Lock()
	defer f.settling.Unlock()
	f.mu.Lock()
	var files []openFile
	if !f.closed {
		files = f.open.list("", nil)
	}
	f.mu.Unlock()
	if len(files) == 0 {
		return nil
	}

	held := sync.OnceValue(openForWriting)
	var slots []slot
	again := false
	for i := range files {
		if s, ok := files[i].settle(held); ok {
			slots = append(slots, s)
		}
		again = again || files[i].next.missed
	}
	err := f.table.put(slots)

	f.mu.Lock()
	defer f.mu.Unlock()
	for _, file := range files {
		if file.node.mark == file.was {
			file.node.mark = file.next
		}
	}
	f.open.prune()
	if again {
		f.timer = time.AfterFunc(secondLook, f.Settle)
	}
	return err
}

// settle decides the file's next mark, and what to store of it.
func (o *openFile) settle(held func() map[string]bool) (slot, bool) {
	// Writers are listed first: one that ends in between has then written all.
	stillOpen := o.was.standing != forgotten && held()[o.path]
	info, err := os.Lstat(o.path)
	if err != nil {
		if o.was.standing != forgotten && !o.was.missed {
			o.next = o.was
			o.next.missed = true
		}
		return slot{}, false
	}
	s := describe(o.path, info)
	switch {
	case o.was.standing == forgotten || o.was.standing == writing && o.was.inode != inode(info):
		s.stamp = 0
	case stillOpen:
		o.next = mark{standing: writing, inode: inode(info)}
		s.writer = uint32(os.Getpid())
	}
	return s, true
}

// Close settles for the last time.
func (f *Files) Close() error {
	err := f.settle()
	f.mu.Lock()
	f.closed = true
	if f.timer != nil {
		f.timer.Stop()
	}
	f.mu.Unlock()
	return errors.Join(err, f.table.close())
}
