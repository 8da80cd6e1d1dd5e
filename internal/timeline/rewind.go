package timeline

import (
	"cmp"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A rewind goes back through entries, newest first, and works out what each path should hold. It changes nothing.
type rewind struct {
	choice
	selection *Selection
	tracks    map[string]*track // by the path's name at the moment that has been reached
	moves     []move            // that are taken back, newest first
	known     map[sighting]*version
	left      []Left
	realDirs  map[string]bool
	// start, if set, gives what a path holds when the rewind first meets it. Otherwise that is what is on disk.
	start func(e *entry, onDisk *version) *version
}

const changedSince = "it has changed since, by someone else or in a later step"

// A sighting is a file under one name. An inode alone would not do: it is used again at once.
type sighting struct {
	path string
	identity
}

type move struct{ from, to string }

// A track follows one path.
type track struct {
	disk      string // its name now
	now, want *version
	worth     action.Worth
	unnamed   bool
	merged    bool
	reborn    int64      // the earliest moment at which it was made or deleted
	stuck     bool       // it goes back no further than someone else's change
	unapplied []*version // what it held before that, which may have been the person's work
	left      string     // why it stays as it is
	fault     bool       // and whether that makes the undo incomplete
	listings  []*entry   // newest first
	earliest  *entry
}

func newRewind(c choice, sel *Selection) *rewind {
	w := &rewind{choice: c, selection: sel, tracks: map[string]*track{}, known: map[sighting]*version{}, realDirs: map[string]bool{}}
	for _, step := range c.later {
		for _, e := range step.entries {
			for _, v := range []*version{e.Before, e.After} {
				if v != nil && v.Kind == File && v.Chunks != nil {
					w.known[sighting{e.path(), v.identity()}] = v
				}
			}
		}
	}
	return w
}

func (w *rewind) run() {
	for _, e := range w.entries {
		if e.MovedTo != "" {
			w.moveBack(e)
		} else {
			w.takeBack(e)
		}
	}
}

func (w *rewind) onDisk(path string) string {
	for _, m := range slices.Backward(w.moves) {
		path = swapped(path, m.from, m.to)
	}
	return path
}

// atTheEnd is the inverse of onDisk.
func (w *rewind) atTheEnd(disk string) string {
	for _, m := range w.moves {
		disk = swapped(disk, m.from, m.to)
	}
	return disk
}

func (w *rewind) track(path string) *track {
	if t := w.tracks[path]; t != nil {
		return t
	}
	t := &track{disk: w.onDisk(path), now: absent}
	if w.isRealFolder(files.Parent(t.disk)) {
		now, err := look(t.disk)
		if t.now = now; err != nil {
			t.leave(err.Error(), true)
		}
	}
	if t.now.Kind == File {
		t.now.disk = t.disk
	}
	t.want, w.tracks[path] = t.now, t
	return t
}

// isRealFolder is false where a link has taken a folder's place: what it leads to was never recorded under this name.
func (w *rewind) isRealFolder(dir string) bool {
	is, known := w.realDirs[dir]
	if !known {
		stamp, _ := files.Lstat(dir)
		is = dir == "/" || stamp.IsDir() && w.isRealFolder(files.Parent(dir))
		w.realDirs[dir] = is
	}
	return is
}

func (t *track) leave(why string, fault bool) {
	if t.left == "" {
		t.left, t.fault = why, fault
	}
}

func (w *rewind) takeBack(e *entry) {
	t := w.track(e.path())
	if w.start != nil && t.earliest == nil && !e.Before.isListing() {
		t.now = w.start(e, t.now)
		t.want = t.now
	}
	t.worth, t.unnamed, t.earliest = max(t.worth, e.Worth), t.unnamed || e.Unnamed, e
	if e.Before.Kind == Absent || e.After != nil && e.After.Kind == Absent {
		t.reborn = e.At
	}
	before := w.filled(e.path(), e.Before)
	switch {
	case e.Before.isListing():
		t.listings = append(t.listings, e)
	case t.stuck:
		t.unapplied = append(t.unapplied, before)
	case e.Blind && e.After != nil: // a folder above what format 1 kept
		if t.want.Kind == Absent {
			t.want = before
		}
	case w.isGitsOwn(e.path()) && e.Before.Kind == File && (e.After == nil && !before.readable() || e.After != nil && e.Before.sameContent(e.After)):
		if t.want.Kind == File { // only its mode was changed
			t.want = t.want.withContentOf(t.want)
			t.want.Mode = before.Mode
		}
	case e.Blind || w.newest && w.selection.Force || w.isGitsOwn(e.path()):
		t.want = before
	case w.isAsLeft(t.want, e):
		t.want = undone(t.want, before, e.After)
	case w.agree(e.path(), t.want, before):
	default:
		if merged := w.merge(t.want, e); merged != nil {
			t.want, t.merged = merged, true
			return
		}
		if w.selection.Force || w.start != nil {
			t.want = before
			return
		}
		// Later steps stay taken back: one of them may have stashed the very edit that is in the way.
		t.stuck, t.unapplied = true, append(t.unapplied, before)
		if !t.changes() || databaseOf(e.path()) != e.path() || startsAsDatabase(t.disk) {
			t.want = before
			t.leave(changedSince, true)
		}
	}
}

// undone is before, but for what the step did not change: the content after a chmod, or a mode that someone has set since.
func undone(now, before, after *version) *version {
	if before.Kind != now.Kind {
		return before
	}
	after = cmp.Or(after, now)
	result := *before
	if !before.readable() && before.sameContent(after) {
		result = *now
		result.Mode = before.Mode
	}
	if now.Mode != after.Mode {
		result.Mode = now.Mode
	}
	return &result
}

// filled gives a version the content that a later entry kept of the same file.
func (w *rewind) filled(path string, v *version) *version {
	if v == nil || v.readable() {
		return v
	}
	for _, name := range []string{path, w.onDisk(path)} {
		if kept := w.known[sighting{name, v.identity()}]; kept != nil {
			return v.withContentOf(kept)
		}
	}
	return v
}

func (w *rewind) agree(path string, now, recorded *version) bool {
	if now.Chunks == nil && now.data == nil && now.sameContent(recorded) {
		return true
	}
	if recorded = w.filled(path, recorded); now.Kind == File && now.Size == recorded.Size && recorded.Chunks != nil {
		now.digest()
	}
	return w.filled(path, now).sameContent(recorded)
}

// isAsLeft reports whether a path holds what an entry's step left there. If wicket was killed first, the time of its last change has to tell.
func (w *rewind) isAsLeft(now *version, e *entry) bool {
	if e.After != nil {
		return w.agree(e.path(), now, e.After)
	}
	return now.Changed <= e.step.alive+int64(2*tick) || now.Kind == Folder || inUse(e.step.dir)
}

// moveBack takes back a rename, if nothing has taken the old name.
func (w *rewind) moveBack(e *entry) {
	from, to := e.path(), string(e.MovedTo)
	takes := w.selection.takes(from) || w.selection.takes(to) ||
		slices.ContainsFunc(w.selection.Paths, func(path string) bool { return files.Within(path, from) })
	old, moved := w.track(from), w.track(to)
	switch {
	case !takes || old.want.Kind != Absent && moved.want.Kind == Absent: // the call failed, or it is back already
		return
	case e.Worth == action.ToolState && w.selection.Paths == nil:
		return
	case moved.want.Kind == Absent:
		w.left = append(w.left, Left{Path: from, Why: "it was moved to " + to + ", which has gone", Fault: true})
		return
	case old.want.Kind != Absent || old.left != "":
		w.left = append(w.left, Left{Path: to, Why: "its old name, " + from + ", has been taken", Fault: true})
		return
	}
	renamed := make(map[string]*track, len(w.tracks))
	for path, t := range w.tracks {
		renamed[swapped(path, from, to)] = t
	}
	w.tracks, w.moves = renamed, append(w.moves, move{from, to})
}

// isGitsOwn is true of git's workings, such as a reflog or the files of a repository that was deleted. Git changes those with no entry.
func (w *rewind) isGitsOwn(path string) bool {
	common, _, found := strings.Cut(path, "/.git/")
	return found && !gitPathIn(common+"/.git", path).isPlain()
}
