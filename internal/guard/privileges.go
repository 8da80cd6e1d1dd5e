package guard

import (
	"fmt"
	"slices"

	"wicket/intercept"
	"wicket/internal/action"
	"wicket/internal/files"
)

// settlePrivileges says how a program runs that the filter would keep from its privileges. With them it is
// unwatched, so it gets them only if it can do no harm, or was approved as a program that acts as another user.
func (sc *scope) settlePrivileges(j *judged, ruling *intercept.Ruling) {
	known, name, level := sc.guard.session.Rules.Processes(), files.Base(j.Program), j.verdict.Level()
	approved := level >= action.L2 && (j.Gains == action.OtherID || slices.ContainsFunc(j.verdict.Findings, func(f action.Finding) bool { return f.Elevates }))
	ruling.Detour = known.Detour(j.Argv)
	if ruling.Detour != nil || slices.Contains(known.Unprivileged, name) {
		return
	}
	ruling.Privileged = level == action.L0 || approved || slices.Contains(known.Privileged, name)
	if ruling.Privileged {
		return
	}
	if _, told := sc.guard.lostPrivileges.LoadOrStore(j.Program, true); !told {
		ruling.Message = fmt.Sprintf("wicket: %s runs without the privileges that its file gives it (setuid or capabilities), so that it can be watched. "+
			"If it needs them, run it with sudo, or have the user add %q to `privileged` under [processes] in their rules.\n", j.Program, name)
	}
}
