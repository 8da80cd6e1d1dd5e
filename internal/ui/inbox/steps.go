package inbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"wicket/internal/session"
	"wicket/internal/timeline"
	"wicket/internal/ui/patch"
	"wicket/internal/ui/report"
)

// How much one answer holds.
const (
	pageOfSteps  = 50
	mostActions  = 500
	largestPatch = 4 << 20
)

// inProject opens the project that a request names, for as long as it is handled.
func (s *Server) inProject(handle func(*session.Session, *http.Request) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		project, err := s.Project(r.URL.Query().Get("project"))
		if err != nil {
			return nil, err
		}
		defer project.Close()
		return handle(project, r)
	}
}

type stepRow struct {
	timeline.Record
	Count int `json:"count"` // of its items, of which the row has only a few
}

// steps returns a page of one session's steps, or of every project's.
func (s *Server) steps(project *session.Session, r *http.Request) (any, error) {
	query := timeline.Query{Session: r.FormValue("session"), Text: r.FormValue("text")}
	query.Before, _ = time.Parse(time.RFC3339Nano, r.FormValue("before"))
	if query.Session != "" {
		run, err := s.Ledger.Run(query.Session)
		if err != nil {
			return nil, err
		}
		query.Project, query.From = project.Project(), report.StepsFrom(run)
	}
	rows := []stepRow{}
	for record, err := range project.Timeline.List(query) {
		if err != nil {
			return nil, err
		}
		row := stepRow{record, len(record.Items)}
		row.Items = slices.Clone(record.Items[:min(len(record.Items), 3)])
		rows = append(rows, row)
		if len(rows) == pageOfSteps {
			break
		}
	}
	return rows, nil
}

func stepDiff(project *session.Session, r *http.Request) (any, error) {
	changes, err := project.Diff(timeline.Selection{ID: r.PathValue("id"), Project: project.Project()}, false)
	text := changes.Text[:min(len(changes.Text), largestPatch)]
	return struct {
		Files   []patch.File    `json:"files,omitempty"`
		Cut     bool            `json:"cut,omitempty"`
		Outside []string        `json:"outside,omitempty"`
		Left    []timeline.Left `json:"left,omitempty"`
	}{patch.Parse(string(text)), len(text) < len(changes.Text), changes.Outside, changes.Left}, err
}

// planFor plans to take back a step or, given its session, all from that step on.
func planFor(project *session.Session, r *http.Request) (plan *timeline.Plan, seal string, err error) {
	sel := timeline.Selection{ID: r.PathValue("id"), Project: project.Project(), Session: r.URL.Query().Get("session")}
	if sel.Session != "" {
		sel.ID, sel.Since = "", sel.ID
	}
	plan, err = project.Timeline.Plan(sel)
	if err != nil {
		return nil, "", err
	}
	// What touches present work matters most, and sorts first.
	slices.SortStableFunc(plan.Actions, func(a, b timeline.Action) int {
		return cmp.Or(cmp.Compare(a.Change, b.Change), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Commit, b.Commit))
	})
	slices.SortStableFunc(plan.Left, func(a, b timeline.Left) int { return cmp.Compare(a.Path, b.Path) })
	text, err := json.Marshal(plan)
	sum := sha256.Sum256(text)
	return plan, hex.EncodeToString(sum[:]), err
}

func planUndo(project *session.Session, r *http.Request) (any, error) {
	plan, seal, err := planFor(project, r)
	if err != nil {
		return nil, err
	}
	counts := map[timeline.Change]int{}
	for _, a := range plan.Actions {
		counts[a.Change]++
	}
	plan.Actions, plan.Left = plan.Actions[:min(len(plan.Actions), mostActions)], plan.Left[:min(len(plan.Left), mostActions)]
	return struct {
		*timeline.Plan
		Counts map[timeline.Change]int `json:"counts"`
		Seal   string                  `json:"seal"`
	}{plan, counts, seal}, nil
}

var errPlanChanged = errors.New("Nothing was done, since things have changed. This is the plan as it is now.") //nolint:revive,staticcheck // a sentence for the page

// restore carries out only the plan that the person saw.
func restore(project *session.Session, r *http.Request) (any, error) {
	seen, err := bodyOf[struct{ Seal string }](r)
	if err != nil {
		return nil, err
	}
	plan, seal, err := planFor(project, r)
	if err != nil {
		return nil, err
	} else if seal != seen.Seal {
		return nil, errPlanChanged
	}
	return plan.Restore(func(int, int) {})
}
