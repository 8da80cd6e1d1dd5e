package ledger

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// EventAltered stands in for an event that can no longer be read, so that it holds up none of the later ones.
const EventAltered EventKind = "altered"

// A Delivery says how far the log has reached one collector. Events never change, so one number tells what is left.
type Delivery struct {
	Through int64     `json:"through"` // the last event that it has answered for
	At      time.Time `json:"at,omitzero"`

	Rejected  int64  `json:"rejected,omitempty"`  // events that it took, and said that it threw away
	Stripped  int64  `json:"stripped,omitempty"`  // events that it took only without their texts
	Complaint string `json:"complaint,omitempty"` // its last word on either

	Failure *Failure `json:"failure,omitempty"` // of the last attempt
}

// A Failure is shared by every sender, so that many sessions try no more often than one.
type Failure struct {
	Cause   string    `json:"cause"`
	At      time.Time `json:"at"`
	InARow  int       `json:"in_a_row"`
	Until   time.Time `json:"until"`             // the next attempt
	Asked   bool      `json:"asked,omitempty"`   // the collector itself named that time
	Lasting bool      `json:"lasting,omitempty"` // the same request would fail again
}

func deliveryName(collector string) string { return "delivery " + collector }

func (t *txn) delivery(collector string) (d Delivery, err error) {
	value, err := t.meta(deliveryName(collector))
	if json.Unmarshal([]byte(value), &d) != nil {
		return Delivery{}, err // to send again loses nothing
	}
	return d, err
}

// Delivery returns how far the log has reached a collector, and how many events wait for it.
func (l *Ledger) Delivery(collector string) (d Delivery, waiting int64, err error) {
	err = l.read(func(t *txn) error {
		d, err = t.delivery(collector)
		if err != nil {
			return err
		}
		return t.QueryRow(`SELECT coalesce((SELECT max(seq) FROM events) - (SELECT min(seq) FROM events WHERE seq > ?) + 1, 0)`, d.Through).Scan(&waiting)
	})
	return d, waiting, err
}

// LastDelivery is Delivery without the count, and so without a write.
func (l *Ledger) LastDelivery(collector string) (d Delivery, err error) {
	err = l.transact(true, func(t *txn) error {
		d, err = t.delivery(collector)
		return err
	})
	return d, err
}

// SaveDelivery stores how far the log has reached a collector.
func (l *Ledger) SaveDelivery(collector string, d Delivery) error {
	value, _ := json.Marshal(d)
	return l.transact(false, func(t *txn) error { return t.setMeta(deliveryName(collector), string(value)) })
}

// An Entry is an event with an id that no other has, in any ledger. A Seq comes again once a backup is restored.
type Entry struct {
	Event
	UID string
}

// Entries returns up to limit events past a Seq, oldest first.
func (l *Ledger) Entries(after int64, limit int) (entries []Entry, err error) {
	const uidSize = 16
	err = l.transact(true, func(t *txn) error {
		entries, err = collect(t, func(rows *sql.Rows) (entry Entry, err error) {
			var seq, at int64
			var body, hash []byte
			err = rows.Scan(&seq, &at, &body, &hash)
			if json.Unmarshal(body, &entry.Event) != nil {
				entry.Event = Event{Kind: EventAltered, Time: time.UnixMilli(at)}
			}
			entry.Seq, entry.UID = seq, hex.EncodeToString(hash[:min(len(hash), uidSize)])
			return entry, err
		}, `SELECT seq, at, body, hash FROM events WHERE seq > ? ORDER BY seq LIMIT ?`, after, limit)
		return err
	})
	return entries, err
}

// ID tells this ledger from all others, and says nothing of its key.
func (l *Ledger) ID() (string, error) {
	s, err := l.open()
	if err != nil {
		return "", err
	}
	return s.key.seal("id")[:32], nil
}

// A Role is held by one process at a time, and ends with that process however it ends.
type Role string

// The roles in delivering the log.
const (
	Sender     Role = "export.lock"
	NextSender Role = "export-next.lock" // an ended session that waits to be the sender
)

// Take returns how to give a role up again, or nil if another holds it. It does not make the ledger's folder.
func (l *Ledger) Take(role Role) (release func(), err error) {
	file, err := os.OpenFile(filepath.Join(l.dir, string(role)), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, l.explain(err)
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return func() { file.Close() }, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, l.explain(err)
}
