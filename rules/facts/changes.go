package facts

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// noteChanges tells the timeline which paths an effect alters, and what each is worth. It looks before the effect is applied.
func (v *View) noteChanges(e action.Effect, by *knownActor) (first int) {
	first = len(v.Changes)
	if e.Unknown || e.Op == action.Read || !filepath.IsAbs(cmp.Or(e.To, e.Target)) || v.Action.Depth == action.AtScript && !v.Action.Shallow {
		return first
	}
	switch e.Op {
	case action.Rename:
		from := v.resolve(e.Target, false)
		v.noteChange(action.Change{Kind: action.MovedAway, Path: from}, e.Op, by)
		v.noteChange(action.Change{Path: v.resolve(e.To, false), From: cmp.Or(v.originOf(from), from)}, e.Op, by)
	case action.Link:
		link := action.Change{Path: v.resolve(e.To, false)}
		if v.observed() && e.Mode == nil { // a hard link shares every later write
			link.Kind, link.From = action.Linked, e.Target
		}
		v.noteChange(link, e.Op, by)
	case action.Copy:
		v.noteChange(action.Change{Path: v.resolve(e.To, true), Kind: v.extentOf(e.To, e.Recursive)}, e.Op, by)
	case action.Chmod, action.Chown:
		v.noteChange(action.Change{Kind: action.ToAttributes, Path: v.resolve(e.Target, !v.observed())}, e.Op, by)
	case action.Delete:
		v.noteChange(action.Change{Path: v.resolve(e.Target, false), Kind: v.extentOf(e.Target, e.Recursive)}, e.Op, by)
	case action.Create, action.Edit, action.Append, action.Overwrite:
		v.noteChange(action.Change{Path: v.resolve(e.Target, !v.observed()), Creates: e.Op == action.Create && v.observed()}, e.Op, by)
	}
	return first
}

// originOf returns where the file that the script has put at a path is now.
func (v *View) originOf(path string) string {
	if v.overlay == nil {
		return ""
	}
	return v.fileAt(path).disk
}

func (v *View) extentOf(path string, recursive bool) action.ChangeKind {
	if recursive {
		if stamp, _ := files.Lstat(v.resolve(path, false)); stamp.IsDir() {
			return action.ToTree
		}
	}
	return action.ToContent
}

func (v *View) noteChange(c action.Change, op action.Op, by *knownActor) {
	if strings.Contains(c.Path, "\x00") {
		return
	}
	p := v.byName(c.Path)
	c.PID, c.Worth = by.PID, v.worthOf(&p, c.Kind == action.ToTree, by)
	switch {
	case c.Worth == action.Unrecorded && p.tags.Any(Temporary) && c.From == "" && (op == action.Create || op == action.Overwrite):
		c.Kind = action.Drafted
	case c.Worth == action.Unrecorded && c.Kind != action.MovedAway && c.From == "":
		return
	case c.Worth == action.Unrecorded:
	case c.Worth == action.ToolState && op == action.Append: // transcripts and logs only grow
		return
	case v.observed() && v.keepsHistoryAt(&p, by):
		if by.receivesPush() { // a push's destination is not for undo to touch
			return
		}
		if c.Worth != action.ToolState { // a clone of the agent's own is only more of its files
			c.Kind = action.InGitFolder
		}
	case c.From == "" && v.overlay != nil:
		if s := v.fileAt(c.Path); s.disk != c.Path && !s.fresh && s.exists {
			c.From = s.disk
		}
	}
	if c.Kind == action.MovedAway && c.Worth == action.Personal && p.root != "" {
		c.Worth, c.Blob = action.Work, v.blobAt(&p)
	}
	v.Changes = append(v.Changes, c)
}

func (w *knownActor) receivesPush() bool {
	return slices.ContainsFunc(w.Argv[:min(len(w.Argv), 2)], func(word string) bool { return strings.HasSuffix(word, "receive-pack") })
}

// blobAt returns git's hash of a file that is as the index says.
func (v *View) blobAt(p *namedPath) string {
	stamp, _ := files.Lstat(p.path)
	if whole, _ := v.origin(p.path, stamp); whole || !stamp.IsRegular() {
		return ""
	}
	g := v.surroundingsOf(files.Parent(p.path), p.root)
	rel, _ := g.repo.Rel(p.path)
	if entry := g.index.Find(rel); entry != nil && v.holds(g.index, entry, p.path, stamp) {
		return entry.Object()
	}
	return ""
}

