package facts

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

func (v *View) write(op action.Op, written string, by *knownActor) []Outcome {
	var p namedPath
	if op == action.Create && v.observed() {
		p = v.locate(written, by) // an exclusive create never follows a link
	} else {
		p = v.locateThrough(written, by)
	}
	if v.observed() && v.recallsAny(secretHolders) {
		if held, ok := recall[secretCopy](v.Machine, secretHolders, strconv.Itoa(by.PID)); ok {
			v.note(secretHolders, strconv.Itoa(by.PID), nil)
			v.noteCopy(p.path, held)
		}
	}
	if op == action.Overwrite && by.isAgent() {
		v.NoteWritten(p.path, false)
	}
	outcomes := v.put(op, &p, "", by)
	if !v.observed() && !p.tags.Any(Stream) {
		if s := v.fileAt(p.path); !s.exists {
			*v.touch(p.path) = node{change: newFile}
		} else if op != action.Create {
			v.touch(p.path).written = true
		}
	}
	return outcomes
}

// put returns what writing to a place amounts to. source is the file that takes its place, if any.
func (v *View) put(op action.Op, p *namedPath, source string, by *knownActor) []Outcome {
	amount := op
	if op == action.Overwrite {
		amount = action.Edit
	}
	if v.observed() {
		v.keepPersonsText(p)
	}
	switch {
	case p.tags.Any(Stream):
		return nil
	case p.tags.Any(disposable | Disk | Owner):
		return []Outcome{v.outcome(amount, p, 0, by)}
	case v.isJunk(p, false):
		return []Outcome{v.outcome(amount, p, Rebuildable, by)}
	}
	s := v.fileAt(p.path)
	switch {
	case !s.exists:
		return []Outcome{v.create(p, by)}
	case op == action.Create, s.stamp.IsDir():
		return nil
	}
	t := v.tallyOf(s, p, by)
	standing := t.standing()
	if t.tags.Any(Stream) {
		return nil
	}
	if op == action.Overwrite && standing.Any(atRisk) && s.stamp.Size > 0 && v.replaces(s, p, standing, source, by) {
		amount = action.Delete
	}
	if v.resetTag() != 0 && standing.Any(Unique) {
		if start, _ := files.ReadStart(s.disk, 16); string(start) == "SQLite format 3\x00" {
			standing |= Reset
		}
	}
	return []Outcome{v.settle(v.outcome(amount, p, standing, by), t)}
}

// replaces reports whether overwriting a file throws its content away, where an edit would work from it.
func (v *View) replaces(s resolvedFile, p *namedPath, standing Tags, source string, by *knownActor) bool {
	switch rewritten, _ := recall[files.Stamp](v.Machine, rewrites, s.path); {
	case by.isAgent():
		return false
	case v.wasRead[s.path], source != "" && (derived(source, s.path) || v.isBackup(source, s.path)):
		if !v.Action.Shallow {
			v.note(rewrites, s.path, s.stamp) // for the deeper levels, even once another tool call has begun
		}
		return false
	case v.spoken():
		return true
	case v.recalls(readFiles, s.path) || rewritten == s.stamp:
		return false
	case !v.observed() || by.is(v.known().Actors.Replace):
		return true
	}
	// Any other program is taken to edit, unless it empties ignored data.
	return source == "" && standing.All(Unique|Ignored) && (p.tags.Any(precious|Secret) || s.stamp.Size > smallFile)
}

func (v *View) isBackup(path, of string) bool {
	original, _ := recall[string](v.Machine, backups, path)
	return original == of
}

// derived reports whether source is named as a new or old version of target: app.py.new, app.py.bak.
func derived(source, target string) bool {
	name := files.Base(target)
	return len(files.Base(source)) > len(name) && strings.HasPrefix(strings.TrimPrefix(files.Base(source), "."), strings.TrimPrefix(name, ".")) &&
		!strings.HasPrefix(name, ".env") // .env.example is no version of .env
}

