package ledger

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"wicket/internal/action"
)

// ErrNotFound says that no request, grant or live session has that id.
var ErrNotFound = errors.New("not found")

// State is where a request stands: pending, or one of the four outcomes.
type State string

// The states.
const (
	Pending   State = "pending"
	Decided   State = "decided"
	Discarded State = "discarded" // stop the whole task
	Withdrawn State = "withdrawn"
	Expired   State = "expired"
)

// Via is the way that a decision was made.
type Via string

// The ways to decide. The first three are a person's.
const (
	ViaCard     Via = "card"
	ViaCLI      Via = "cli"
	ViaWeb      Via = "web"
	ViaGrant    Via = "grant"
	ViaMode     Via = "mode"
	ViaReviewer Via = "reviewer"
)

// An Operator is who decides, and how.
type Operator struct {
	By  string `json:"by"`
	Via Via    `json:"via,omitempty"`
}

// IsPerson reports whether a person gave the answer.
func (o Operator) IsPerson() bool { return o.Via == ViaCard || o.Via == ViaCLI || o.Via == ViaWeb }

// A Decision is how a request ended. Word is empty if it was withdrawn, and
// for a decided review, whose answer is an attachment.
type Decision struct {
	action.Answer
	Operator
	At    time.Time `json:"at"`
	Until time.Time `json:"until,omitzero"` // the end of the window
}

// A Stamp says who did something, and when.
type Stamp struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
}

// A Record is a request with all that became of it: a command that needs
// approval, or, if it has a Kind, a review. It holds its own window, mode and
// rules version (in Verdict), so it reads the same after the settings change.
type Record struct {
	action.Request
	State   State       `json:"state"`
	Kind    string      `json:"kind,omitempty"`
	Title   string      `json:"title,omitempty"`
	Project string      `json:"project,omitempty"`
	Mode    action.Mode `json:"mode,omitempty"`
	Expires time.Time   `json:"expires,omitzero"` // if still pending then

	WindowSeconds float64 `json:"window_seconds,omitempty"` // how long an answer is good for
	Binding       string  `json:"binding,omitempty"`        // keyed hash of the exact command and its directory

	Decision *Decision `json:"decision,omitempty"`
	Used     *Stamp    `json:"used,omitempty"` // the answer reached a session
	Revoked  *Stamp    `json:"revoked,omitempty"`
	Refused  string    `json:"refused,omitempty"` // why wicket did not act on the approval

	PayloadSeal string `json:"payload_seal,omitempty"`
	ResultSeal  string `json:"result_seal,omitempty"`

	// Cursor is its place in the history, for Query.Before.
	Cursor int64 `json:"-"`
}

// IsReview reports whether the record is a review rather than a command.
func (r *Record) IsReview() bool { return r.Kind != "" }

// Window returns how long an answer is good for.
func (r *Record) Window() time.Duration { return time.Duration(r.WindowSeconds * float64(time.Second)) }

// Approved reports whether the answer was yes, whatever became of it since.
func (r *Record) Approved() bool {
	return r.State == Decided && (r.Decision.Word == action.Confirm || r.Decision.Word == action.Allow)
}

// Permit returns what an answer to the request stands for.
func (r *Record) Permit() *action.Permit {
	p := &action.Permit{Reach: r.Verdict.Claims(), Allow: r.Approved()}
	if r.Decision != nil {
		p.Until = r.Decision.Until
	}
	if r.Statement != nil {
		p.Limits = r.Statement.Limits
	}
	return p
}

// live reports whether an answer still waits for the command to be tried again.
func (r *Record) live(now time.Time) bool {
	return r.Decision != nil && r.Used == nil && r.Revoked == nil && r.Refused == "" && now.Before(r.Decision.Until)
}

// Status refines State into a word for a person: approved, used, revoked,
// refused, lapsed, denied or sent-back.
func (r *Record) Status(now time.Time) string {
	switch {
	case r.State != Decided || r.IsReview():
		return string(r.State)
	case r.Decision.Word == action.Why:
		return "sent-back"
	case !r.Approved():
		return "denied"
	case r.Used != nil:
		return "used"
	case r.Revoked != nil:
		return "revoked"
	case r.Refused != "":
		return "refused"
	case !r.live(now):
		return "lapsed"
	}
	return "approved"
}

