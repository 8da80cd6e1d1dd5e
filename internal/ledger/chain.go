package ledger

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
)

// The two ends of the chain are sealed, so that cutting events off either end
// shows as surely as changing one in the middle.
const (
	baseLink = "base" // the last event that retention removed
	headLink = "head" // the newest event
)

// A link is a place in the chain.
type link struct {
	Seq  int64  `json:"seq"`
	Hash []byte `json:"hash"`
	Seal string `json:"seal"`
}

func (k key) sealLink(name string, l link) string {
	return k.seal(name, strconv.FormatInt(l.Seq, 10), string(l.Hash))
}

func (k key) next(previous link, at int64, body string) link {
	seq := previous.Seq + 1
	return link{Seq: seq, Hash: k.sum("event", string(previous.Hash), strconv.FormatInt(seq, 10), strconv.FormatInt(at, 10), body)}
}

func altered(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), ErrAltered)
}

func (t *txn) link(name string) (l link, err error) {
	value, err := t.meta(name)
	if err == nil && (json.Unmarshal([]byte(value), &l) != nil || l.Seal != t.key.sealLink(name, l)) {
		err = altered("the %s of the log", name)
	}
	return l, err
}

func (t *txn) setLink(name string, l link) error {
	l.Seal = t.key.sealLink(name, l)
	value, _ := json.Marshal(l)
	return t.setMeta(name, string(value))
}

// log adds a masked event to the chain and returns its Seq.
func (t *txn) log(event Event) (int64, error) {
	if t.head == nil {
		head, err := t.link(headLink)
		if err != nil {
			return 0, err
		}
		t.head = &head
	}
	if event.Time.IsZero() {
		event.Time = t.now
	}
	body, err := json.Marshal(event.clipped())
	if err != nil {
		return 0, err
	}
	t.tally(event)
	at := event.Time.UnixMilli()
	*t.head = t.key.next(*t.head, at, string(body))
	_, err = t.Exec(`INSERT INTO events VALUES (?, ?, ?, ?)`, t.head.Seq, at, string(body), t.head.Hash)
	return t.head.Seq, err
}

// Verified says how much Verify checked.
type Verified struct {
	Events   int64 `json:"events"`
	Pruned   int64 `json:"pruned"` // older events, removed by retention
	Requests int   `json:"requests"`
	Grants   int   `json:"grants"`
}

// Verify checks the whole chain, and that every request and grant is as its
// last event left it. A mismatch is ErrAltered.
func (l *Ledger) Verify() (v Verified, err error) {
	err = l.read(func(t *txn) error {
		seals, err := t.verifyChain(&v)
		if err != nil {
			return err
		}
		v.Requests, err = t.verifyRows(seals, "request", `SELECT id, body, seal, event FROM requests JOIN records USING (n)`, v.Pruned)
		if err != nil {
			return err
		}
		v.Grants, err = t.verifyRows(seals, "grant", `SELECT id, body, seal, event FROM grants`, v.Pruned)
		if err != nil {
			return err
		}
		for id := range seals {
			return altered("%s is in the log, and its row is gone", id)
		}
		return t.verifyAttachments()
	})
	return v, err
}

// verifyChain returns the last seal that the log holds for each id.
func (t *txn) verifyChain(v *Verified) (map[string]string, error) {
	at, err := t.link(baseLink)
	if err != nil {
		return nil, err
	}
	head, err := t.link(headLink)
	if err != nil {
		return nil, err
	}
	v.Pruned, v.Events = at.Seq, head.Seq-at.Seq
	seals := map[string]string{}
	_, err = collect(t, func(rows *sql.Rows) (none struct{}, err error) {
		var stored link
		var time int64
		var body, id, seal string
		if err := rows.Scan(&stored.Seq, &time, &body, &stored.Hash, &id, &seal); err != nil {
			return none, err
		}
		at = t.key.next(at, time, body)
		if at.Seq != stored.Seq || !bytes.Equal(at.Hash, stored.Hash) {
			return none, altered("event %d", at.Seq)
		}
		if seal != "" {
			seals[id] = seal
		}
		return none, nil
	}, `SELECT seq, at, body, hash, coalesce(iif(json_valid(body), body ->> 'id'), ''), coalesce(iif(json_valid(body), body ->> 'seal'), '') FROM events ORDER BY seq`)
	if err == nil && !bytes.Equal(at.Hash, head.Hash) {
		err = altered("the log ends at event %d, not %d", at.Seq, head.Seq)
	}
	return seals, err
}

// verifyRows checks sealed rows against the log, and takes them out of seals.
func (t *txn) verifyRows(seals map[string]string, what, query string, pruned int64) (int, error) {
	checked, err := collect(t, func(rows *sql.Rows) (none struct{}, err error) {
		var id, body, seal string
		var event int64
		if err := rows.Scan(&id, &body, &seal, &event); err != nil {
			return none, err
		}
		logged, inLog := seals[id]
		delete(seals, id)
		if seal != t.key.seal(what, body) || logged != seal && (inLog || event > pruned) {
			return none, altered("%s %s", what, id)
		}
		return none, nil
	}, query)
	return len(checked), err
}

// unseal decodes a row's body, if it is as wicket wrote it.
func (t *txn) unseal(what, id, body, seal string, into any) error {
	if seal != t.key.seal(what, body) {
		return altered("%s %s", what, id)
	}
	return json.Unmarshal([]byte(body), into)
}

// sealed encodes a row's body, and logs the event that changed it.
func (t *txn) sealed(what string, row any, event Event) (body, seal string, seq int64, err error) {
	encoded, err := json.Marshal(row)
	if err != nil {
		return "", "", 0, err
	}
	event.Seal, t.decided = t.key.seal(what, string(encoded)), true
	seq, err = t.log(event)
	return string(encoded), event.Seal, seq, err
}