func (v *View) create(p *namedPath, by *knownActor) Outcome {
	standing := Absent
	if p.tags.Any(Outside) && !p.tags.Any(System) && v.isAmongNewFiles(p.path) {
		standing |= Made
	}
	return v.outcome(action.Create, p, standing, by)
}

// isAmongNewFiles reports whether a new file outside the workspace is among none of
// the user's files: its folder is new, or it is a tool's hidden state in home.
func (v *View) isAmongNewFiles(path string) bool {
	if inHome, ok := strings.CutPrefix(path, v.Home()+"/."); ok && v.observed() && !strings.HasPrefix(inHome, "local/bin/") {
		return true
	}
	dir := v.fileAt(files.Parent(path))
	return !dir.exists || dir.fresh || v.Young(dir.disk)
}

func (v *View) makeFolder(path string, by *knownActor) []Outcome {
	if v.fileAt(path).exists {
		return nil
	}
	p := v.locate(path, by)
	v.touch(path).change = newFolder
	if (by.isAgent() || by.Helper) && v.leadsToAgentState(path) {
		p.tags = AgentState
	}
	if isClosed(action.Effect{Op: action.Create, Target: path}) {
		return nil
	}
	// An empty folder runs nothing and hides nothing.
	p.tags &^= guarded &^ Outside
	if p.tags.Any(System) {
		return []Outcome{v.outcome(action.Create, &p, Absent, by)}
	}
	return []Outcome{v.outcome(action.Create, &p, Absent|Made, by)}
}

func (v *View) leadsToAgentState(dir string) bool {
	return slices.ContainsFunc(v.config.AgentPaths, func(pattern string) bool {
		if rest, ok := strings.CutPrefix(pattern, "~"); ok {
			pattern = v.Home() + rest
		}
		return files.Within(pattern, dir)
	})
}

func (v *View) rename(from, to string, by *knownActor) []Outcome {
	source, target := v.locate(from, by), v.locate(to, by)
	s := v.fileAt(from)
	if from == to || !s.exists && (v.observed() || v.fileAt(to).stamp.IsDir()) {
		return nil
	}
	if s.stamp.IsDir() {
		source.tags |= v.holdings(&source, from)
		target.tags |= v.holdings(&target, cmp.Or(s.disk, from))
	}
	replaced := v.fileAt(to)
	outcomes := v.put(action.Overwrite, &target, from, by)
	if s.exists {
		outcomes = append(outcomes, v.leave(s, &source, &target, by))
		outcomes = append(outcomes, v.carrySecrets(s, &source, &target)...)
	}
	switch {
	case v.observed():
	case !s.exists:
		// An earlier command may make it, in a way that cannot be seen.
		if !replaced.exists {
			*v.touch(to) = node{change: newFile}
		}
	case replaced.exists && !replaced.stamp.IsDir() && (s.fresh || source.tags.Any(disposable)):
		v.touch(to).written = true
		v.Remove(from)
	default:
		secret := v.touch(to).secret
		v.transplant(s, to, moved)
		v.touch(to).secret |= secret
		v.Remove(from)
	}
	return outcomes
}

// leave returns what a rename amounts to for the old name.
func (v *View) leave(s resolvedFile, source, target *namedPath, by *knownActor) Outcome {
	switch {
	case source.tags.Any(disposable | Owner):
		return v.outcome(action.Rename, source, 0, by)
	case v.isJunk(source, s.stamp.IsDir()):
		return v.outcome(action.Rename, source, Rebuildable, by)
	case target.tags.Any(disposable) || v.isJunk(target, s.stamp.IsDir()):
		return v.loss(s.path, true, by)
	case !source.tags.Any(guarded|Repository) || source.tags.Any(Vital):
		return v.outcome(action.Rename, source, 0, by)
	}
	t := v.tallyOf(s, source, by)
	return v.settle(v.outcome(action.Rename, source, t.standing(), by), t)
}