// weighChanges refines the changes from first on by what their outcomes found.
func (v *View) weighChanges(first int, outcomes []Outcome) {
	for i := first; i < len(v.Changes); i++ {
		c := &v.Changes[i]
		at := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Path == c.Path && o.Op != action.Read })
		if c.Worth != action.Personal || at < 0 {
			continue
		}
		switch o := &outcomes[at]; {
		case o.Tags.Any(Unique):
		case o.Tags.Any(Tracked | System | Replaceable), o.Tags.Any(Made) && o.tracked:
			c.Worth, c.Blob = action.Work, o.blob
		case o.Tags.Any(Made|Absent) && c.From == "":
			c.Worth = action.Scratch
		case o.Tags.Any(Made | Absent):
			c.Worth = action.Work
		}
	}
}

// WillChange tells the timeline that git is about to write or remove the file of an outcome.
func (v *View) WillChange(o Outcome) {
	if v.Action.Depth != action.AtScript || v.Action.Shallow {
		first := len(v.Changes)
		v.noteChange(action.Change{Path: o.Path, Kind: v.extentOf(o.Path, true)}, action.Delete, &knownActor{view: v})
		v.weighChanges(first, []Outcome{o})
	}
}

// Tell passes on a change that only git's model knows of.
func (v *View) Tell(kind action.ChangeKind, path string) {
	if v.Action.Depth != action.AtScript || v.Action.Shallow {
		v.Changes = append(v.Changes, action.Change{Kind: kind, Path: path, Worth: action.Work})
	}
}

// WorthOf says what a path is worth by its name and place alone.
func (m *Machine) WorthOf(path string, isFolder bool) action.Worth {
	v := m.View(&action.Action{Depth: action.AtProgram}, false)
	p := v.byName(path)
	return v.worthOf(&p, isFolder, &knownActor{view: v})
}

// worthOf is Personal unless the place says less. A folder's name may lower a file's worth, but spares a copy only of what tools alone make.
func (v *View) worthOf(p *namedPath, isFolder bool, by *knownActor) action.Worth {
	path := p.path
	switch {
	case p.tags.Any(Temporary|Cache|Stream|Disk|WicketState) || p.root == "" && files.WithinAny(path, []string{"/proc", "/sys", "/dev", "/run"}):
		return action.Unrecorded
	case p.root == "" && (strings.Contains(path, "/node_modules/") || strings.Contains(path, "-packages/")), strings.HasSuffix(path, "-shm") && p.tags.Any(Rebuildable|agentPath):
		return action.Unrecorded
	case v.isAgentState(p, by), v.observed() && p.root == "" && p.ownedBy(by, Credential) && !p.tags.Any(Hook|Startup):
		return action.ToolState
	case p.root == "" && v.observed() && (files.Within(path, v.Home()) && by.ownsByName(path[len(v.Home()):]) || p.tags.Any(toolState) && by.owns(v.known().Actors.Build)),
		p.root == "" && p.tags.Any(toolState) && by.Helper:
		if !p.tags.Any(Hook | Startup) {
			return action.ToolState
		}
	case p.root != "" && v.isInstalledPackage(p):
		return action.Unrecorded
	case !v.isJunk(p, isFolder):
	case p.tags.Any(Rebuildable):
		return action.Unrecorded
	case p.tags.Any(precious|secrecy) && !isFolder:
	case p.junkEnd < len(path) && v.isMarked(path[:p.junkEnd]):
		return action.Unrecorded
	default:
		return action.Output
	}
	return action.Personal
}

// isInstalledPackage is true of what pip and its like put in a virtual environment of any name.
func (v *View) isInstalledPackage(p *namedPath) bool {
	at := strings.Index(p.path, "/site-packages/")
	if at < len(p.root) {
		return at >= 0 && !v.isTracked(p.path)
	}
	g := v.surroundingsOf(p.path[:at], p.root)
	rel, _ := g.repo.Rel(p.path)
	return g.index.Find(rel) == nil
}
