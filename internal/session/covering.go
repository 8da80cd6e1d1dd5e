package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"wicket/intercept/profile"
	"wicket/internal/action"
)

// briefly is how long an answer holds for a process that lasts the session: enough for one save of a file.
const briefly = 5 * time.Second

func (sc *scope) ownCovers() []*cover {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return sc.covers
}

func (sc *scope) addCover(c *cover) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	now := time.Now()
	// A new slice, since readers hold the old one.
	sc.covers = append(slices.DeleteFunc(slices.Clone(sc.covers), func(old *cover) bool { return now.After(old.until) }), c)
}

// findCover returns the first cover in force here that passes a test.
func (sc *scope) findCover(test func(*cover) bool) *cover {
	for at := sc; at != nil; at = at.parent {
		for _, c := range at.ownCovers() {
			if (at == sc || c.inherited()) && test(c) && time.Now().Before(c.until) {
				return c
			}
		}
	}
	return nil
}

// applyCovers drops from a hearing what is already settled.
func (sc *scope) applyCovers(h *hearing) {
	if h.Depth == action.AtEffect {
		// Stop conditions count every file under the approved paths, also those that git could restore.
		whole := action.Finding{Level: action.L2, Effects: h.Effects}
		if c := sc.findCover(func(c *cover) bool { return c.approval.limited() && c.coversFiles(&whole) }); c != nil {
			h.approval = c.approval
		}
	}
	if h.verdict.Level() < action.L2 {
		return
	}
	h.open.Findings = slices.DeleteFunc(slices.Clone(h.verdict.Findings), func(f action.Finding) bool {
		if f.Level < action.L2 {
			return false
		}
		c := sc.findCover(func(c *cover) bool { return c.covers(&f, h.Action) })
		switch {
		case c == nil:
			return false
		case c.refusedWith != 0:
			h.refusal = c
			return false
		case c.approval != nil:
			h.approval = c.approval
		}
		return true
	})
	if status := sc.call.stoppedWith(h.open); status != 0 {
		h.refusal = &cover{refusedWith: status}
	}
}

// alreadyJudged is true of each file of a tree whose deletion was judged whole, as harmless, when the program started.
func (sc *scope) alreadyJudged(a *action.Action) bool {
	if a.Depth != action.AtEffect || a.Effects[0].Op != action.Delete {
		return false
	}
	return sc.findCover(func(c *cover) bool {
		return c.Level < action.L2 && len(c.Keep) == 0 && c.depth == action.AtProgram && c.Effects[0].Op == action.Delete && c.holds(a.Effects[0].Target)
	}) != nil
}

// remember records a person's answer, or the mode's, for the rest of this scope.
func (sc *scope) remember(h *hearing, asked action.Verdict, decision action.Decision) {
	until := time.Now().Add(sc.session.Rules.Settings().ApprovalWindow)
	if sc.lasting {
		until = time.Now().Add(briefly)
	}
	var granted *approval
	if decision.Run {
		granted = sc.newApproval(h, decision)
		h.approval = granted
	} else if sc.call.stop(asked, decision.Exit); h.Depth != action.AtEffect {
		return
	}
	for _, finding := range asked.Asking() {
		c := newCover(finding, h.Depth, until)
		if c.approval = granted; granted == nil {
			c.refusedWith = decision.Exit
		}
		sc.addCover(c)
	}
	if granted != nil && h.Depth == action.AtEffect {
		granted.spend(h)
	}
}

// rememberHarmless covers what a verdict found harmless for reasons that a deeper level cannot see:
// that a script read the file that it replaces, or that a tree is clean as a whole.
func (sc *scope) rememberHarmless(h *hearing) {
	wholeTrees := h.Depth == action.AtProgram && !profile.IsShell(h.Program)
	for _, finding := range h.verdict.Findings {
		if finding.Level != action.L1 || len(finding.Effects) == 0 {
			continue
		}
		effect := finding.Effects[0]
		replaces := len(finding.Keep) > 0 && (effect.Op == action.Overwrite || effect.Op == action.Rename || effect.Op == action.Copy)
		if replaces || wholeTrees && effect.Op == action.Delete && effect.Recursive {
			sc.addCover(newCover(finding, h.Depth, time.Now().Add(sc.session.Rules.Settings().ApprovalWindow)))
		}
	}
}

// widen makes one question of a process's work on a folder, and says so on the card.
func (sc *scope) widen(h *hearing) action.Verdict {
	if h.Depth != action.AtEffect || h.open.Level() != action.L2 {
		return h.open
	}
	wide := h.open
	wide.Findings = slices.Clone(wide.Findings)
	for i := range wide.Findings {
		f := &wide.Findings[i]
		paths := pathsOf(f)
		if f.Level != action.L2 || len(paths) != 1 {
			continue
		}
		if name, identity := sc.folderOf(paths[0]); identity != "" {
			f.Targets = append(slices.Clip(f.Targets), action.Target{Kind: action.Path, Name: name, Identity: identity})
			f.Impact += fmt.Sprintf("\nThe answer also covers the same by this process to other files in %s", name)
		}
	}
	return wide
}

// folderOf returns the workspace's top folder that holds a path, since programs walk a tree from its
// leaves. Elsewhere it is the files beside the path, and in the home folder, where each matters, nothing.
func (sc *scope) folderOf(path string) (name, identity string) {
	facts, folder := sc.session.Rules.Facts(), filepath.Dir(path)
	for _, workspace := range facts.Workspaces() {
		if folder == workspace {
			return "./", folder + "/*"
		} else if !within(workspace, folder) {
			continue
		}
		for !sc.lasting && filepath.Dir(folder) != workspace {
			folder = filepath.Dir(folder)
		}
		return folder[len(workspace)+1:] + "/", folder
	}
	if folder == facts.Home() || folder == "/" {
		return "", ""
	}
	return folder + "/", folder
}
