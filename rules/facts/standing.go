package facts

import (
	"bytes"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

const (
	// smallFile is the largest ignored file that a build may replace unasked.
	smallFile = 8 << 20
	// quickFile is the largest file that a quick view compares with git's copy.
	quickFile = 256 << 10
	// atRisk files are gone for good unless a copy is kept.
	atRisk = Unique | Made | Replaceable
	// modified is private: a unique file that git tracks.
	modified Tags = 1 << 56
)

// surroundings is the repository around a file.
type surroundings struct {
	repo  *repo.Repo
	index *repo.Index
	// A walk knows the ignore rules of the folder that it is in.
	walking bool
	rules   *repo.Ignores
	ignored bool
}

func (v *View) surroundingsOf(dir, root string) surroundings {
	found := v.repoFor(dir, root)
	return surroundings{repo: found, index: found.Index()}
}

func (g *surroundings) ignores(rel string, isDir bool) bool {
	if g.walking {
		return g.ignored || g.rules.Match(rel, isDir)
	}
	return g.repo.Ignored(rel, isDir)
}

// isJunk reports whether a place is rebuildable, with all below it, without
// looking at the place itself. This is the path that an install's or a clean's
// thousands of system calls take.
func (v *View) isJunk(p *namedPath, isDir bool) bool {
	if p.junkEnd <= len(p.root) || p.root == "" || v.holdsWorkspace(p.path) {
		return false
	}
	remembers := v.observed() && !v.walks && !isDir
	if remembers && v.lastJunk == p.path {
		return true
	}
	g := v.surroundingsOf(p.path[:p.junkStart], p.root)
	rel, _ := g.repo.Rel(p.path)
	if g.index.Find(rel) != nil || isDir && !g.index.Under(rel).Empty() {
		return false
	}
	junk, _ := g.repo.Rel(p.path[:p.junkEnd])
	is := p.tags.Any(Rebuildable) || g.ignores(junk, isDir || junk != rel)
	if is && remembers {
		v.lastJunk = p.path
	}
	return is
}

// A FileState compares a tracked file with the index.
type FileState uint8

// The states.
const (
	Changed FileState = iota
	Unchanged
	Missing
)

// State compares the tracked file at a resolved path with its entry, after the effects so far.
func (v *View) State(path string, index *repo.Index, entry *repo.Entry) FileState {
	s := v.fileAt(path)
	switch {
	case s.node != nil && s.node.standing == Unique:
		return Changed
	case s.node != nil && s.node.standing == Tracked:
		return Unchanged
	case !s.exists:
		return Missing
	case s.disk == "" || s.node != nil && s.node.written:
		return Changed
	case entry.IsSubmodule() || v.holds(index, entry, s.disk, s.stamp):
		return Unchanged
	}
	return Changed
}

func (v *View) holds(index *repo.Index, entry *repo.Entry, path string, stamp files.Stamp) bool {
	return index.Fresh(entry, stamp) || (stamp.Size <= quickFile || v.Slow()) && entry.Holds(path, stamp)
}

// standing returns what deleting a file that exists would lose.
func (v *View) standing(s resolvedFile, p *namedPath, by *knownActor) Tags {
	switch {
	case s.node != nil && s.node.standing != 0:
		return s.node.standing
	case s.fresh:
		return Made
	case s.disk != s.path:
		origin := v.locate(s.disk, by)
		p = &origin
	}
	var g surroundings
	if p.root != "" && !p.tags.Any(disposable) {
		g = v.surroundingsOf(files.Parent(p.path), p.root)
	}
	standing := v.standingOn(&g, p, s.stamp, by)
	if standing == Tracked && s.node != nil && s.node.written {
		return Made
	}
	return standing
}

func (v *View) standingOn(g *surroundings, p *namedPath, stamp files.Stamp, by *knownActor) Tags {
	switch {
	case p.tags.Any(disposable):
		return p.tags & disposable
	case stamp.IsDisk():
		return Disk
	case !stamp.IsRegular() && !stamp.IsLink():
		return Stream
	case g.repo == nil && v.made(p):
		return Made
	case g.repo == nil:
		return Unique
	}
	rel, _ := g.repo.Rel(p.path)
	entry := g.index.Find(rel)
	p.tracked = entry != nil
	switch {
	case entry == nil:
		return v.untracked(g, p, rel, stamp, by)
	case v.holds(g.index, entry, p.path, stamp):
		p.blob = entry.Object()
		return Tracked
	case v.made(p):
		return Made
	case by.builds() && looksGenerated(p), entry.Conflicted && g.index.WroteLast(stamp, v.started):
		return Replaceable
	}
	return Unique | modified
}

func (v *View) untracked(g *surroundings, p *namedPath, rel string, stamp files.Stamp, by *knownActor) Tags {
	if p.tags.Any(Rebuildable) {
		return Rebuildable
	}
	var ignored Tags
	if g.ignores(rel, false) {
		ignored = Ignored
	}
	ordinary := !p.tags.Any(precious | secrecy | Repository)
	if ignored != 0 && ordinary && p.tags.Any(buildOutput) {
		return Rebuildable | Ignored
	}
	made := v.inYoungRepository(p) || v.isAgents(p.path, stamp)
	compiled := stamp.Mode&0o111 != 0 && stamp.IsRegular() && isCompiled(p.path)
	marked := (!made || ignored != 0) && v.underMarker(g, p)
	switch {
	case compiled && made, ignored != 0 && (compiled || marked):
		return Rebuildable | ignored
	case made:
		return Made | ignored
	case compiled, marked, isCoreDump(p.path), stamp.IsLink(), p.tags.Any(Replaceable), rel == ".git", v.isFreshBackup(p.path, stamp), by.deletes && v.isRepacked(p.path):
		return Replaceable | ignored
	case ordinary && stamp.Size <= smallFile && by.builds() && (ignored != 0 || looksGenerated(p)):
		if v.Action.Depth == action.AtProgram { // its system calls will not say who started it
			v.note(builtFiles, p.path, stamp)
		}
		return Replaceable | ignored
	}
	if then, ok := recall[files.Stamp](v.Machine, builtFiles, p.path); ok && then == stamp && v.observed() {
		return Replaceable | ignored
	}
	if entry := g.index.Renamed(stamp); entry != nil && v.holds(g.index, entry, p.path, stamp) {
		return Tracked
	}
	return Unique | ignored
}

func sameContent(a, b string) bool {
	first, _ := files.Stat(a)
	second, _ := files.Stat(b)
	if first.Size != second.Size || first.Size > largestRead {
		return false
	}
	one, err := files.ReadStart(a, largestRead)
	other, otherErr := files.ReadStart(b, largestRead)
	return err == nil && otherErr == nil && bytes.Equal(one, other)
}
