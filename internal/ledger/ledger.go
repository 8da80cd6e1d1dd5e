// Package ledger is wicket's record: requests and their answers, grants,
// sessions, and a hash-chained log of all that happened to them. It is a SQLite
// database that is private to the user and shared by every session.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

// busyTimeout is how long a writer waits for the others.
const busyTimeout = 20 * time.Second

// A Ledger is safe for concurrent use, by goroutines and by processes.
type Ledger struct {
	dir  string
	now  func() time.Time
	mask atomic.Pointer[func() func(string) string]
	keep atomic.Pointer[retention] // nil prunes nothing

	notes noteQueue

	mu        sync.Mutex
	store     *store
	sessions  map[string]*os.File // those that this process started, locked
	listeners map[*listener]bool
}

// A store is the open database, with the key that seals its rows.
type store struct {
	db  *sql.DB
	key key
}

// Open returns the ledger in dir. It touches no disk until it is used, so a
// session starts even when the ledger is unreadable.
func Open(dir string) *Ledger {
	return &Ledger{dir: dir, now: time.Now, sessions: map[string]*os.File{}, listeners: map[*listener]bool{}}
}

// Path returns the name of the database file.
func (l *Ledger) Path() string { return filepath.Join(l.dir, "ledger.db") }

// Close writes the queued notes and releases everything.
func (l *Ledger) Close() error {
	err := l.Flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	for id := range l.sessions {
		l.endSession(id)
	}
	for listener := range l.listeners {
		listener.stop()
	}
	if l.store != nil {
		err = errors.Join(err, l.store.db.Close())
		l.store = nil
	}
	return err
}

// open connects on first use. A failure is not remembered: space may be freed.
func (l *Ledger) open() (*store, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Switching a new file to WAL reports "locked" without using the busy handler.
	for deadline := time.Now().Add(busyTimeout); l.store == nil; time.Sleep(5 * time.Millisecond) {
		var err error
		l.store, err = l.connect()
		if err == nil {
			break
		}
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return nil, l.explain(err)
		}
	}
	return l.store, nil
}

func (l *Ledger) connect() (_ *store, err error) {
	defer func() { // the driver panics if it cannot reserve its address space
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the ledger %s cannot be opened: %v. If `ulimit -v` is set, raise it to 2000000 or more", l.Path(), failure)
		}
	}()
	if err := makePrivate(l.dir); err != nil {
		return nil, err
	}
	// SQLite would create the file readable by all. Only a new file is opened
	// here: closing a descriptor drops the process's POSIX locks on that file.
	if file, err := os.OpenFile(l.Path(), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	key, err := loadKey(l.dir)
	if err != nil {
		return nil, err
	}
	options := url.Values{"vfs": {storageFor(l.Path())}, "modeof": {l.Path()}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()),
		"journal_mode(wal)", "synchronous(full)", "fullfsync(on)", "foreign_keys(on)", "journal_size_limit(4194304)",
	}}
	query := strings.ReplaceAll(options.Encode(), "+", "%20") // SQLite does not read + as a space
	db, err := driver.Open((&url.URL{Scheme: "file", OmitHost: true, Path: l.Path(), RawQuery: query}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &store{db, key}
	if err := s.migrate(migrations); err != nil {
		db.Close()
		return nil, err
	}
	_ = os.Chmod(l.Path()+"-shm", 0o600) // the one file that modeof does not reach
	return s, nil
}

// makePrivate creates a folder, or closes one that exists to other users.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	return os.Chmod(dir, info.Mode().Perm()&0o700)
}

// A txn is one transaction, at one instant.
type txn struct {
	*sql.Tx
	key  key
	now  time.Time
	head *link           // the end of the chain, once it has been read
	runs map[string]*Run // what it adds to each session's tally

	decided bool // it changed something that a session may be waiting for
}

func (l *Ledger) transact(readOnly bool, do func(*txn) error) error {
	s, err := l.open()
	if err != nil {
		return err
	}
	tx, err := s.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return l.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	t := &txn{Tx: tx, key: s.key, now: l.now()}
	if err := do(t); err != nil {
		return l.explain(err)
	}
	if err := t.saveTallies(); err != nil {
		return l.explain(err)
	}
	if t.head != nil {
		if err := t.setLink(headLink, *t.head); err != nil {
			return l.explain(err)
		}
	}
	if err := tx.Commit(); err != nil {
		return l.explain(err)
	}
	if t.head != nil {
		l.announce(t.decided)
	}
	return nil
}

// write runs do in a transaction that is on disk when write returns.
// Notes and expiries go first, so that the log keeps the order of events.
func (l *Ledger) write(do func(*txn) error) error {
	_, _ = l.spoolNotes() // lost notes must not stop a decision
	var spooled drain
	committed := false
	defer func() { spooled.end(committed) }() // also after a panic, since it may hold a lock
	err := l.transact(false, func(t *txn) error {
		if err := l.drainSpool(t, &spooled); err != nil {
			return err
		}
		if err := errors.Join(t.expire(), t.prune(l.keep.Load())); err != nil {
			return err
		}
		return do(t)
	})
	committed = err == nil
	return err
}

// read runs do on a snapshot that includes all notes and expiries so far.
func (l *Ledger) read(do func(*txn) error) error {
	_, _ = l.spoolNotes()
	behind := l.spoolSize() > 0
	err := l.transact(true, func(t *txn) error {
		behind = behind || t.anyDue()
		if behind {
			return nil
		}
		return do(t)
	})
	if err != nil || !behind {
		return err
	}
	_ = l.catchUp() // on a full disk, what is there can still be read
	return l.transact(true, do)
}

func (l *Ledger) catchUp() error { return l.write(func(*txn) error { return nil }) }

// explain adds the file and the next step to a failure of the storage.
func (l *Ledger) explain(err error) error {
	_, ofSQLite := errors.AsType[sqlite3.ErrorCode](err)
	_, ofSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, sqlite3.FULL), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return fmt.Errorf("the ledger %s cannot be written because the disk is full (%w); free some space", l.Path(), err)
	case errors.Is(err, sqlite3.IOERR_WRITE), errors.Is(err, sqlite3.IOERR_SHMSIZE):
		return fmt.Errorf("the ledger %s cannot be written because the disk is full, over quota or failing (%w); free some space", l.Path(), err)
	case errors.Is(err, sqlite3.NOTADB), errors.Is(err, sqlite3.CORRUPT), errors.Is(err, ErrAltered):
		return fmt.Errorf("the ledger %s is damaged (%w); restore it from a backup, or move it aside to start a new one", l.Path(), err)
	case errors.Is(err, sqlite3.BUSY):
		return fmt.Errorf("the ledger %s is locked (%w); close the program that holds it", l.Path(), err)
	case ofSQLite, ofSystem:
		return fmt.Errorf("the ledger %s cannot be used (%w); check the folder's permissions and free space", l.Path(), err)
	}
	return err
}

// collect runs a query and decodes each row.
func collect[T any](t *txn, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := t.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// conditions builds a WHERE clause.
type conditions struct {
	sql  string
	args []any
}

func (c *conditions) add(when bool, condition string, args ...any) {
	if when {
		c.sql += " AND " + condition
		c.args = append(c.args, args...)
	}
}

// Exists reports whether anything was ever stored, without making the ledger.
func (l *Ledger) Exists() bool {
	_, err := os.Stat(l.Path())
	return err == nil
}
