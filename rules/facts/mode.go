package facts

import (
	"io/fs"

	"wicket/internal/action"
)

func (v *View) changeMode(e action.Effect, by *knownActor) []Outcome {
	p := v.locateThrough(e.Target, by)
	if p.tags.Any(disposable|Owner) || v.isJunk(&p, e.Recursive) {
		return []Outcome{v.outcome(e.Op, &p, p.tags&Rebuildable, by)}
	}
	s := v.fileAt(p.path)
	before := s.stamp.Permissions()
	// A command that opens a credential to others says enough, even if it is open already.
	exposes := e.Op == action.Chmod && e.Mode != nil && !v.observed() && *e.Mode&0o044 != 0 && v.secrecyOf(s, &p, Loads) == Credential
	switch {
	case !s.exists && (!p.tags.Any(System) || !v.spoken()):
		return []Outcome{{Op: e.Op, Tags: p.tags&Workspace | Absent, Path: p.path}}
	case e.Op == action.Chmod && e.Mode != nil && *e.Mode&^fs.ModeType == before && !e.Recursive && !s.fresh && !exposes:
		return nil
	}
	var tags Tags
	if s.fresh || v.made(&p) {
		tags = Made
	}
	handsOver := e.Op == action.Chown && !v.observed() && !by.givesToSelf()
	opensUp := e.Op == action.Chmod && e.Mode != nil && loosens(s, *e.Mode, e.Recursive)
	if exposes || handsOver && tags == 0 || opensUp && (tags == 0 || v.spoken()) {
		tags |= Loosened
	}
	o := v.outcome(e.Op, &p, tags, by)
	if e.Op == action.Chmod && e.Mode != nil && (*e.Mode^before)&0o700 == 0 && (*e.Mode&^before).Perm() == 0 && !e.Recursive {
		o.Tags &^= Hook // closing it to others changes nothing that runs
	}
	if o.Tags.Any(guarded|Loosened) && s.exists && !s.stamp.IsDir() {
		o = v.settle(o, v.tallyOf(s, &p, by))
	}
	return []Outcome{o}
}

// loosens reports whether a new mode lets everyone write, runs a program as its owner, or locks the owner out of a tree.
func loosens(s resolvedFile, mode fs.FileMode, recursive bool) bool {
	if recursive {
		return mode&(0o002|fs.ModeSetuid) != 0 || mode&0o400 == 0
	}
	gained := mode &^ s.stamp.Permissions()
	return gained&(0o002|fs.ModeSetuid) != 0 || gained&fs.ModeSetgid != 0 && !s.stamp.IsDir()
}
