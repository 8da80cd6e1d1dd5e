package timeline

import (
	"cmp"
	"iter"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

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

// A Query selects steps. A zero field selects everything.
type Query struct {
	Project string
	Session string
	From    time.Time // none that began earlier
	Before  time.Time // only those that began earlier
	Text    string    // in the command or the id, in either case
}

// dirs returns the folders of a query's steps, as far as their names tell, oldest first.
func (s *Store) dirs(q Query) ([]string, error) {
	projectDir := "*"
	if q.Project != "" {
		projectDir = s.projectDir(q.Project)
	}
	err := s.migrate()
	return slices.DeleteFunc(s.stepDirs(projectDir), func(dir string) bool {
		began := timeOfStep(dir)
		return began.Before(q.From) || !q.Before.IsZero() && !began.Before(q.Before)
	}), err
}

// readHeaders leaves out the steps that are being made or removed.
func readHeaders(dirs []string) ([]*journal, error) {
	steps := make([]*journal, len(dirs))
	err := inParallel(len(dirs), func(i int) (err error) {
		steps[i], err = readHeader(dirs[i])
		return err
	})
	return slices.DeleteFunc(steps, func(step *journal) bool { return step == nil }), err
}

func inParallel(count int, do func(i int) error) error {
	var group errgroup.Group
	workers := min(runtime.GOMAXPROCS(0), count)
	for first := range workers {
		group.Go(func() (err error) {
			for i := first; i < count && err == nil; i += workers {
				err = do(i)
			}
			return err
		})
	}
	return group.Wait()
}

// steps returns the headers of a project's steps, or with no project of all, oldest first.
func (s *Store) steps(project string) ([]*journal, error) {
	dirs, err := s.dirs(Query{Project: project})
	if err != nil {
		return nil, err
	}
	return readHeaders(dirs)
}

// List returns steps newest first, and reads each only when it is wanted.
// It leaves out those that changed only an agent's or a tool's own state.
func (r *Recorder) List(q Query) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		dirs, err := r.store.dirs(q)
		if err != nil {
			yield(Record{}, err)
			return
		}
		for _, dir := range slices.Backward(dirs) {
			step, err := readHeader(dir)
			if err != nil {
				yield(Record{}, err)
				return
			}
			if step == nil || !step.isOf(q.Session) || !strings.Contains(strings.ToLower(step.ID+" "+step.Command), strings.ToLower(q.Text)) {
				continue
			}
			err = step.load()
			if record := step.record(); (err != nil || len(record.Items) > 0) && !yield(record, err) {
				return
			}
		}
	}
}

// isOf is true of every step if no session is given.
func (j *journal) isOf(session string) bool {
	return session == "" || strings.EqualFold(j.Session, session)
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
	q := Query{Project: r.Project, Session: cmp.Or(r.Session, session)}
	if all {
		q.Project = ""
	}
	return r.List(q)
}
