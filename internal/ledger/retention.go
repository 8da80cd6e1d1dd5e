package ledger

import (
	"database/sql"
	"errors"
	"strconv"
	"time"
)

// maxEvents bounds the log however long it is kept.
const maxEvents = 1_000_000

type retention struct {
	period    time.Duration
	collector string
}

// Retain has this process remove, at most once an hour, what is older than so many days,
// and has reached the collector if one is named. A Ledger that was not told this removes nothing.
func (l *Ledger) Retain(days int, collector string) {
	const century = 36500
	l.keep.Store(&retention{time.Duration(min(days, century)) * 24 * time.Hour, collector})
}

// prune cuts the oldest events off the chain and moves its base up to them.
// A request or grant goes with its last event, unless it is still open.
func (t *txn) prune(keep *retention) error {
	if keep == nil || keep.period <= 0 {
		return nil
	}
	hour := strconv.FormatInt(hourOf(t.now), 10)
	if last, err := t.meta("pruned"); err != nil || last == hour {
		return err
	}
	if err := t.setMeta("pruned", hour); err != nil {
		return err
	}
	cutoff := t.now.Add(-keep.period)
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
	if keep.collector != "" {
		base, err = t.lastDelivered(keep.collector, base.Seq)
		if err != nil {
			return err
		}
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

// lastDelivered returns the newest link, up to a Seq, that a collector has no more need of.
func (t *txn) lastDelivered(collector string, upTo int64) (last link, err error) {
	delivered, err := t.delivery(collector)
	if err != nil {
		return last, err
	}
	err = t.QueryRow(`SELECT seq, hash FROM events WHERE seq <= ? ORDER BY seq DESC LIMIT 1`, min(upTo, delivered.Through)).Scan(&last.Seq, &last.Hash)
	if errors.Is(err, sql.ErrNoRows) {
		return t.link(baseLink)
	}
	return last, err
}
