package ledger

import (
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"wicket/internal/action"
)

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	EventCall      EventKind = "call"      // a tool call ran
	EventDropped   EventKind = "dropped"   // it threw work away
	EventPushed    EventKind = "pushed"    // it pushed with git
	EventDetached  EventKind = "detached"  // the agent ended, and left processes running
	EventProbe     EventKind = "probe"     // the probe marked output
	EventReached   EventKind = "reached"   // a program reached a host
	EventOpened    EventKind = "opened"    // a program opened a secret file
	EventRefused   EventKind = "refused"   // by a rule, the mode or a changed target
	EventSentBack  EventKind = "sent-back" // for a statement
	EventAsked     EventKind = "asked"
	EventApproved  EventKind = "approved"
	EventDenied    EventKind = "denied"
	EventDecided   EventKind = "decided" // a review
	EventDiscarded EventKind = "discarded"
	EventWithdrawn EventKind = "withdrawn"
	EventExpired   EventKind = "expired"
	EventUsed      EventKind = "used" // an approval or a grant released an action
	EventTold      EventKind = "told" // a late refusal reached the agent
	EventRevoked   EventKind = "revoked"
	EventGranted   EventKind = "granted"
	EventMode      EventKind = "mode"
	EventCleared   EventKind = "cleared"
)

// EventKinds lists every kind of event.
func EventKinds() []EventKind {
	return []EventKind{
		EventCall, EventDropped, EventPushed, EventDetached, EventProbe, EventReached, EventOpened,
		EventRefused, EventSentBack, EventAsked, EventApproved, EventDenied, EventDecided,
		EventDiscarded, EventWithdrawn, EventExpired, EventUsed, EventTold, EventRevoked, EventGranted, EventMode, EventCleared,
	}
}

// maxEventText bounds an event's texts. A request's own row keeps all of them.
const maxEventText = 4096

// An Event is one line of the log.
type Event struct {
	Seq     int64          `json:"seq,omitempty"`
	Time    time.Time      `json:"time"`
	Kind    EventKind      `json:"kind"`
	ID      string         `json:"id"`    // the request or grant, if there is one
	State   State          `json:"state"` // the request's, after this event
	Session string         `json:"session,omitempty"`
	Agent   string         `json:"agent,omitempty"`
	Project string         `json:"project,omitempty"`
	Dir     string         `json:"dir,omitempty"`
	Level   action.Level   `json:"level"`
	Rule    string         `json:"rule,omitempty"`
	Command string         `json:"command,omitempty"`
	Detail  string         `json:"detail,omitempty"` // a reason, or the marked text
	By      string         `json:"by,omitempty"`
	Mode    action.Mode    `json:"mode,omitempty"`
	Exit    *int           `json:"exit,omitempty"`    // of a call or a refusal, where it is known
	Counts  map[string]int `json:"counts,omitempty"`  // of a call: programs run, files written, and so on
	Shallow bool           `json:"shallow,omitempty"` // of a call: its system calls were not seen
	Start   bool           `json:"start,omitempty"`   // of a call: it is the agent's own start, and is not counted
	Program string         `json:"program,omitempty"` // that reached Host or opened Path
	Host    string         `json:"host,omitempty"`
	Sent    int64          `json:"sent,omitempty"` // bytes, so far
	Path    string         `json:"path,omitempty"`
	Seal    string         `json:"seal,omitempty"` // of the request's or grant's row, as this event left it
}

func (e Event) clipped() Event {
	e.Command, e.Detail = clip(e.Command, maxEventText), clip(e.Detail, maxEventText)
	return e
}

// Failed reports whether the event has an exit status other than 0.
func (e Event) Failed() bool { return e.Exit != nil && *e.Exit != 0 }

// Log writes an event, which is on disk when Log returns.
func (l *Ledger) Log(event Event) error {
	event = Masked(l, event)
	return l.write(func(t *txn) error {
		_, err := t.log(event)
		return err
	})
}

// A Filter selects events. A zero field selects everything.
type Filter struct {
	After   int64 // only events past this Seq
	Since   time.Time
	Kinds   []EventKind
	Level   action.Level // at least
	Session string
	Agent   string
	ID      string
	Rule    string // a glob
	Dir     string // at or under
	Text    string // in the command, detail, host, path or program, in either case
	Last    int    // only the newest so many
}

func (f Filter) conditions() conditions {
	var where conditions
	kinds, _ := json.Marshal(f.Kinds)
	where.add(!f.Since.IsZero(), "at >= ?", f.Since.UnixMilli())
	where.add(len(f.Kinds) > 0, "kind IN (SELECT value FROM json_each(?))", string(kinds))
	where.add(f.Level > action.L0, "body ->> 'level' >= ?", f.Level.String())
	where.add(f.Session != "", "session = ?", f.Session)
	where.add(f.Agent != "", "body ->> 'agent' = ?", f.Agent)
	where.add(f.ID != "", "id IN (?, ?)", canonicalID("r_", f.ID), canonicalID("g_", f.ID))
	where.add(f.Rule != "", "body ->> 'rule' GLOB ?", f.Rule)
	where.add(f.Dir != "", "instr((body ->> 'dir') || '/', rtrim(?, '/') || '/') = 1", f.Dir)
	where.add(f.Text != "", "instr(lower(concat_ws(' ', body ->> 'command', body ->> 'detail', body ->> 'host', body ->> 'path', body ->> 'program')), lower(?))", f.Text)
	return where
}

// Events calls each for the events that a filter selects, oldest first. It
// returns the Seq that it read up to, from which a follower goes on. It reads
// a page at a time, so a slow reader holds neither memory nor the database.
func (l *Ledger) Events(filter Filter, each func(Event) error) (int64, error) {
	const pageSize = 1000
	where, after := filter.conditions(), filter.After
	var end int64
	err := l.read(func(t *txn) error {
		if err := t.QueryRow(`SELECT coalesce(max(seq), 0) FROM events`).Scan(&end); err != nil || filter.Last <= 0 {
			return err
		}
		return t.QueryRow(`SELECT coalesce(min(seq) - 1, ?) FROM (SELECT seq FROM events WHERE seq > ?`+where.sql+` ORDER BY seq DESC LIMIT ?)`,
			slices.Concat([]any{end, after}, where.args, []any{filter.Last})...).Scan(&after)
	})
	for err == nil {
		var page []Event
		err = l.transact(true, func(t *txn) (err error) {
			page, err = collect(t, scanEvent, `SELECT seq, body FROM events WHERE seq > ? AND seq <= ?`+where.sql+` ORDER BY seq LIMIT ?`,
				slices.Concat([]any{after, end}, where.args, []any{pageSize})...)
			return err
		})
		for _, event := range page {
			if err := each(event); err != nil {
				return after, err
			}
			after = event.Seq
		}
		if len(page) < pageSize {
			break
		}
	}
	return end, err
}

func scanEvent(rows *sql.Rows) (event Event, err error) {
	var seq int64
	var body []byte
	if err := rows.Scan(&seq, &body); err != nil {
		return event, err
	}
	if json.Unmarshal(body, &event) != nil {
		return event, altered("event %d", seq)
	}
	event.Seq = seq
	return event, nil
}

// Calls returns how many tool calls were noted since a time, L0 included.
// They are counted by the hour.
func (l *Ledger) Calls(since time.Time) (count int, err error) {
	err = l.read(func(t *txn) error {
		return t.QueryRow(`SELECT coalesce(sum(count), 0) FROM calls WHERE hour >= ?`, hourOf(since)).Scan(&count)
	})
	return count, err
}

func hourOf(t time.Time) int64 { return t.Unix() / 3600 }
