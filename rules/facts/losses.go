package facts

import (
	"slices"
	"strings"

	"wicket/internal/action"
)

// Losses names the uncommitted files and the refs that outcomes would delete or discard.
func (v *View) Losses(outcomes []Outcome) (losses []action.Loss) {
	for _, o := range outcomes {
		if o.Op == DropRef || o.Op == DropStash {
			losses = append(losses, action.Loss{Name: strings.TrimPrefix(o.Path, "refs/")})
		}
		if o.found == nil || !slices.Contains([]action.Op{action.Delete, Discard, Clean}, o.Op) {
			continue
		}
		for _, file := range o.found.risks {
			if !file.standing.Any(Unique|Made) || strings.Contains(file.path, "/.git/") {
				continue
			}
			loss := action.Loss{Path: file.path, Name: v.Short(file.path)}
			if v.workspaceOf(file.path) != "" {
				loss.Committed = func() string { return v.View(&action.Action{}, false).committedText(file.path) } // v may be a quick one
			}
			losses = append(losses, loss)
		}
	}
	return losses
}