// Exit returns the exit status that stands for the record's outcome.
func (r *Record) Exit() int {
	switch {
	case r.State == Pending:
		return action.ExitPending
	case r.State == Withdrawn:
		return action.ExitWithdrawn
	case r.State == Expired:
		return action.ExitExpired
	case r.State == Discarded:
		return action.ExitDiscarded
	case r.IsReview() || r.Approved():
		return 0
	case r.Decision.Word == action.Why:
		return action.ExitStatement
	}
	return action.ExitDenied
}

// Summary is the record in one phrase: a review's title, or the command.
func (r *Record) Summary() string { return cmp.Or(r.Title, r.Request.Summary()) }

func (r *Record) event(kind EventKind) Event {
	top := r.Verdict.Top()
	return Event{
		Kind: kind, ID: r.ID, State: r.State, Session: r.Session, Agent: r.Agent, Project: r.Project, Dir: r.Dir,
		Level: top.Level, Rule: top.Rule, Command: r.Summary(), Mode: r.Mode,
	}
}

func (r *Record) searchText() string {
	words := []string{r.ID, r.Kind, r.Agent, r.Verdict.Top().Rule, r.Dir, r.Title, r.Command}
	if r.Decision != nil {
		words = append(words, r.Decision.Reason)
	}
	return strings.ToLower(strings.Join(words, " "))
}

// canonicalID lets a person type an id in either case, and without its prefix.
func canonicalID(prefix, id string) string {
	return prefix + strings.ToUpper(strings.TrimPrefix(strings.ToLower(id), prefix))
}

func (t *txn) records(clauses string, args ...any) ([]*Record, error) {
	return collect(t, func(rows *sql.Rows) (*Record, error) {
		var r Record
		var id, body, seal string
		if err := rows.Scan(&r.Cursor, &id, &body, &seal); err != nil {
			return nil, err
		}
		if err := t.unseal("request", id, body, seal, &r); err != nil || r.ID == id {
			return &r, err
		}
		return nil, altered("request %s", id)
	}, `SELECT n, id, body, seal FROM requests CROSS JOIN records USING (n) WHERE `+clauses, args...)
}

func (t *txn) record(id string) (*Record, error) {
	found, err := t.records(`id = ?`, canonicalID("r_", id))
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("request %s: %w; `wicket pending` lists those that wait", id, ErrNotFound)
	}
	return found[0], nil
}

// create gives a masked record its id, and makes it pending.
func (t *txn) create(r *Record) (err error) {
	r.Created, r.State = t.now, Pending
	r.ID, err = t.newID("requests", "r_")
	return err
}

// save stores a record, and logs the event that changed it.
func (t *txn) save(r *Record, event Event) error {
	body, seal, seq, err := t.sealed("request", r, event)
	if err != nil {
		return err
	}
	// The column holds whichever deadline is next: retention spares an open window.
	deadline := r.Expires
	if r.Decision != nil {
		deadline = r.Decision.Until
	}
	err = t.QueryRow(`
		INSERT INTO requests (id, kind, state, session, binding, created, expires, event, search, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, expires = excluded.expires, event = excluded.event, search = excluded.search, status = excluded.status
		RETURNING n`,
		r.ID, r.Kind, string(r.State), r.Session, r.Binding, r.Created.UnixMilli(),
		sql.NullInt64{Int64: deadline.UnixMilli(), Valid: !deadline.IsZero()}, seq, r.searchText(), r.Status(t.now)).Scan(&r.Cursor)
	if err == nil {
		_, err = t.Exec(`INSERT OR REPLACE INTO records VALUES (?, ?, ?)`, r.Cursor, seal, body)
	}
	return err
}

func (t *txn) anyDue() (due bool) {
	_ = t.QueryRow(`SELECT EXISTS (SELECT 1 FROM requests WHERE state = 'pending' AND expires <= ?)`, t.now.UnixMilli()).Scan(&due)
	return due
}

func (t *txn) expire() error { return t.expireWhere(`expires <= ?`, t.now.UnixMilli()) }

func (t *txn) expireWhere(condition string, args ...any) error {
	due, err := t.records(`state = 'pending' AND `+condition, args...)
	for _, r := range due {
		r.State = Expired
		err = errors.Join(err, t.save(r, r.event(EventExpired)))
	}
	return err
}
