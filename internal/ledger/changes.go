package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// Each listener has a named pipe, and a writer puts a byte into every one after
// it commits. Unlike inotify this has no limit for each user and takes no time
// to close, and unlike a socket it works under a long path.
const (
	listenersDir = "listeners"
	ofDecisions  = "decisions-"
	ofEverything = "everything-"
)

type listener struct {
	stop func()
}

// Changes signals after any process changes a request, a grant or a session.
// Signals merge, so look again after each. The channel is never closed, and is
// silent if the state folder cannot be written.
func (l *Ledger) Changes(ctx context.Context) <-chan struct{} {
	changes, _ := l.listen(ctx, ofDecisions)
	return changes
}

// Arrivals is Changes for every new event.
func (l *Ledger) Arrivals(ctx context.Context) <-chan struct{} {
	arrivals, _ := l.listen(ctx, ofEverything)
	return arrivals
}

// Follow calls each for the events that a filter selects, and then for new
// ones as they arrive, until ctx ends.
func (l *Ledger) Follow(ctx context.Context, filter Filter, each func(Event) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes, err := l.listen(ctx, ofEverything)
	for err == nil {
		filter.After, err = l.Events(filter, each)
		if err != nil {
			break
		}
		filter.Last = 0
		select {
		case <-changes:
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

func (l *Ledger) listen(ctx context.Context, topic string) (<-chan struct{}, error) {
	dir := filepath.Join(l.dir, listenersDir)
	path := filepath.Join(dir, topic+rand.Text())
	pipe, err := openPipe(path)
	if err != nil {
		return nil, l.explain(err)
	}
	var stopped atomic.Bool
	self := &listener{sync.OnceFunc(func() {
		stopped.Store(true)
		os.Remove(path)
		// On macOS, closing a named pipe does not interrupt a read.
		_, _ = pipe.Write([]byte{0})
	})}
	l.mu.Lock()
	l.listeners[self] = true
	l.mu.Unlock()
	forget := context.AfterFunc(ctx, self.stop)

	changes := make(chan struct{}, 1)
	go func() {
		for buffer := make([]byte, 512); ; {
			if _, err := pipe.Read(buffer); err != nil || stopped.Load() {
				break
			}
			select {
			case changes <- struct{}{}:
			default:
			}
		}
		forget()
		pipe.Close()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.listeners, self)
	}()
	return changes, nil
}

// openPipe names the pipe only once it has a reader: announce removes those that have none.
func openPipe(path string) (*os.File, error) {
	draft := draftOf(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := syscall.Mkfifo(draft, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(draft, os.O_RDWR, 0)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		pipe.Close()
		os.Remove(draft)
		return nil, err
	}
	return pipe, nil
}

func draftOf(path string) string { return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)) }

// announce wakes the log's followers, and after a decision everyone.
func (l *Ledger) announce(decided bool) {
	dir := filepath.Join(l.dir, listenersDir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ofEverything) && (!decided || !strings.HasPrefix(entry.Name(), ofDecisions)) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		pipe, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
		if err == nil {
			_, _ = syscall.Write(pipe, []byte{0}) // a full pipe will wake its reader anyway
			syscall.Close(pipe)
		} else if errors.Is(err, syscall.ENXIO) {
			os.Remove(path)
		}
	}
}
