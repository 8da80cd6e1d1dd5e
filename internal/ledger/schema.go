package ledger

import (
	"database/sql"
	"errors"
	"fmt"
)

// migrations[n] takes a ledger from format n to format n+1, which is kept in
// user_version. Only append here, and add a fixture of each format to testdata.
//
// A row's truth is its sealed JSON body. The other columns only find it.
var migrations = []string{`
CREATE TABLE meta (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE events (
	seq  INTEGER PRIMARY KEY,
	at   INTEGER NOT NULL,
	body TEXT NOT NULL,
	hash BLOB NOT NULL
);

-- Narrow, so that a search reads few pages.
CREATE TABLE requests (
	n       INTEGER PRIMARY KEY AUTOINCREMENT,
	id      TEXT NOT NULL UNIQUE,
	kind    TEXT NOT NULL,
	state   TEXT NOT NULL,
	session TEXT NOT NULL,
	binding TEXT NOT NULL,
	created INTEGER NOT NULL,
	expires INTEGER,
	event   INTEGER NOT NULL,
	search  TEXT NOT NULL
);
CREATE INDEX requests_by_binding ON requests (binding);
CREATE INDEX requests_pending ON requests (expires) WHERE state = 'pending';

CREATE TABLE records (
	n    INTEGER PRIMARY KEY REFERENCES requests ON DELETE CASCADE,
	seal TEXT NOT NULL,
	body TEXT NOT NULL
);

CREATE TABLE attachments (
	n    INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE,
	name TEXT NOT NULL,
	data BLOB NOT NULL,
	PRIMARY KEY (n, name)
);

CREATE TABLE grants (
	id      TEXT PRIMARY KEY,
	expires INTEGER NOT NULL,
	event   INTEGER NOT NULL,
	seal    TEXT NOT NULL,
	body    TEXT NOT NULL
);

CREATE TABLE sessions (id TEXT PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE calls (hour INTEGER PRIMARY KEY, count INTEGER NOT NULL);
`, `
ALTER TABLE events ADD COLUMN session TEXT AS (iif(json_valid(body), body ->> 'session', NULL));
ALTER TABLE events ADD COLUMN kind TEXT AS (iif(json_valid(body), body ->> 'kind', NULL));
ALTER TABLE events ADD COLUMN id TEXT AS (iif(json_valid(body), body ->> 'id', NULL));
CREATE INDEX events_by_session ON events (session, kind);
CREATE INDEX events_by_id ON events (id);

-- A tally of each session's events, so that none has to be read to list or sum up a session.
CREATE TABLE runs (
	id      TEXT PRIMARY KEY,
	agent   TEXT NOT NULL,
	project TEXT NOT NULL,
	first   INTEGER NOT NULL,
	last    INTEGER NOT NULL,
	calls   INTEGER NOT NULL,
	logged  INTEGER NOT NULL,
	failed  INTEGER NOT NULL,
	shallow INTEGER NOT NULL
);
CREATE INDEX runs_by_time ON runs (last);
INSERT INTO runs
	SELECT session, coalesce(max(body ->> 'agent'), ''), coalesce(min(body ->> 'dir'), ''), min(at), max(at), sum(kind = 'call'), sum(kind = 'call'), 0, true
	FROM events WHERE session IS NOT NULL AND kind IN ('call', 'asked', 'refused', 'sent-back', 'probe') GROUP BY session;

ALTER TABLE requests ADD COLUMN status TEXT NOT NULL DEFAULT '';
UPDATE requests SET
	status = CASE
		WHEN state != 'decided' OR kind != '' THEN state
		WHEN body ->> '$.decision.word' = 'why' THEN 'sent-back'
		WHEN body ->> '$.decision.word' = 'no' THEN 'denied'
		WHEN body ->> 'used' IS NOT NULL THEN 'used'
		WHEN body ->> 'revoked' IS NOT NULL THEN 'revoked'
		ELSE 'approved' END,
	search = search || iif(octet_length(body ->> 'command') > 500, ' ' || lower(body ->> 'command'), '')
	FROM records WHERE records.n = requests.n AND json_valid(body);
`}

// migrate brings the database to the last format, all or nothing, and checks
// that the key is the one that it was written with.
func (s *store) migrate(steps []string) error {
	format, err := formatOf(s.db.QueryRow, len(steps))
	if err != nil {
		return err
	}
	if format < len(steps) {
		if err := s.upgrade(steps); err != nil {
			return err
		}
	}
	var check string
	if err := s.db.QueryRow(`SELECT value FROM meta WHERE name = 'key'`).Scan(&check); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if check != s.key.seal("key") {
		return fmt.Errorf("%w: %s is not the key that it was written with", ErrAltered, keyFile)
	}
	return nil
}

func (s *store) upgrade(steps []string) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	// Another process may have got here first.
	format, err := formatOf(tx.QueryRow, len(steps))
	if err != nil {
		return err
	}
	for _, step := range steps[format:] {
		if _, err := tx.Exec(step); err != nil {
			return err
		}
	}
	if format == 0 {
		t := &txn{Tx: tx, key: s.key}
		if err := errors.Join(t.setMeta("key", s.key.seal("key")), t.setLink(headLink, link{}), t.setLink(baseLink, link{})); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(steps))); err != nil {
		return err
	}
	return tx.Commit()
}

func formatOf(query func(string, ...any) *sql.Row, newest int) (int, error) {
	var format int
	if err := query("PRAGMA user_version").Scan(&format); err != nil {
		return 0, err
	}
	if format < 0 || format > newest {
		return 0, fmt.Errorf("the ledger has format %d, and this wicket reads up to %d; upgrade wicket", format, newest)
	}
	return format, nil
}

// meta returns a stored value, or "" if there is none.
func (t *txn) meta(name string) (value string, err error) {
	err = t.QueryRow(`SELECT coalesce((SELECT value FROM meta WHERE name = ?), '')`, name).Scan(&value)
	return value, err
}

func (t *txn) setMeta(name, value string) error {
	_, err := t.Exec(`INSERT OR REPLACE INTO meta VALUES (?, ?)`, name, value)
	return err
}
