package timeline

import (
	"cmp"
	"iter"
	"regexp"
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

func (q Query) finds(id, command string) bool {
	return strings.Contains(strings.ToLower(id+" "+command), strings.ToLower(q.Text))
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
			if step == nil || !step.isOf(q.Session) || !q.finds(step.ID, step.Command) && !systemCallLabel.MatchString(step.Command) {
				continue
			}
			err = step.load()
			if record := step.record(); (err != nil || len(record.Items) > 0 && q.finds(record.ID, record.Command)) && !yield(record, err) {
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
	listed, aboveState := map[string]bool{}, j.foldersAboveState()
	var first *entry
	for _, e := range j.entries {
		madeForState := aboveState[e.path()] && e.Before != nil && e.Before.Kind == Absent
		if e.Objects != nil || e.Worth == action.ToolState || madeForState || listed[e.path()] && !e.Blind || e.After != nil && e.Before.same(e.After) {
			continue
		}
		listed[e.path()], first = true, cmp.Or(first, e)
		items := e.items()
		record.Items, record.Bytes = append(record.Items, items...), record.Bytes+sizeOf(items)
	}
	if named := systemCallLabel.FindStringSubmatch(j.Command); named != nil && first != nil && !listed[named[1]+named[2]] {
		record.Command = first.effect().String()
	}
	return record
}

// A burst between calls is labelled by its first system call, which may be to a temporary file or to the agent's own state.
var systemCallLabel = regexp.MustCompile(`^(?:(?:create|overwrite|edit|append|delete|chmod|chown) (/.*)|(?:rename|link) .* to (/.*))$`)

// effect says what an entry came to.
func (e *entry) effect() action.Effect {
	effect := action.Effect{Op: action.Edit, Target: e.path()}
	switch {
	case e.MovedTo != "":
		effect.Op, effect.To = action.Rename, string(e.MovedTo)
	case e.Before.Kind == Absent:
		effect.Op = action.Create
	case e.After != nil && e.After.Kind == Absent:
		effect.Op = action.Delete
	}
	return effect
}

// foldersAboveState returns those that lead to the agent's or a tool's own state, as ~/.config does.
func (j *journal) foldersAboveState() map[string]bool {
	above := map[string]bool{}
	for _, e := range j.entries {
		for dir := files.Parent(e.path()); e.Worth == action.ToolState && !above[dir]; dir = files.Parent(dir) {
			above[dir] = true
		}
	}
	return above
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
