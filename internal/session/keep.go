package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"wicket/internal/action"
	"wicket/internal/undo"
)

// unwatched reports whether no deeper level will see an action's effects one by one.
func unwatched(h *hearing) bool {
	return h.Shallow || h.Depth == action.AtProgram && (filepath.Base(h.Program) == "git" ||
		slices.ContainsFunc(h.verdict.Findings, func(f action.Finding) bool { return f.Unwatched || f.Elevates }))
}

// keeps returns what to put in the undo store now. That is left to the deepest level
// that sees it, where a file about to go needs only a link.
func (sc *scope) keeps(h *hearing) (all []action.Keep) {
	if h.Depth != action.AtEffect && !unwatched(h) {
		return nil
	}
	for i := range h.verdict.Findings {
		all = append(all, h.verdict.Findings[i].Keep...)
	}
	if h.Depth != action.AtEffect {
		return all
	}
	switch effect := h.Effects[0]; {
	case effect.Op == action.Delete && sc.approvalFor(h) != nil && len(all) == 0 && !onlyJunk(h.verdict) && removable(effect.Target):
		return []action.Keep{{Path: effect.Target}} // so that undo brings the tree back whole
	case effect.Op == action.Rename && len(all) > 0 && sc.session.isMade(effect.Target):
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
func (sc *scope) approvalFor(h *hearing) *approval {
	if h.approval == nil && sc.call != nil {
		return sc.call.approval.Load()
	}
	return h.approval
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

func (s *Session) isMade(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && s.made.Has(path, info)
}

// keep makes an action that may run reversible. If that fails, it becomes a question.
func (sc *scope) keep(ctx context.Context, h *hearing, decision action.Decision) action.Decision {
	all := sc.keeps(h)
	if len(all) == 0 {
		return decision
	}
	s, record := sc.session, sc.record(h)
	reason := undo.Reason{Request: record.id, Session: s.ID, Command: record.maskedCommand()}
	if approved := sc.approvalFor(h); approved != nil {
		reason.Request, reason.Approved = approved.request, true
	}
	var failure error
	for _, keep := range all {
		var err error
		if unwatched(h) {
			err = s.undo.KeepCopy(reason, keep)
		} else {
			err = s.undo.Keep(reason, keep, going(h, keep))
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			failure = err
		}
	}
	// The person has already accepted the loss, by the card's words or by an earlier answer here.
	if failure == nil || !h.verdict.Undoable() || sc.findCover(func(c *cover) bool { return c.Rule == unkeptRule && c.approval != nil }) != nil {
		return decision
	}
	question := action.Verdict{RulesVersion: h.verdict.RulesVersion, Findings: []action.Finding{{
		Level: action.L2, Rule: unkeptRule, Title: "change files with no copy kept", Reason: "wicket could not keep a copy first.",
		Irreversible: failure.Error(), Effects: h.Effects,
		Safer: []string{"Commit or copy the files first, or free some disk space."}, Questions: []string{"Can these files be lost?"},
	}}}
	decision = sc.ask(ctx, h, question, "", func() action.Verdict { return question })
	if decision.Run {
		sc.remember(h, question, decision)
	}
	return decision
}

const unkeptRule = "wicket.unkept"

// going reports whether the held call is about to take away the kept file's name.
func going(h *hearing, keep action.Keep) bool {
	return slices.ContainsFunc(h.Effects, func(e action.Effect) bool {
		return e.Op == action.Delete && e.Target == keep.Path || e.Op == action.Rename && e.To == keep.Path && len(h.Effects) == 1
	})
}

// noteMade follows which files are the guarded processes' own work.
func (s *Session) noteMade(effect action.Effect, junk bool) {
	switch effect.Op {
	case action.Delete:
		s.made.Forget(effect.Target)
	case action.Rename:
		s.made.Moved(effect.Target, effect.To)
	case action.Link:
		s.noteWritten(effect.To, junk)
	case action.Create, action.Edit, action.Append, action.Overwrite:
		s.noteWritten(effect.Target, junk)
	}
}

// noteWritten counts junk as made without a look, which matters only if it is moved out of its folder.
func (s *Session) noteWritten(path string, junk bool) {
	if junk {
		s.made.Note(path)
	} else if info, err := os.Lstat(path); err != nil || s.made.Has(path, info) {
		s.made.Note(path)
	}
}

// settle notes how guarded processes left their files, so that any later change counts as someone else's.
func (s *Session) settle() {
	s.made.Settle()
	s.undo.Settle()
}
