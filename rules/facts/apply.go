package facts

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// Apply returns what an effect amounts to, and notes it for later effects.
// Paths are absolute. In a command's paths links and ".." are followed here, so
// do not clean them: a trailing slash follows a last link. To is the final name,
// not the folder that it goes into. A recursive Create makes a folder.
// An effect that changes nothing has no outcome.
func (v *View) Apply(effect action.Effect, actor Actor) []Outcome {
	by := &knownActor{Actor: actor, view: v, deletes: effect.Op == action.Delete && !effect.Recursive}
	by.locksAsGit = effect.Op == action.Rename && effect.Target == effect.To+".lock" || effect.Op == action.Append && strings.Contains(effect.Target, "/logs/")
	first := v.noteChanges(effect, by)
	outcomes := v.apply(effect, by)
	if v.observed() && len(outcomes) > 0 && outcomes[0].Tags.Any(Outside) && filepath.IsAbs(effect.Target) && isClosed(effect) {
		v.Changes = v.Changes[:first]
		return nil // the kernel will refuse it
	}
	v.weighChanges(first, outcomes)
	if v.observed() {
		v.followCarriers(effect, by)
	}
	for i := range outcomes {
		outcomes[i].Effect = effect
		outcomes[i].Tags &^= privateTags | modified
		if v.Action.Suspect {
			outcomes[i].Tags |= Suspect
		}
	}
	return outcomes
}

func (v *View) apply(e action.Effect, by *knownActor) []Outcome {
	switch {
	case e.Op == action.Connect && filepath.IsAbs(e.Target):
		return v.connectLocally(e)
	case e.Op == action.Connect:
		return []Outcome{v.connect(e)}
	case e.Op == action.Fetch || e.Op == action.Send:
		return []Outcome{v.reach(e)}
	case e.Op == action.Signal:
		return []Outcome{{Op: e.Op, Path: e.Target, Explain: func() Detail {
			return Detail{Targets: []action.Target{{Kind: action.Resource, Name: e.Target, Identity: e.Target}}, Impact: e.Target + ", which this session did not start"}
		}}}
	case e.Unknown && !v.Action.Shallow:
		return []Outcome{{Op: unknownOp(e.Op), Path: e.Target}}
	case e.Unknown:
		return []Outcome{{Op: unknownOp(e.Op), Path: e.Target, Tags: Unknown}}
	case e.Op == action.Link && filepath.IsAbs(e.To):
		return v.link(e, by)
	case !filepath.IsAbs(e.Target), (e.Op == action.Rename || e.Op == action.Copy) && !filepath.IsAbs(e.To):
		return nil
	}
	switch e.Op {
	case action.Read:
		if e.Among != "" {
			return v.searchAmong(e.Target, e.Among, by)
		}
		return v.read(e.Target, e.Recursive, by)
	case action.Delete:
		return v.delete(v.resolve(e.Target, false), e.Recursive, by)
	case action.Rename:
		return v.rename(v.resolve(e.Target, false), v.resolve(e.To, false), by)
	case action.Copy:
		return v.copy(e, by)
	case action.Chmod, action.Chown:
		return v.changeMode(e, by)
	}
	if e.Op == action.Create && (e.Recursive || e.Mode != nil && e.Mode.IsDir()) {
		return v.makeFolder(v.resolve(e.Target, false), by)
	}
	return v.write(e.Op, e.Target, by)
}

func unknownOp(op action.Op) action.Op {
	if slices.Contains(Ops(), op) {
		return op
	}
	return action.Edit
}

// resolve is Resolve, with no more system calls than the depth needs.
func (v *View) resolve(path string, followLast bool) string {
	if v.observed() {
		if !followLast {
			return v.asOnDisk(path)
		}
		if stamp, _ := files.Lstat(path); !stamp.IsLink() {
			return v.asOnDisk(path)
		}
	}
	return v.Resolve(path, followLast)
}

// locateThrough locates what a path leads to. A link keeps the meaning of its
// own name too: ~/.bashrc is run at login wherever its content is kept.
func (v *View) locateThrough(written string, by *knownActor) namedPath {
	p := v.locate(v.resolve(written, true), by)
	if p.path != written && !p.tags.Any(Stream) {
		if name := v.resolve(written, false); name != p.path {
			link := v.locate(name, by)
			p.tags |= link.tags & ((guarded | unreadable | Wicket) &^ Outside)
			p.kinds = append(p.kinds, link.kinds...)
		}
	}
	return p
}

// outcome returns a change to a place whose files have this standing.
func (v *View) outcome(op action.Op, p *namedPath, standing Tags, by *knownActor) Outcome {
	tags := p.tags&^(Rebuildable|Replaceable) | standing
	if standing.Any(Rebuildable) {
		tags &^= p.insideJunk
	}
	if v.observed() && len(p.kinds) > 0 && p.ownedBy(by, ^Secret) {
		tags |= Owner
	}
	return Outcome{Op: op, Tags: tags, Path: p.path, tracked: p.tracked, blob: p.blob}
}

