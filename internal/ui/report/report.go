// Package report answers what an agent did in one session, from the ledger and the timeline.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"wicket/internal/guard"
	"wicket/internal/ledger"
	"wicket/internal/session"
	"wicket/internal/timeline"
)

// A Report is one session's. Its texts are masked, and not escaped.
type Report struct {
	ledger.Run
	Running bool      `json:"running"` // the agent has not ended
	Asked   int       `json:"asked"`   // how often the person was
	Waiting []Request `json:"waiting"` // in this project, from any session
	timeline.Summary
	Discarded []Happening `json:"discarded"`
	Pushes    []Happening `json:"pushes"`
	Hosts     []Contact   `json:"hosts"`
	Secrets   []Contact   `json:"secrets"`
	Suspect   []Happening `json:"suspect"`
	Refused   []Happening `json:"refused"`
	Daemons   []Daemon    `json:"daemons"`
	// Gap says why the timeline's part is missing, if it is.
	Gap string `json:"gap,omitempty"`

	latest bool // of its project
	short  func(path string) string
}

// A Request waits for the person.
type Request struct {
	ID      string `json:"id"`
	Session string `json:"session,omitempty"`
	Kind    string `json:"kind,omitempty"` // of a review
	Summary string `json:"summary"`
	Runs    bool   `json:"runs"` // its session has ended, and `approve --run` can run it
}

// A Happening is one event of the log.
type Happening struct {
	ID      string    `json:"id,omitempty"`
	Time    time.Time `json:"time"`
	Command string    `json:"command"`
	Detail  string    `json:"detail,omitempty"`
	Failed  bool      `json:"failed,omitempty"` // its tool call ended with a status other than 0
}

// A Contact is a host that programs reached, or a secret file that they opened.
type Contact struct {
	Name     string   `json:"name"`
	Programs []string `json:"programs"`
	Sent     int64    `json:"sent,omitempty"` // bytes
}

// The most files whose lines are counted: in a report, and where a shell is waiting for its prompt.
const (
	Thorough = 5000
	Quick    = 500
)

// StepsFrom returns a time before which a session has no steps. A step begins a moment before it is logged, at most.
func StepsFrom(run ledger.Run) time.Time { return run.First.Add(-time.Minute) }

// Of makes a session's report. s is any session of the same project, and lends its stores and its knowledge of secrets.
func Of(s *session.Session, run ledger.Run, mostCounted int) (*Report, error) {
	r := &Report{Run: run, short: s.Rules.Facts().Short}
	summed := make(chan error)
	go func() {
		var err error
		r.Summary, err = s.Timeline.Summarise(timeline.Selection{Project: run.Project, Session: run.ID, Since: "start", From: StepsFrom(run)}, mostCounted)
		summed <- err
	}()
	detached, err := r.readEvents(s.Ledger)
	if err == nil {
		err = r.readWaiting(s.Ledger)
	}
	latest, _ := Latest(s.Ledger, run.Project)
	r.latest, r.Daemons = latest.ID == run.ID, []Daemon{}
	if live, err := s.Ledger.Session(run.ID); err == nil {
		r.Running, r.Daemons = !detached, daemonsOf(live.PID, detached)
	}
	if gap := <-summed; gap != nil {
		r.Gap = gap.Error()
	}
	for i := range r.Commits {
		r.Commits[i].Subject = s.Secrets.Mask(r.Commits[i].Subject)
	}
	for i := range r.Daemons {
		r.Daemons[i].Command, r.Daemons[i].name = s.Secrets.Mask(r.Daemons[i].Command), s.Secrets.Mask(r.Daemons[i].name)
	}
	return r, err
}

func (r *Report) readEvents(book *ledger.Ledger) (detached bool, err error) {
	r.Discarded, r.Pushes, r.Suspect, r.Refused = []Happening{}, []Happening{}, []Happening{}, []Happening{}
	lists := map[ledger.EventKind]*[]Happening{
		ledger.EventDropped: &r.Discarded, ledger.EventPushed: &r.Pushes, ledger.EventProbe: &r.Suspect,
		ledger.EventRefused: &r.Refused, ledger.EventDenied: &r.Refused, ledger.EventDiscarded: &r.Refused,
	}
	kinds := slices.AppendSeq([]ledger.EventKind{ledger.EventReached, ledger.EventOpened, ledger.EventDetached, ledger.EventAsked}, maps.Keys(lists))
	hosts, secrets := contacts{}, contacts{}
	_, err = book.Events(ledger.Filter{Session: r.ID, Kinds: kinds}, func(e ledger.Event) error {
		switch e.Kind {
		case ledger.EventReached:
			hosts.add(e.Host, e)
		case ledger.EventOpened:
			secrets.add(e.Path, e)
		case ledger.EventAsked:
			r.Asked++
		case ledger.EventDetached:
			detached = true
		default:
			*lists[e.Kind] = append(*lists[e.Kind], Happening{e.ID, e.Time, e.Command, e.Detail, e.Failed()})
		}
		return nil
	})
	r.Hosts, r.Secrets = hosts.list(), secrets.list()
	return detached, err
}

// contacts holds, for each name and program, the most bytes that any event counted.
type contacts map[string]map[string]int64

func (c contacts) add(name string, e ledger.Event) {
	if c[name] == nil {
		c[name] = map[string]int64{}
	}
	c[name][e.Program] = max(c[name][e.Program], e.Sent)
}

// list puts first whatever was sent most.
func (c contacts) list() []Contact {
	all := []Contact{}
	for name, programs := range c {
		contact := Contact{Name: name, Programs: slices.Sorted(maps.Keys(programs))}
		for _, sent := range programs {
			contact.Sent += sent
		}
		all = append(all, contact)
	}
	slices.SortFunc(all, func(a, b Contact) int { return cmp.Or(cmp.Compare(b.Sent, a.Sent), strings.Compare(a.Name, b.Name)) })
	return all
}

func (r *Report) readWaiting(book *ledger.Ledger) error {
	waiting, err := guard.CloseMoot(book)
	r.Waiting = []Request{}
	for _, request := range slices.Backward(waiting) {
		if request.Project == r.Project || request.Session == r.ID {
			runs := request.Retry != nil && !book.HasAgent(request.Session)
			r.Waiting = append(r.Waiting, Request{request.ID, request.Session, request.Kind, request.Summary(), runs})
		}
	}
	return err
}

// Latest returns the last session that was at work in a project or, if there is none, in one beneath it.
func Latest(book *ledger.Ledger, project string) (ledger.Run, error) {
	for _, within := range []bool{false, true} {
		runs, err := book.Runs(ledger.RunQuery{Project: project, Within: within, Limit: 1})
		if err != nil {
			return ledger.Run{}, err
		} else if len(runs) > 0 {
			return runs[0], nil
		}
	}
	return ledger.Run{}, fmt.Errorf("a session in %s: %w", project, ledger.ErrNotFound)
}
