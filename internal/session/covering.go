package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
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
	if sc.call == nil {
		for _, tool := range sc.session.toolsAtWork() {
			if c := tool.findCover(test); c != nil {
				return c
			}
		}
	}
	return nil
}

// applyCovers drops from a hearing what is already settled.
func (sc *scope) applyCovers(h *hearing) {
	if h.Depth == action.AtEffect {
		// Stop conditions and undo take in every file under the approved paths, also those that git could restore.
		if c := sc.findCover(func(c *cover) bool { return c.approval != nil && c.names(h.Effects) }); c != nil {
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
			h.refusedWith = c.refusedWith
			return false
		case c.approval != nil:
			h.approval = c.approval
		}
		return true
	})
	if status := sc.call.stoppedWith(h.open); status != 0 {
		h.refusedWith = status
	}
}

// harmlessTree returns the cover of a tree that needs no copies, if an action deletes a part of it.
func (sc *scope) harmlessTree(a *action.Action) *cover {
	if a.Depth != action.AtEffect || a.Effects[0].Op != action.Delete {
		return nil
	}
	return sc.findCover(func(c *cover) bool { return c.Level < action.L2 && len(c.Keep) == 0 && c.holds(a.Effects[0].Target) })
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
		if sc.call != nil {
			sc.call.approval.CompareAndSwap(nil, granted)
		}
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

// rememberHarmless covers what was judged harmless as a program starts, and would look worse call by call: once
// a clean clone's .git has gone, the rest exists nowhere else, and a rename does not show that a build started mv.
func (sc *scope) rememberHarmless(h *hearing) {
	if h.Depth != action.AtProgram || argv.IsShell(h.Program) {
		return
	}
	for _, finding := range h.verdict.Findings {
		if finding.Level == action.L1 && (deletesTrees(&finding) || len(finding.Keep) > 0) {
			sc.addCover(newCover(finding, h.Depth, time.Now().Add(sc.session.Rules.Settings().ApprovalWindow)))
		}
	}
}

func deletesTrees(f *action.Finding) bool {
	return len(f.Effects) > 0 && !slices.ContainsFunc(f.Effects, func(e action.Effect) bool { return e.Op != action.Delete || !e.Recursive })
}

// rememberRunning marks the scope of a program that an approval has released, now or as part of its script.
func (sc *scope) rememberRunning(h *hearing) {
	if h.Depth != action.AtProgram || h.approval == nil || argv.IsShell(h.Program) {
		return
	}
	for _, finding := range h.verdict.Asking() {
		c := newCover(finding, h.Depth, h.approval.started.Add(sc.session.Rules.Settings().ApprovalWindow))
		c.approval, c.running = h.approval, true
		sc.addCover(c)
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
			f.Impact = fmt.Sprintf("%s. The answer also covers what this process does likewise to other files in %s", strings.TrimSuffix(f.Impact, "."), name)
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
		} else if !files.Within(folder, workspace) {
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