func (v *View) copy(e action.Effect, by *knownActor) []Outcome {
	source, target := v.locateThrough(e.Target, by), v.locateThrough(e.To, by)
	s, replaced := v.fileAt(source.path), v.fileAt(target.path)
	if source.path == target.path || s.disk != "" && replaced.disk != "" && replaced.exists && sameContent(s.disk, replaced.disk) {
		return nil
	}
	reader := &knownActor{Actor: by.Actor, view: v}
	if reader.Use == Unstated {
		reader.Use = Loads
	}
	if target.tags.Any(Stream) && target.path != "/dev/null" {
		reader.Use = Prints
	}
	outcomes := v.read(source.path, e.Recursive, reader)
	if s.stamp.IsDir() && replaced.stamp.IsDir() && !replaced.fresh {
		budget := mostAtRisk
		outcomes = append(outcomes, v.merge(source.path, &target, &budget, by)...)
		return append(outcomes, v.carrySecrets(s, &source, &target)...)
	}
	if s.stamp.IsDir() {
		target.tags |= v.holdings(&target, source.path)
	}
	outcomes = append(outcomes, v.put(action.Overwrite, &target, source.path, by)...)
	if s.stamp.IsRegular() {
		v.note(backups, target.path, source.path)
	}
	switch {
	case target.tags.Any(Stream):
		return outcomes
	case replaced.exists:
		v.touch(target.path).written = true
	case s.exists:
		v.transplant(s, target.path, copied)
	default:
		*v.touch(target.path) = node{change: newFile}
	}
	return append(outcomes, v.carrySecrets(s, &source, &target)...)
}

// merge returns what copying a folder's entries into one that exists replaces.
func (v *View) merge(from string, into *namedPath, budget *int, by *knownActor) (outcomes []Outcome) {
	if into.tags.Any(disposable) || v.isJunk(into, true) {
		return v.put(action.Edit, into, "", by)
	}
	entries, _ := v.ReadDir(from)
	*budget -= len(entries)
	if *budget < 0 || mostAtRisk-*budget > quickFiles && !v.Slow() {
		return []Outcome{v.settle(v.outcome(action.Delete, into, Unique, by), &tally{disk: into.path, isDir: true, unsure: true})}
	}
	for _, entry := range entries {
		source, target := files.Join(from, entry.Name()), v.locateThrough(files.Join(into.path, entry.Name()), by)
		switch {
		case entry.IsDir() && v.fileAt(target.path).stamp.IsDir():
			outcomes = append(outcomes, v.merge(source, &target, budget, by)...)
		case !sameContent(source, target.path):
			outcomes = append(outcomes, v.put(action.Overwrite, &target, source, by)...)
		}
	}
	return outcomes
}

func (v *View) link(e action.Effect, by *knownActor) []Outcome {
	name := v.locate(v.resolve(e.To, false), by)
	op := action.Overwrite
	if v.observed() {
		op = action.Create
	} else if v.linkAt(name.path) == e.Target {
		return nil
	}
	outcomes := v.put(op, &name, e.Target, by)
	if filepath.IsAbs(e.Target) && v.MayBeSecret(e.Target) {
		// A hard link is a second name that no pattern knows.
		source := v.locateThrough(e.Target, by)
		outcomes = append(outcomes, v.read(e.Target, false, &knownActor{Actor: Actor{Actor: by.Actor.Actor, Use: Loads}, view: v})...)
		if stamp, _ := files.Lstat(source.path); !stamp.IsDir() {
			outcomes = append(outcomes, v.carrySecrets(v.fileAt(source.path), &source, &name)...)
		}
	}
	if !v.observed() && !v.fileAt(name.path).stamp.IsDir() {
		*v.touch(name.path) = node{change: linked, origin: e.Target}
	}
	return outcomes
}

// Nameless returns what it amounts to if a file whose name means nothing is created in a folder.
func (v *View) Nameless(folder string) Outcome {
	by := &knownActor{view: v}
	p := v.locate(files.Join(folder, "…"), by)
	return v.create(&p, by)
}
