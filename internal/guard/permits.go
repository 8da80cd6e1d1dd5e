package guard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/files"
	"wicket/rules/argv"
)

// briefly is how long an answer holds for a process that lasts the session: enough for one save of a file.
const briefly = 5 * time.Second

// A permit is one that holds in a scope, and in the scopes of the programs that start there.
type permit struct {
	action.Permit
	approval *approval // nil for a refusal, and for what a verdict covers
	exit     int       // of a refusal
	private  bool      // it answers one process's effects, and not its children's
	program  string    // if set, it holds only for programs of this name: git's own, but not its hooks
}

func (sc *scope) ownPermits() []*permit {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return sc.permits
}

func (sc *scope) add(p *permit) {
	now := time.Now()
	p.Until = now.Add(sc.guard.session.Rules.Settings().ApprovalWindow)
	if p.approval != nil {
		p.Until = p.approval.started.Add(sc.guard.session.Rules.Settings().ApprovalWindow)
	}
	if sc.lasting {
		p.Until = now.Add(briefly)
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	// A new slice, since readers hold the old one.
	sc.permits = append(slices.DeleteFunc(slices.Clone(sc.permits), func(old *permit) bool { return now.After(old.Until) }), p)
}

// permitsFor returns the permits in force for an action here.
func (sc *scope) permitsFor(a *action.Action) (found []*permit) {
	for at := sc; at != nil; at = at.parent {
		for _, p := range at.ownPermits() {
			forOther := p.program != "" && (p.program != files.Base(a.Actor.Program) || a.Depth != action.AtEffect && p.program != files.Base(a.Program))
			if (at == sc || !p.private) && !forOther && time.Now().Before(p.Until) {
				found = append(found, p)
			}
		}
	}
	if !a.Suspect {
		for _, p := range sc.guard.standing.ownPermits() {
			if time.Now().Before(p.Until) {
				found = append(found, p)
			}
		}
	}
	if sc.call == nil {
		for _, tool := range sc.guard.tools.atWork() {
			found = append(found, tool.permitsFor(a)...)
		}
	}
	return found
}

// reachOf returns what an answer to a finding also answers at deeper levels:
// the same rule's word on the same targets, and the system calls that carry its effects out.
func reachOf(f *action.Finding, depth action.Depth) (reach []action.Reach) {
	var steps []action.Op
	for _, e := range f.Effects {
		for _, op := range e.Op.CarriedOutBy() {
			if !slices.Contains(steps, op) {
				steps = append(steps, op)
			}
		}
	}
	for _, same := range f.Claims() {
		same.State, same.Ops, same.Backing = "", nil, action.Unbacked
		if f.Partial {
			same.Command = ""
		}
		switch {
		case same.Kind == action.Path:
			same.Extent = action.Below
			if folder, ownFiles := strings.CutSuffix(same.Target, "/*"); ownFiles {
				same.Target, same.Extent = folder, action.Inside
			}
		case f.Partial && (same.Kind == action.Resource || same.Kind == action.Command):
			same.Extent = action.Anywhere
		}
		reach = append(reach, same)
		if same.Kind == action.Host {
			reach = append(reach, action.Reach{Level: f.Level, Administrator: f.Administrator, Ops: []action.Op{action.Connect}, Target: address.Host(same.Target)})
		}
		if same.Kind == action.Path && steps != nil {
			same.Ops = steps
			if depth != action.AtEffect {
				same.Rule = ""
			}
			reach = append(reach, same)
		}
	}
	return reach
}

// reachWhileRunning returns what the card of an approved program spoke of as a whole, since the command names none of it.
func (g *Guard) reachWhileRunning(f *action.Finding) (reach []action.Reach) {
	if f.Elevates {
		return []action.Reach{{Level: action.L3, Administrator: f.Administrator, Extent: action.Anywhere}}
	}
	if !f.Reveals {
		reach = append(reach, action.Reach{Level: f.Level, Administrator: f.Administrator, Ops: []action.Op{action.Connect}, Extent: action.Anywhere})
	}
	if f.Effects == nil { // a package manager or a service command, at work on the system's own files
		facts := g.session.Rules.Facts()
		reach = append(reach, action.Reach{Level: action.L2, Administrator: f.Administrator, Kind: action.Path, Extent: action.Anywhere, Except: append(facts.Workspaces(), facts.Home())})
	}
	return reach
}

// remember keeps a person's answer, or the mode's, for the rest of this scope.
func (sc *scope) remember(j *judged, asked action.Verdict, decision action.Decision) {
	p := &permit{Permit: action.Permit{Allow: decision.Run, Limits: decision.Limits}, exit: decision.Exit, private: j.Depth == action.AtEffect}
	for _, finding := range asked.Asking() {
		p.Reach = append(p.Reach, reachOf(&finding, j.Depth)...)
	}
	if !decision.Run {
		sc.call.rememberRefusal(asked, decision.Exit)
		if p.private {
			sc.add(p)
		}
		return
	}
	p.approval = newApproval(decision.Request, j.Dir, p.Limits)
	p.approval.promisesCopy = asked.Undoable()
	j.approval = p.approval
	sc.add(p)
	sc.guard.permitRepeats(asked, p.approval)
	if p.private {
		p.approval.spend(j)
	}
}

// permitWork gives a program or tool that is released what its verdict covers, and what its approval does.
func (sc *scope) permitWork(j *judged) {
	if j.verdict.Covers != nil {
		p := &permit{Permit: action.Permit{Reach: j.verdict.Covers, Allow: true}}
		if j.Depth == action.AtProgram {
			p.program = files.Base(j.Program)
		}
		sc.add(p)
	}
	if j.Depth != action.AtProgram || j.approval == nil || argv.IsShell(j.Program) {
		return
	}
	p := &permit{Permit: action.Permit{Allow: true}, approval: j.approval}
	for _, finding := range j.verdict.Asking() {
		p.Reach = slices.Concat(p.Reach, reachOf(&finding, j.Depth), sc.guard.reachWhileRunning(&finding))
	}
	sc.add(p)
}

// widen makes one question of a process's work on a folder, and says so on the card.
func (sc *scope) widen(j *judged) action.Verdict {
	wide := j.plan.Open
	if j.Depth != action.AtEffect || wide.Level() != action.L2 {
		return wide
	}
	wide.Findings = slices.Clone(wide.Findings)
	for i := range wide.Findings {
		f := &wide.Findings[i]
		if f.Level != action.L2 || len(f.Targets) == 0 || f.Targets[0].Kind != action.Path {
			continue
		}
		folder, ok := sc.folderOf(f.Targets[0].Identity)
		if !ok {
			continue
		}
		if _, exists := files.Lstat(j.Effects[0].Target); !exists && len(j.Effects) == 1 {
			// A new file may be a draft, which has another name each time that the command is tried.
			f.Targets, f.Effects = nil, []action.Effect{{Op: action.Create, Target: files.Parent(j.Effects[0].Target)}}
		}
		f.Targets = append(slices.Clip(f.Targets), folder)
		f.Impact = fmt.Sprintf("%s. The answer also covers what this process does likewise to other files in %s", strings.TrimSuffix(f.Impact, "."), folder.Name)
	}
	return wide
}

// folderOf returns the workspace's top folder that holds a path, since programs walk a tree from its
// leaves. Elsewhere it is the files beside the path, and in the home folder, where each matters, nothing.
func (sc *scope) folderOf(path string) (action.Target, bool) {
	facts, folder := sc.guard.session.Rules.Facts(), files.Parent(path)
	for _, workspace := range facts.Workspaces() {
		if folder == workspace {
			return action.Target{Kind: action.Path, Name: "./", Identity: folder + "/*"}, true
		} else if !files.Within(folder, workspace) {
			continue
		}
		for !sc.lasting && files.Parent(folder) != workspace {
			folder = files.Parent(folder)
		}
		return action.Target{Kind: action.Path, Name: folder[len(workspace)+1:] + "/", Identity: folder}, true
	}
	return action.Target{Kind: action.Path, Name: folder + "/", Identity: folder}, folder != facts.Home() && folder != "/"
}

// permitRepeats lets the rest of the session go on editing the files of an approval, where their rule says so.
func (g *Guard) permitRepeats(asked action.Verdict, given *approval) {
	edits := slices.DeleteFunc(slices.Clone(action.Writes), func(op action.Op) bool { return op == action.Delete })
	p := &permit{Permit: action.Permit{Allow: true}, approval: newApproval(given.request, given.dir, action.Limits{})}
	p.approval.promisesCopy = true
	for _, f := range asked.Asking() {
		for _, target := range f.Targets {
			if stamp, _ := files.Lstat(target.Identity); f.Repeats && target.Kind == action.Path && !stamp.IsDir() {
				p.Reach = append(p.Reach, action.Reach{Level: f.Level, Administrator: f.Administrator, Rule: f.Rule, Ops: edits, Target: target.Identity})
			}
		}
	}
	if p.Reach != nil {
		g.standing.add(p)
	}
}
