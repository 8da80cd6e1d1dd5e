package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"wicket/internal/action"
)

// Notes reach the database by way of an append-only spool, so a process that
// guards one harmless command neither starts SQLite nor waits for the disk.
// Whoever next uses the database moves them into the chain.
const (
	batchDelay  = 100 * time.Millisecond
	spoolBatch  = 128 << 10 // past this, the writer itself moves the spool
	spoolLimit  = 32 << 20  // past this the database is unusable, and notes are dropped
	spoolName   = "ledger.spool"
	spoolMarker = "spool" // in meta: how much of the spool is already in the chain
)

type noteQueue struct {
	writing sync.Mutex // keeps batches in order
	mu      sync.Mutex
	events  []Event
}

// Note queues an event that need not be durable: a tool call, a probe hit.
// It never blocks. Note every tool call: those of L0 are counted, not logged.
func (l *Ledger) Note(event Event) {
	if event.Time.IsZero() {
		event.Time = l.now()
	}
	l.notes.mu.Lock()
	defer l.notes.mu.Unlock()
	l.notes.events = append(l.notes.events, event)
	if len(l.notes.events) == 1 {
		time.AfterFunc(batchDelay, func() { _ = l.Flush() })
	}
}

// Flush writes the queued notes.
func (l *Ledger) Flush() error {
	size, err := l.spoolNotes()
	if size > spoolBatch {
		return l.catchUp()
	}
	if err != nil {
		return l.explain(err)
	}
	return nil
}

// spoolNotes returns the size of the spool, if it had anything to add.
func (l *Ledger) spoolNotes() (int64, error) {
	l.notes.writing.Lock()
	defer l.notes.writing.Unlock()
	l.notes.mu.Lock()
	events := l.notes.events
	l.notes.events = nil
	l.notes.mu.Unlock()
	if len(events) == 0 {
		return 0, nil
	}
	// The newline ends any line that a full disk cut short.
	batch := bytes.NewBufferString("\n")
	encoder := json.NewEncoder(batch)
	for i, event := range events {
		if onlyCounted(event) {
			events[i] = Event{Time: event.Time, Kind: event.Kind, Session: event.Session, Agent: event.Agent, Project: event.Project, Shallow: event.Shallow, Start: event.Start}
		}
	}
	for _, event := range Masked(l, events) { // all at once, since masking begins with a look at every secret file
		if err := encoder.Encode(event.clipped()); err != nil {
			return 0, err
		}
	}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return 0, err
	}
	size := l.spoolSize()
	if size > spoolLimit {
		return size, nil
	}
	spool, err := l.lockSpool(os.O_CREATE | os.O_APPEND)
	if err != nil {
		return 0, err
	}
	n, err := spool.Write(batch.Bytes())
	spool.Close()
	l.announce(false)
	return size + int64(n), err
}

func onlyCounted(event Event) bool { return event.Kind == EventCall && event.Level == action.L0 }

func (l *Ledger) spoolSize() int64 {
	info, err := os.Stat(filepath.Join(l.dir, spoolName))
	if err != nil {
		return 0
	}
	return info.Size()
}

func (l *Ledger) lockSpool(flags int) (*os.File, error) {
	spool, err := os.OpenFile(filepath.Join(l.dir, spoolName), os.O_RDWR|flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(spool.Fd()), syscall.LOCK_EX); err != nil {
		spool.Close()
		return nil, err
	}
	return spool, nil
}

// A drain is what one transaction took from the spool.
type drain struct {
	content []byte
	spool   *os.File
}

// drainSpool moves the spool's notes into the chain.
// The spool is emptied only after the commit, so the transaction records what it
// took: a crash in between then repeats nothing.
func (l *Ledger) drainSpool(t *txn, d *drain) (err error) {
	if l.spoolSize() == 0 {
		return nil
	}
	d.spool, err = l.lockSpool(0)
	if err != nil {
		return err
	}
	content, err := io.ReadAll(d.spool)
	if err != nil {
		return err
	}
	// A large spool stays locked. Among busy sessions it would else gain a note during every commit, and never be emptied.
	if len(content) <= spoolBatch {
		_ = syscall.Flock(int(d.spool.Fd()), syscall.LOCK_UN)
	}
	d.content = content
	marker := func(taken []byte) string { return fmt.Sprint(len(taken), " ", t.key.seal(spoolMarker, string(taken))) }
	last, err := t.meta(spoolMarker)
	if err != nil {
		return err
	}
	var taken int
	_, _ = fmt.Sscan(last, &taken)
	if taken < 0 || taken > len(content) || marker(content[:taken]) != last {
		taken = 0
	}
	if err := t.logNotes(content[taken:]); err != nil {
		return err
	}
	return t.setMeta(spoolMarker, marker(content))
}

func (t *txn) logNotes(lines []byte) error {
	calls := map[int64]int{}
	for line := range bytes.Lines(lines) {
		var event Event
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		if event.Kind == EventCall {
			calls[hourOf(event.Time)]++
		}
		if onlyCounted(event) {
			t.tally(event)
			continue
		}
		event.Seal = "" // the spool is not sealed, so it vouches for no row
		if _, err := t.log(event); err != nil {
			return err
		}
	}
	for hour, count := range calls {
		if _, err := t.Exec(`INSERT INTO calls VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count`, hour, count); err != nil {
			return err
		}
	}
	return nil
}

// end truncates the spool if it holds exactly what was committed.
// Otherwise a later drain will.
func (d *drain) end(committed bool) {
	if d.spool == nil {
		return
	}
	defer d.spool.Close()
	if !committed || syscall.Flock(int(d.spool.Fd()), syscall.LOCK_EX) != nil {
		return
	}
	content, err := io.ReadAll(io.NewSectionReader(d.spool, 0, int64(len(d.content))+1))
	if err == nil && bytes.Equal(content, d.content) {
		_ = d.spool.Truncate(0)
	}
}
