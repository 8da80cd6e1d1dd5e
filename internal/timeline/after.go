package timeline

import (
	"wicket/internal/action"
)

// settle closes an entry with what its path holds now.
func (r *Recorder) settle(e *record) {
	now, err := r.lookAtAny(e.path(), true)
	if err != nil {
		delete(r.open, e.path()) // as after a crash, what became of it is not known
		return
	}
	r.settleAs(e, now)
}

func (r *Recorder) settleAs(e *record, now *version) {
	path, before := e.path(), e.Before
	if now.Kind == Absent && e.stayed() {
		now = before.withContentOf(before)
	}
	switch {
	case before.untouchedIn(now) && !before.racy || before.Chunks == nil && before.sameContent(now):
		now = now.withContentOf(before)
		e.owner.holder.holdAll(r.store, now, afterWorth(e.Worth))
	case now.Size == 0 || now.Kind != File && !now.isListing():
	case now.isListing() || e.keepsAfter(now):
		if !r.reuse(e.owner.holder, path, now, afterWorth(e.Worth)) {
			_ = r.storeContent(e.owner.holder, path, now, afterWorth(e.Worth)) // it is then known by its identity
		}
	case now.Size == before.Size && before.Chunks != nil: // was it only opened, or written back as it was?
		read := now.withContentOf(&version{disk: path})
		if read.digest(); read.sameContent(before) {
			now = now.withContentOf(before)
		}
	}
	if now.Kind == File {
		now.data = nil
	}
	e.idle = nil
	r.finish(e, now)
	if e.named && !e.owner.undoing && before.Kind == Absent && now.Kind == Folder && !r.watch.covers(path) {
		r.addNewTree(e)
	}
}

// mostAfter bounds what one step keeps of new files, which may be a whole clone.
const mostAfter = 32 << 20

// keepsAfter says whether to store what the step left, for diffs and for merges with the person's later edits.
func (e *record) keepsAfter(now *version) bool {
	if now.Size > smallFile || e.Worth < action.Scratch {
		return false
	}
	e.owner.afterBytes += now.Size
	return e.Before.Kind == File || e.owner.afterBytes < mostAfter
}

// isVoid is false of a file that was written anew as it was: an earlier step may know it only by its identity.
func isVoid(before, after *version) bool {
	return before.same(after) && (before.Kind != File || before.Size == 0 || before.identity() == after.identity())
}

func (r *Recorder) finish(e *record, now *version) {
	delete(r.open, e.path())
	if r.carried[e.oldName] == e {
		delete(r.carried, e.oldName)
	}
	e.After, e.Void = now, isVoid(e.Before, now)
	if e.Void {
		e.owner.write(entry{N: e.N, Void: true})
	} else {
		e.owner.write(entry{N: e.N, After: now})
	}
	if !now.isListing() && !e.Before.isListing() {
		r.owners.settle(e.path(), now)
	} else if !e.Void {
		r.afterGit(e)
	}
}

// addNewTree records what is in a folder that did not exist, where nothing saw it being filled.
func (r *Recorder) addNewTree(root *record) {
	r.walk(root.path(), func(path string, worth action.Worth) {
		if now, err := look(path); err == nil && root.owner.latest[path] == nil {
			root.owner.add(entry{Path: raw(path), Worth: worth, Before: absent, After: now})
			r.markNew(root.owner, path, now)
		}
	})
}
