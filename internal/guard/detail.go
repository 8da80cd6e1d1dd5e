package guard

import (
	"cmp"
	"slices"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/preview"
)

// detail returns a function that adds to a request what only a person's question needs, and takes time to work out.
func (sc *scope) detail(j *judged) func(*action.Request) {
	s := sc.guard.session
	return func(r *action.Request) {
		r.Preview = preview.Maker{Short: s.Rules.Facts().Short, Mask: s.SideMasker()}.Of(j.Action, r.Verdict)
		r.Needs = needs(r.Verdict)
		if sc.call != nil {
			r.Retry = sc.call.row.Retry()
		}
		if j.Depth == action.AtScript {
			r.Retry = cmp.Or(r.Retry, s.RetryOf(j.Action))
		}
	}
}

// needs returns the paths that a verdict asks about, if it asks about nothing but deleting or reading what is there now.
func needs(verdict action.Verdict) (paths []string) {
	for _, f := range verdict.Asking() {
		recreates := slices.ContainsFunc(f.Effects, func(e action.Effect) bool { return e.Op != action.Delete && e.Op != action.Read })
		if len(f.Targets) == 0 || len(f.Effects) == 0 || recreates {
			return nil
		}
		for _, target := range f.Targets {
			if _, exists := files.Lstat(target.Identity); target.Kind != action.Path || !exists {
				return nil
			}
			paths = append(paths, target.Identity)
		}
	}
	return paths
}
