package rules

import (
	"path/filepath"
	"slices"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts"
)

// covers returns what the rules modelled of a program's or a tool's work. A shell does too many
// things for that, and a program that only has a known one's name may do anything.
func (j *judgement) covers() []action.Reach {
	a := j.action
	if a.Depth == action.AtProgram && len(j.view.Covers) > 0 && (argv.IsShell(a.Program) || !j.view.IsInstalled(a.Program)) {
		return nil
	}
	return j.view.Covers
}

// cover notes the parts of a modelled outcome that would look worse system call by system call.
func (s *site) cover(o *facts.Outcome, level action.Level) {
	depth, op := s.action.Depth, o.Effect.Op
	if s.shallow || depth != action.AtProgram && depth != action.AtTool || !filepath.IsAbs(o.Path) {
		return
	}
	switch {
	case o.Op == action.Read:
		if level == action.L0 && o.Tags.Any(facts.Secret) && depth == action.AtProgram { // sed opens a file alike to print it and to edit it
			s.view.Cover(action.Reach{Level: action.L3, Ops: []action.Op{action.Read}, Target: o.Path})
		}
	case level == action.L1 && (op == action.Delete && o.Effect.Recursive || o.AtRisk()):
		// Once a clean clone's .git has gone the rest exists nowhere else, and a rename does not show that a build started mv.
		s.view.Cover(action.Reach{Ops: op.CarriedOutBy(), Target: o.Path, Extent: action.Below})
	case level >= action.L2 && slices.Contains(op.CarriedOutBy(), action.Create):
		s.coverDrafts(files.Parent(o.Path))
	}
}

// coverDrafts covers the new file that a program writes before it renames it into place, and the folders
// that it makes first. A draft's name means nothing, so it falls under the rule that its folder gives to any name.
func (s *site) coverDrafts(folder string) {
	nameless := s.view.Nameless(folder)
	if r, level := s.decide(&nameless); level == action.L2 {
		s.view.Cover(action.Reach{Rule: r.ID, Ops: action.Writes, Target: folder, Extent: action.Inside, Backing: action.Expendable})
	}
	for ; folder != "/"; folder = files.Parent(folder) {
		if _, exists := files.Lstat(folder); exists {
			return
		}
		s.view.Cover(action.Reach{Ops: []action.Op{action.Create}, Target: folder})
	}
}

// coverRelaxed lets a rule's word on a command hold for the system calls that carry it out.
func (s *site) coverRelaxed(f *action.Finding) {
	for _, e := range f.Effects {
		for _, target := range f.Targets {
			if target.Kind == action.Path && !s.shallow {
				s.view.Cover(action.Reach{Rule: f.Rule, Ops: e.Op.CarriedOutBy(), Target: target.Identity, Extent: action.Below})
			}
		}
	}
}
