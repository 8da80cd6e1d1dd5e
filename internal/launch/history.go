package launch

import (
	"cmp"
	"context"
	"iter"
	"syscall"

	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/guard"
	"wicket/internal/session"
	"wicket/internal/timeline"
)

// The verbs by which an agent reaches its own session's steps.
const (
	stepsVerb = "steps"
	undoVerb  = "undo"
	diffVerb  = "diff"
)

type historyRequest struct {
	timeline.Selection
	PlanOnly, Stat bool
}

type undoAnswer struct {
	Result   timeline.Result
	Decision action.Decision
}

func (s *supervisor) serveHistory() {
	wire.Handle(s.server, stepsVerb, func(context.Context, *wire.Caller, struct{}) (records []timeline.Record, _ error) {
		for record, err := range s.session.Timeline.Steps(false, "") {
			if err != nil {
				return nil, err
			}
			records = append(records, record)
		}
		return records, nil
	})
	wire.Handle(s.server, undoVerb, func(ctx context.Context, _ *wire.Caller, asked historyRequest) (answer undoAnswer, err error) {
		answer.Result, answer.Decision, err = s.guard.Undo(ctx, asked.Selection, asked.PlanOnly)
		return answer, err
	})
	wire.Handle(s.server, diffVerb, func(_ context.Context, _ *wire.Caller, asked historyRequest) (timeline.Patch, error) {
		asked.Project, asked.Session = s.session.Project(), s.session.ID
		return s.session.Diff(asked.Selection, asked.Stat)
	})
}

// A History is the timeline as its caller may use it: all of it for the person, and inside a session that session's steps.
type History struct {
	own *session.Session // nil inside a session
}

// OpenHistory opens the timeline from the working directory's project.
func OpenHistory(insideSession bool) (*History, error) {
	if insideSession {
		return &History{}, nil
	}
	own, err := OpenProject("")
	return &History{own}, err
}

// OpenProject returns the person's view of the project at dir, or with none at the working directory.
func OpenProject(dir string) (*session.Session, error) {
	here, _ := syscall.Getwd()
	return session.Load(session.Options{Dir: cmp.Or(dir, here, "/")}, guard.Nobody(), "") // from nowhere, an id or a path still finds its step
}

// Close ends any step that an undo began.
func (h *History) Close() {
	if h.own != nil {
		h.own.Timeline.Close()
	}
}

// Steps returns the project's steps, or every project's, newest first.
func (h *History) Steps(all bool, session string) iter.Seq2[timeline.Record, error] {
	if h.own != nil {
		return h.own.Timeline.Steps(all, session)
	}
	return func(yield func(timeline.Record, error) bool) {
		var records []timeline.Record
		if err := wire.Ask(stepsVerb, struct{}{}, &records); err != nil {
			yield(timeline.Record{}, err)
		}
		for _, record := range records {
			if !yield(record, nil) {
				return
			}
		}
	}
}

// Plan works out an undo.
func (h *History) Plan(sel timeline.Selection) (*timeline.Plan, error) {
	if h.own != nil {
		sel.Project = h.own.Project()
		return h.own.Timeline.Plan(sel)
	}
	var answer undoAnswer
	err := wire.Ask(undoVerb, historyRequest{Selection: sel, PlanOnly: true}, &answer)
	return answer.Result.Plan, err
}

// Restore carries out the plan for a selection, unless the guard refuses it to an agent.
func (h *History) Restore(sel timeline.Selection, plan *timeline.Plan, progress func(done, total int)) (timeline.Result, action.Decision, error) {
	if h.own != nil {
		result, err := plan.Restore(progress)
		return result, action.Decision{Run: true}, err
	}
	var answer undoAnswer
	err := wire.Ask(undoVerb, historyRequest{Selection: sel}, &answer)
	return answer.Result, answer.Decision, err
}

// Diff returns the selected changes as a patch, or as a table.
func (h *History) Diff(sel timeline.Selection, stat bool) (patch timeline.Patch, err error) {
	if h.own != nil {
		sel.Project = h.own.Project()
		return h.own.Diff(sel, stat)
	}
	err = wire.Ask(diffVerb, historyRequest{Selection: sel, Stat: stat}, &patch)
	return patch, err
}