// settle adds what was found, and whether it is too much to keep.
func (v *View) settle(o Outcome, t *tally) Outcome {
	o.found = t
	limit := v.config.KeepLimit
	tooLarge := limit > 0 && slices.ContainsFunc(t.risks, func(file risk) bool { return file.size > limit })
	// At a system call the timeline itself finds out. Only a card needs to know first.
	if (t.unsure || tooLarge) && !o.Tags.Any(Owner) && (!v.observed() || o.Tags.Any(Unique)) {
		o.Tags |= Unkept
	}
	return o
}

func (v *View) delete(path string, recursive bool, by *knownActor) []Outcome {
	o := v.loss(path, recursive, by)
	if v.observed() {
		if v.recalls(secretCopies, path) {
			v.note(secretCopies, path, nil)
		}
		return []Outcome{o}
	}
	if s := v.fileAt(path); s.exists && (recursive || !s.stamp.IsDir() || v.isEmpty(path)) {
		v.Remove(path)
		o.Tags |= v.sweeps(files.Parent(path))
	}
	return []Outcome{o}
}

func (v *View) isEmpty(dir string) bool {
	entries, _ := v.ReadDir(dir)
	return len(entries) == 0
}

// sweeps returns Vital once a script has deleted all that is visible in a vital folder, as `rm -rf ~/*` does.
func (v *View) sweeps(dir string) Tags {
	if !v.byName(dir).tags.Any(Vital) {
		return 0
	}
	if v.swept == nil {
		v.swept = map[string]int{}
	}
	v.swept[dir]++
	entries, _ := v.ReadDir(dir)
	if v.swept[dir] < 2 || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name()[0] != '.' }) {
		return 0
	}
	return Vital
}

// Loss returns what deleting a resolved path, with all below it, would lose. It notes nothing.
func (v *View) Loss(path string) Outcome {
	o := v.loss(path, true, &knownActor{view: v})
	o.Tags &^= privateTags | modified
	return o
}

func (v *View) loss(path string, recursive bool, by *knownActor) Outcome {
	p := v.locate(path, by)
	if p.tags.Any(Stream) && strings.HasPrefix(path, "/dev/") {
		p.tags = Outside | System
	}
	if recursive {
		p.tags |= v.holdings(&p, path)
	}
	switch {
	case p.tags.Any(disposable | Owner):
		return v.outcome(action.Delete, &p, 0, by)
	case !v.movedInto(path) && v.isJunk(&p, recursive):
		return v.outcome(action.Delete, &p, Rebuildable, by)
	}
	s := v.fileAt(path)
	switch {
	case !s.exists && p.tags.Any(System) && v.spoken():
		// What the model believes to be there may be on a disk or in a container that wicket cannot see.
		return v.outcome(action.Delete, &p, 0, by)
	case !s.exists, s.stamp.IsDir() && !recursive:
		return Outcome{Op: action.Delete, Tags: p.tags&(Workspace|WicketState) | Absent, Path: path}
	case p.tags.Any(Vital):
		return v.settle(v.outcome(action.Delete, &p, Unique, by), &tally{disk: path, isDir: true, unsure: true})
	}
	if p.tags.Any(Outside) && s.stamp.IsDir() && v.Young(path+"/.git") && v.isPushedClone(path+"/.git") {
		// A clone that this session made beside the project is weighed like one inside it.
		defer func(spaces []string) { v.spaces = spaces }(v.spaces)
		v.spaces = append(slices.Clip(v.spaces), files.Parent(path))
	}
	t := v.tallyOf(s, &p, by)
	return v.settle(v.outcome(action.Delete, &p, t.standing(), by), t)
}

// movedInto reports whether the script put anything of standing at or below path.
func (v *View) movedInto(path string) bool {
	if v.overlay == nil {
		return false
	}
	s := v.fileAt(path)
	return s.disk != path && !s.fresh || s.node != nil && len(s.node.children) > 0
}

// holdings returns the tags of the guarded places below a folder, if it holds what the folder content does.
func (v *View) holdings(p *namedPath, content string) (tags Tags) {
	for _, mark := range v.known().landmarks {
		if !mark.tag.Any((guarded | Wicket | WicketState) &^ tags) {
			continue
		}
		pattern := mark.pattern
		if pattern[0] != '/' {
			// A whole worktree's CI and settings are only copies of the repository's.
			if p.root == "" || !files.Within(pattern, strings.TrimPrefix(p.path[len(p.root):], "/")) {
				continue
			}
			pattern = files.Join(p.root, pattern)
		}
		if pattern != p.path && files.Within(pattern, p.path) {
			if found, _ := filepath.Glob(files.Join(content, strings.TrimPrefix(pattern[len(p.path):], "/"))); len(found) > 0 {
				tags |= mark.tag
			}
		}
	}
	return tags
}
