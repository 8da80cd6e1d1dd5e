package timeline

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A Record is a step, as it is listed.
type Record struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Session  string    `json:"session,omitempty"`
	Project  string    `json:"project,omitempty"`
	Command  string    `json:"command,omitempty"`
	Approved bool      `json:"approved"`
	Requests []string  `json:"requests,omitempty"` // the approvals that it ran under
	Bytes    int64     `json:"bytes"`
	Items    []Item    `json:"items"`
}

// list returns the steps of a project, or with none of every project, newest first. A session narrows them.
// It leaves out those that changed only an agent's or a tool's own state.
func (s *Store) list(project, session string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		steps, err := s.steps(project)
		if err != nil {
			yield(Record{}, err)
		}
		for _, step := range slices.Backward(steps) {
			if session != "" && !strings.EqualFold(step.Session, session) {
				continue
			}
			err := step.load()
			if record := step.record(); (err != nil || len(record.Items) > 0) && !yield(record, err) {
				return
			}
			step.entries = nil
		}
	}
}

func (j *journal) record() Record {
	record := Record{ID: j.ID, Time: j.Time, Session: j.Session, Project: string(j.Project), Command: j.Command, Approved: j.requests != nil, Requests: j.requests}
	listed := map[string]bool{}
	for _, e := range j.entries {
		if e.Objects != nil || e.Worth == action.ToolState || listed[e.path()] && !e.Blind || e.After != nil && e.Before.same(e.After) {
			continue
		}
		listed[e.path()] = true
		items := e.items()
		record.Items, record.Bytes = append(record.Items, items...), record.Bytes+sizeOf(items)
	}
	return record
}

func sizeOf(items []Item) (size int64) {
	for _, item := range items {
		size += item.Bytes
	}
	return size
}

func (e *entry) items() (items []Item) {
	switch {
	case e.MovedTo != "":
		return []Item{{Kind: Folder, Path: e.path()}}
	case e.Before.Kind == File:
		return []Item{{Kind: File, Path: e.path(), Bytes: e.Before.Size}}
	case e.Before.Kind == Index:
		return []Item{{Kind: Index, Path: files.Parent(e.path())}}
	case e.Before.Kind != Refs:
		return []Item{{Kind: e.Before.Kind, Path: e.path()}}
	}
	l := &listingPlan{path: e.path(), kind: Refs}
	l.want, _ = e.Before.listing()
	l.now, _ = cmp.Or(e.After, absent).listing()
	for _, a := range (gitPlan{l}).actions() {
		items = append(items, a.Item)
	}
	return items
}

// Steps lists the recorder's project, or every project. Within a session it lists only that session.
func (r *Recorder) Steps(all bool, session string) iter.Seq2[Record, error] {
	r.Flush()
	if all {
		return r.store.list("", cmp.Or(r.Session, session))
	}
	return r.store.list(r.Project, cmp.Or(r.Session, session))
}
