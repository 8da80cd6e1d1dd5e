package guard

import (
	"context"
	"errors"
	"os"
	"slices"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/undo"
)

// keeps returns what to put in the undo store now. That is left to the deepest level
// that sees it, where a file about to go needs only a link.
func (sc *scope) keeps(j *judged) (all []action.Keep) {
	if j.Depth != action.AtEffect && !unwatched(j.Action, j.verdict) && files.Base(j.Program) != "git" {
		return nil
	}
	for i := range j.verdict.Findings {
		all = append(all, j.verdict.Findings[i].Keep...)
	}
	if j.Depth != action.AtEffect {
		return all
	}
	switch effect := j.Effects[0]; {
	case effect.Op == action.Delete && sc.approvalFor(j) != nil && len(all) == 0 && !onlyJunk(j.verdict) && files.Base(j.Actor.Program) != "git" && removable(effect.Target):
		return []action.Keep{{Path: effect.Target}} // so that undo brings the tree back whole
	case effect.Op == action.Rename && len(all) > 0 && sc.guard.isMade(effect.Target):
		return slices.DeleteFunc(all, func(keep action.Keep) bool { return keep.Path == effect.Target }) // an editor's draft
	}
	return all
}

func onlyJunk(verdict action.Verdict) bool {
	for i := range verdict.Findings {
		if !verdict.Findings[i].Junk {
			return false
		}
	}
	return len(verdict.Findings) > 0
}

// approvalFor returns the request under which an action's copies are kept, so that one undo takes back a whole tool call.
func (sc *scope) approvalFor(j *judged) *approval {
	if j.approval == nil && sc.call != nil {
		return sc.call.approval.Load()
	}
	return j.approval
}

// removable is false of a folder with files in it, which programs try to delete before they empty it.
func removable(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return err == nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	return len(names) == 0
}

func (g *Guard) isMade(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && g.session.Made.Has(path, info)
}

// keep makes an action that may run reversible. If that fails, it becomes a question.
func (sc *scope) keep(ctx context.Context, j *judged, decision action.Decision) action.Decision {
	all := sc.keeps(j)
	if len(all) == 0 {
		return decision
	}
	s, row := sc.guard.session, sc.row(j)
	reason := undo.Reason{Request: row.ID, Session: s.ID, Command: row.MaskedCommand()}
	if approved := sc.approvalFor(j); approved != nil {
		reason.Request, reason.Approved = approved.request, true
	}
	var failure error
	for _, keep := range all {
		var err error
		if j.Depth != action.AtEffect {
			err = s.Undo.KeepCopy(reason, keep)
		} else {
			err = s.Undo.Keep(reason, keep, going(j, keep))
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			failure = err
		}
	}
	// The person has already accepted the loss, by the card's words or by an earlier answer here.
	if failure == nil || !j.verdict.Undoable() || slices.ContainsFunc(sc.permitsFor(j.Action), func(p *permit) bool { return p.Allow && len(p.Reach) > 0 && p.Reach[0].Rule == unkeptRule }) {
		return decision
	}
	verdict := action.Verdict{RulesVersion: j.verdict.RulesVersion, Findings: []action.Finding{{
		Level: action.L2, Rule: unkeptRule, Title: "change files with no copy kept", Reason: "wicket could not keep a copy first.",
		Irreversible: failure.Error(), Effects: j.Effects,
		Safer: []string{"Commit or copy the files first, or free some disk space."}, Questions: []string{"Can these files be lost?"},
	}}}
	decision = sc.guard.asker.decide(ctx, sc.question(j, verdict))
	if decision.Run {
		sc.remember(j, verdict, decision)
	}
	return decision
}

const unkeptRule = "wicket.unkept"

// going reports whether the held call is about to take away the kept file's name.
func going(j *judged, keep action.Keep) bool {
	return slices.ContainsFunc(j.Effects, func(e action.Effect) bool {
		return e.Op == action.Delete && e.Target == keep.Path || e.Op == action.Rename && e.To == keep.Path && len(j.Effects) == 1
	})
}

// noteMade follows which files are the guarded processes' own work.
func (g *Guard) noteMade(effect action.Effect, junk bool) {
	switch effect.Op {
	case action.Delete:
		g.session.Made.Forget(effect.Target)
	case action.Rename:
		g.session.Made.Moved(effect.Target, effect.To)
	case action.Link:
		g.noteWritten(effect.To, junk)
	case action.Create, action.Edit, action.Append, action.Overwrite:
		g.noteWritten(effect.Target, junk)
	}
}

// noteWritten counts junk as made without a look, which matters only if it is moved out of its folder.
func (g *Guard) noteWritten(path string, junk bool) {
	if junk {
		g.session.Made.Note(path)
	} else if info, err := os.Lstat(path); err != nil || g.session.Made.Has(path, info) {
		g.session.Made.Note(path)
	}
}

func (sc *scope) noteMade(j *judged) {
	// A draft in a temporary folder may be moved into the project. What an install unpacks by the thousand is not.
	const mostDrafts = 256
	if junk := onlyJunk(j.verdict); j.Depth == action.AtEffect && (!junk || sc.lasting || sc.junkFiles.Add(1) <= mostDrafts) {
		for _, effect := range j.Effects {
			sc.guard.noteMade(effect, junk)
		}
	}
	if sc.call != nil && j.Shallow {
		sc.call.expect(j.verdict)
	}
}
