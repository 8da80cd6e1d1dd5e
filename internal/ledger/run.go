package ledger

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Run is what the log holds of one session, live or ended.
type Run struct {
	ID      string    `json:"session"`
	Agent   string    `json:"agent"`
	Project string    `json:"project"`
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	Calls   int       `json:"calls"`   // those of L0 included
	Logged  int       `json:"logged"`  // the calls above L0
	Failed  int       `json:"failed"`  // those of them that ended with a status other than 0
	Shallow bool      `json:"shallow"` // not all of its system calls were watched for what they reached

	hasProject bool // and not only a folder
}

// tally counts an event towards its session. What a person does later is no part of the session's time.
func (t *txn) tally(event Event) {
	switch event.Kind {
	case EventCall, EventAsked, EventRefused, EventSentBack, EventProbe, EventReached, EventOpened, EventDetached:
	default:
		return
	}
	if event.Session == "" {
		return
	}
	if t.runs == nil {
		t.runs = map[string]*Run{}
	}
	run := t.runs[event.Session]
	if run == nil {
		run = &Run{ID: event.Session, Agent: event.Agent, First: event.Time}
		t.runs[event.Session] = run
	}
	run.Project = cmp.Or(event.Project, run.Project, event.Dir)
	if event.Time.Before(run.First) {
		run.First = event.Time
	}
	if event.Time.After(run.Last) {
		run.Last = event.Time
	}
	if event.Kind == EventCall {
		run.Shallow, run.hasProject = run.Shallow || event.Shallow, true
	}
	if event.Kind != EventCall || event.Start {
		return
	}
	run.Calls++
	if !onlyCounted(event) {
		run.Logged++
		if event.Failed() {
			run.Failed++
		}
	}
}

func (t *txn) saveTallies() error {
	for _, run := range t.runs {
		// Calls always name the project. Another event may have given only its folder.
		_, err := t.Exec(`
			INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
				project = iif(? OR project = '', excluded.project, project),
				first = min(first, excluded.first), last = max(last, excluded.last), calls = calls + excluded.calls,
				logged = logged + excluded.logged, failed = failed + excluded.failed, shallow = shallow OR excluded.shallow`,
			run.ID, run.Agent, run.Project, run.First.UnixMilli(), run.Last.UnixMilli(), run.Calls, run.Logged, run.Failed, run.Shallow, run.hasProject)
		if err != nil {
			return err
		}
	}
	return nil
}

// A RunQuery selects sessions. A zero field selects everything.
type RunQuery struct {
	ID      string
	Project string
	Within  bool      // also the projects beneath Project
	Before  time.Time // by their last event
	Limit   int
}

// Runs returns sessions, the most recently active first.
func (l *Ledger) Runs(q RunQuery) (runs []Run, err error) {
	var where conditions
	where.add(q.ID != "", "id IN (?, ?)", q.ID, canonicalID("s_", q.ID))
	where.add(q.Project != "" && !q.Within, "project = ?", q.Project)
	where.add(q.Project != "" && q.Within, "instr(project || '/', ?) = 1", strings.TrimSuffix(q.Project, "/")+"/")
	where.add(!q.Before.IsZero(), "last < ?", q.Before.UnixMilli())
	err = l.read(func(t *txn) error {
		runs, err = collect(t, func(rows *sql.Rows) (run Run, err error) {
			var first, last int64
			err = rows.Scan(&run.ID, &run.Agent, &run.Project, &first, &last, &run.Calls, &run.Logged, &run.Failed, &run.Shallow)
			run.First, run.Last = time.UnixMilli(first), time.UnixMilli(last)
			return run, err
		}, `SELECT * FROM runs WHERE true`+where.sql+` ORDER BY last DESC, rowid DESC LIMIT ?`, append(where.args, cmp.Or(q.Limit, -1))...)
		return err
	})
	return runs, err
}

// Run returns a session by its id.
func (l *Ledger) Run(id string) (Run, error) {
	runs, err := l.Runs(RunQuery{ID: cmp.Or(id, "?")})
	if len(runs) == 0 {
		return Run{}, errors.Join(err, fmt.Errorf("session %s: %w; `wicket report --list` lists this project's", id, ErrNotFound))
	}
	return runs[0], err
}
