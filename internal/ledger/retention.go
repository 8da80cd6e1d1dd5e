package ledger

import (
	"database/sql"
	"errors"
	"strconv"
	"time"
)

// maxEvents bounds the log however long it is kept.
const maxEvents = 1_000_000

// Retain has this process remove, at most once an hour, what is older than so
// many days. A Ledger that was not told this removes nothing.
func (l *Ledger) Retain(days int) {
	const century = 36500
	l.keepFor.Store(int64(time.Duration(min(days, century)) * 24 * time.Hour))
}

// prune cuts the oldest events off the chain and moves its base up to them.
// A request or grant goes with its last event, unless it is still open.
func (t *txn) prune(keepFor time.Duration) error {
	if keepFor <= 0 {
		return nil
	}
	hour := strconv.FormatInt(hourOf(t.now), 10)
	if last, err := t.meta("pruned"); err != nil || last == hour {
		return err
	}
	if err := t.setMeta("pruned", hour); err != nil {
		return err
	}
	cutoff := t.now.Add(-keepFor)
	var base link
	err := t.QueryRow(`
		SELECT seq, hash FROM events WHERE seq <= max(
			coalesce((SELECT seq - 1 FROM events WHERE at >= ? ORDER BY seq LIMIT 1), (SELECT max(seq) FROM events)),
			(SELECT max(seq) FROM events) - ?)
		ORDER BY seq DESC LIMIT 1`, cutoff.UnixMilli(), maxEvents).Scan(&base.Seq, &base.Hash)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	// A card that nobody answered in all that time has no other end.
	if err := t.expireWhere(`kind = '' AND expires IS NULL AND event <= ?`, base.Seq); err != nil {
		return err
	}
	exec := func(statement string, args ...any) error {
		_, err := t.Exec(statement, args...)
		return err
	}
	return errors.Join(
		exec(`DELETE FROM events WHERE seq <= ?`, base.Seq),
		exec(`DELETE FROM requests WHERE event <= ? AND state != 'pending' AND coalesce(expires, 0) < ?`, base.Seq, t.now.UnixMilli()),
		exec(`DELETE FROM grants WHERE event <= ? AND expires < ?`, base.Seq, t.now.UnixMilli()),
		exec(`DELETE FROM calls WHERE hour < ?`, hourOf(cutoff)),
		exec(`DELETE FROM runs WHERE last < ?`, cutoff.UnixMilli()),
		t.setLink(baseLink, base),
	)
}
