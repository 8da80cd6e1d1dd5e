package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"wicket/internal/action"
)

// A live session is a file that its process keeps locked. Starting one needs no
// database, and the lock ends with the process however that ends. What a person
// changes afterwards is a row.
const sessionsDir = "sessions"

// A Session is one run of an agent.
type Session struct {
	ID      string    `json:"id"`
	Agent   string    `json:"agent"`
	Dir     string    `json:"dir"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`

	Mode      action.Mode `json:"mode"`
	ModeUntil time.Time   `json:"mode_until,omitzero"`  // zero: for the rest of the session
	ModeAfter action.Mode `json:"mode_after,omitempty"` // the mode from then on
	ClearedAt time.Time   `json:"cleared_at,omitzero"`  // suspect output before this no longer counts
}

// ModeAt returns the mode in force at a time.
func (s Session) ModeAt(t time.Time) action.Mode {
	if !s.ModeUntil.IsZero() && !t.Before(s.ModeUntil) {
		return s.ModeAfter
	}
	return s.Mode
}

func (l *Ledger) sessionPath(id string) string { return filepath.Join(l.dir, sessionsDir, id) }

// StartSession lists a session as live, until EndSession or the end of this process.
func (l *Ledger) StartSession(s Session) error {
	if s.Started.IsZero() {
		s.Started = l.now()
	}
	body, _ := json.Marshal(s)
	path := l.sessionPath(s.ID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return l.explain(err)
	}
	file, err := os.OpenFile(draftOf(path), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return l.explain(err)
	}
	_, err = file.Write(body)
	if err == nil {
		err = errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), os.Rename(file.Name(), path))
	}
	if err != nil {
		file.Close()
		os.Remove(file.Name())
		return l.explain(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sessions[s.ID] = file
	return nil
}

// EndSession takes a session that this process started off the list.
func (l *Ledger) EndSession(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endSession(id)
}

func (l *Ledger) endSession(id string) {
	if file, ok := l.sessions[id]; ok {
		os.Remove(l.sessionPath(id))
		file.Close()
		delete(l.sessions, id)
	}
}

// started returns a live session as it began, and removes a dead one's file.
func (l *Ledger) started(id string) (s Session, live bool) {
	if id != filepath.Base(id) || strings.HasPrefix(id, ".") {
		return s, false
	}
	file, err := os.Open(l.sessionPath(id))
	if err != nil {
		return s, false
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		os.Remove(file.Name())
		return s, false
	}
	body, _ := io.ReadAll(file)
	return s, json.Unmarshal(body, &s) == nil
}

func (l *Ledger) session(t *txn, id string) (Session, error) {
	s, live := l.started(id)
	if !live {
		return s, fmt.Errorf("session %s: %w", id, ErrNotFound)
	}
	var changed []byte
	if err := t.QueryRow(`SELECT (SELECT body FROM sessions WHERE id = ?)`, id).Scan(&changed); err != nil || changed == nil {
		return s, err
	}
	s = Session{}
	return s, json.Unmarshal(changed, &s)
}

// Session returns a live session, with what a person has set since it began.
func (l *Ledger) Session(id string) (s Session, err error) {
	err = l.transact(true, func(t *txn) error {
		s, err = l.session(t, id)
		return err
	})
	return s, err
}

// IsLive reports whether a session's agent, or anything that it started, still runs.
func (l *Ledger) IsLive(id string) bool {
	_, live := l.started(id)
	return live
}

// HasAgent reports whether a session's agent itself still runs.
func (l *Ledger) HasAgent(id string) bool {
	runs := l.IsLive(id)
	if runs {
		_, _ = l.Events(Filter{Session: id, Kinds: []EventKind{EventDetached}}, func(Event) error { // unread, it is taken to run
			runs = false
			return nil
		})
	}
	return runs
}

// Sessions returns the live sessions, oldest first.
func (l *Ledger) Sessions() ([]Session, error) {
	entries, _ := os.ReadDir(filepath.Join(l.dir, sessionsDir))
	var live []Session
	for _, entry := range entries {
		if s, err := l.Session(entry.Name()); err == nil {
			live = append(live, s)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	slices.SortFunc(live, func(a, b Session) int { return a.Started.Compare(b.Started) })
	return live, nil
}

// SetMode changes a live session's mode: for a time, or with zero for good.
func (l *Ledger) SetMode(id string, mode action.Mode, period time.Duration, by string) (Session, error) {
	return l.changeSession(id, Event{Kind: EventMode, By: by}, func(s *Session, event *Event, now time.Time) {
		lasting := s.Mode
		if !s.ModeUntil.IsZero() {
			lasting = s.ModeAfter
		}
		s.Mode, s.ModeUntil, s.ModeAfter = mode, time.Time{}, ""
		event.Detail = string(mode)
		if period > 0 {
			s.ModeUntil, s.ModeAfter = now.Add(period), lasting
			event.Detail += " for " + period.String()
		}
	})
}

// Clear ends the caution that suspect output put a live session under.
func (l *Ledger) Clear(id, by string) (Session, error) {
	return l.changeSession(id, Event{Kind: EventCleared, By: by}, func(s *Session, _ *Event, now time.Time) { s.ClearedAt = now })
}

func (l *Ledger) changeSession(id string, event Event, change func(*Session, *Event, time.Time)) (s Session, err error) {
	err = l.write(func(t *txn) error {
		s, err = l.session(t, id)
		if err != nil {
			return err
		}
		change(&s, &event, t.now)
		body, _ := json.Marshal(s)
		if _, err := t.Exec(`INSERT OR REPLACE INTO sessions VALUES (?, ?)`, id, string(body)); err != nil {
			return err
		}
		event.Session, event.Agent, event.Dir, event.Mode, t.decided = id, s.Agent, s.Dir, s.ModeAt(t.now), true
		if _, err := t.log(Masked(l, event)); err != nil {
			return err
		}
		return l.forgetEndedSessions(t)
	})
	return s, err
}

func (l *Ledger) forgetEndedSessions(t *txn) error {
	entries, err := os.ReadDir(filepath.Join(l.dir, sessionsDir))
	if err != nil {
		return err
	}
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.Name()
	}
	list, _ := json.Marshal(ids)
	_, err = t.Exec(`DELETE FROM sessions WHERE id NOT IN (SELECT value FROM json_each(?))`, string(list))
	return err
}
