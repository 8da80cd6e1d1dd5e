package timeline

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"wicket/internal/action"
	"wicket/internal/files"
)

// Change is what an undo does to one thing.
type Change string

// The changes. Whatever is replaced or removed is kept first.
const (
	Restores Change = "restore" // nothing is there now
	Replaces Change = "replace"
	Merges   Change = "merge"  // someone else's later edits stay
	Removes  Change = "remove" // nothing was there then
	Moves    Change = "move"
)

// An Item is one thing that a step changed.
type Item struct {
	Kind   Kind   `json:"kind"`
	Path   string `json:"path"` // for a ref, a stash or an index, the git folder
	Bytes  int64  `json:"bytes,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// The kinds of item that are part of a listing.
const (
	Ref    Kind = "ref"
	Stash  Kind = "stash"
	Commit Kind = "commit" // one that no ref names
)

// An Action is one change that an undo makes.
type Action struct {
	Change Change `json:"change"`
	Item
	From    string `json:"from,omitempty"`    // of a move
	Unnamed bool   `json:"unnamed,omitempty"` // the step did not name it, so the change may have been yours
}

// A Left is something that an undo leaves as it is.
type Left struct {
	Path  string `json:"path"`
	Why   string `json:"why"`
	Fault bool   `json:"fault,omitempty"` // it should have gone back, and could not
}

// A Plan is what an undo would do now.
type Plan struct {
	Actions []Action `json:"steps"`
	Left    []Left   `json:"left,omitempty"`
	Beyond  []string `json:"beyond,omitempty"` // what no undo can take back

	*rewind
	recorder *Recorder
	paths    []string // of the tracks that change, sorted

	reborn        map[string]int64 // git folders that the steps made or deleted, and when
	keptRefs      map[string][]string
	filesRestored bool
}

// Plan works out an undo, and changes nothing. The recorder's session, if it has one, is at work meanwhile.
func (r *Recorder) Plan(sel Selection) (*Plan, error) {
	r.Flush()
	sel.Force = sel.Force || sel.ID == "" && sel.Since == "" && r.Session == "" // the person asks for that very version
	chosen, err := r.store.choose(&sel)
	if err != nil {
		return nil, err
	}
	p := &Plan{rewind: newRewind(chosen, &sel), recorder: r, Actions: []Action{}}
	if err := p.checkEvicted(); err != nil {
		return nil, err
	}
	p.run()
	p.clearRebornRepositories()
	p.checkDatabases()
	p.keepCopiesOfWhatStays()
	gitActions := p.planGit(func(path string) string { return p.tracks[path].disk }).actions()
	p.leaveWhatMustStay()
	for _, m := range p.moves {
		p.Actions = append(p.Actions, Action{Change: Moves, Item: Item{Kind: Folder, Path: m.from}, From: m.to})
	}
	for _, path := range slices.Sorted(maps.Keys(p.tracks)) {
		p.list(path, p.tracks[path])
	}
	p.Actions, p.Left = append(p.Actions, gitActions...), append(p.Left, p.left...)
	for _, step := range chosen.steps {
		if step.damaged {
			p.Left = append(p.Left, Left{Path: step.dir + "/" + journalName, Why: "part of it is damaged, so step " + step.ID + " may not go back whole", Fault: true})
		}
		for _, what := range step.beyond {
			if !slices.Contains(p.Beyond, what) && sel.Paths == nil {
				p.Beyond = append(p.Beyond, what)
			}
		}
	}
	if sel.Paths != nil && sel.ID != "" && !slices.ContainsFunc(chosen.entries, func(e *entry) bool { return sel.takes(e.path()) }) {
		return nil, fmt.Errorf("%w for %s", ErrNotKept, &sel)
	}
	return p, nil
}

func (p *Plan) checkEvicted() error {
	for _, e := range p.entries {
		if p.selection.Since != "" && e.Worth > action.Output && e.Before != nil && p.selection.takes(e.path()) && e.Before.isEvicted() {
			return fmt.Errorf("step %s has been evicted in part, so nothing was changed. Give a later time, or name the paths to take back", e.step.ID)
		}
	}
	return nil
}

func (t *track) changes() bool { return t.listings == nil && t.want != t.now && !t.want.same(t.now) }

func (p *Plan) list(path string, t *track) {
	if t.stuck && t.left == "" && p.selection.takes(path) {
		p.Left = append(p.Left, Left{Path: t.disk, Why: "it was changed in between by someone else, so it goes back only to their version", Fault: true})
	} else if t.stuck && !t.changes() && p.selection.takes(path) {
		p.Left = append(p.Left, Left{Path: t.disk, Why: t.left, Fault: true})
	}
	isNeeded := t.now.Kind == Absent && t.want.Kind == Folder && p.leadsToSelection(path)
	if !t.changes() || !p.selection.takes(path) && !isNeeded {
		return
	}
	if t.left != "" {
		if t.left != quietly {
			p.Left = append(p.Left, Left{Path: t.disk, Why: t.left, Fault: t.fault})
		}
		return
	}
	a := Action{Change: Replaces, Item: Item{Kind: t.want.Kind, Path: path}, Unnamed: t.unnamed}
	switch {
	case t.want.Kind == Absent:
		a.Change, a.Kind = Removes, t.now.Kind
	case t.now.Kind == Absent:
		a.Change = Restores
	case t.merged:
		a.Change = Merges
	}
	if a.Kind == File {
		a.Bytes = t.want.Size
	}
	p.Actions, p.paths = append(p.Actions, a), append(p.paths, path)
}

func (p *Plan) leadsToSelection(folder string) bool {
	return slices.ContainsFunc(p.selection.Paths, func(path string) bool { return files.Within(path, folder) })
}

// OwnState is the reason for leaving what is no part of the work.
const OwnState = "it is an agent's or a tool's own; give its path to take it back"

// quietly is the reason for leaving something whose cause has been named already.
const quietly = "-"

// leaveWhatMustStay holds back what cannot go back, or must not.
func (p *Plan) leaveWhatMustStay() {
	writers, databases := sync.OnceValue(allWriters), map[string]*track{}
	paths := slices.Sorted(maps.Keys(p.tracks))
	for _, path := range paths {
		t := p.tracks[path]
		if t.merged {
			t.want.digest()
		}
		if t.want != t.now && t.listings == nil && p.agree(path, t.now, t.want) && t.now.Mode == t.want.Mode {
			t.want = t.now
		}
		if !t.changes() || !p.selection.takes(path) {
			continue
		}
		switch needsCopy := t.want.Kind == File && t.want.disk == ""; {
		case t.worth == action.ToolState && p.selection.Paths == nil:
			t.left, t.fault = OwnState, false
		case t.now.Kind == File && writers()[t.disk] != notWritten || writers()[databaseOf(t.disk)] != notWritten:
			t.leave("a running process has it open for writing", true)
		case needsCopy && !t.want.readable():
			t.leave("no copy of it could be kept", true)
		case needsCopy && t.want.isEvicted():
			t.leave("its copy has been evicted", t.worth > action.Output)
		case needsCopy && t.left == "":
			if err := t.want.writeTo(io.Discard); err != nil {
				t.leave(err.Error(), true)
			}
		}
		if t.want.Kind != Absent && !p.hasFolderFor(path) {
			t.leave("something else has taken its folder's place", true)
		}
		if t.left != "" {
			databases[databaseOf(path)] = t
		}
	}
	for _, path := range slices.Backward(paths) {
		t := p.tracks[path]
		if left := databases[databaseOf(path)]; left != nil && left != t {
			t.leave(quietly, false)
		}
		if t.changes() && t.left == "" && t.now.Kind == Folder && t.want.Kind != Folder {
			p.checkEmptied(path, t)
		}
	}
}

func (p *Plan) hasFolderFor(path string) bool {
	if path == "/" {
		return true
	}
	t := p.track(files.Parent(path))
	kind := t.want.Kind
	if t.left != "" {
		kind = t.now.Kind
	}
	return kind == Folder || kind == Absent && p.hasFolderFor(files.Parent(path))
}

// checkEmptied leaves a folder that would still hold something. What tools make again goes with it.
func (p *Plan) checkEmptied(path string, folder *track) {
	for _, disk := range entriesOf(folder.disk) {
		inner := p.atTheEnd(disk)
		stamp, _ := files.Lstat(disk)
		switch t := p.tracks[inner]; {
		case files.Parent(inner) != path:
		case t != nil && t.left != "":
			folder.leave(quietly, false)
		case t != nil && t.want.Kind == Absent && p.selection.takes(inner):
		case t == nil && (p.recorder.WorthOf(disk, stamp.IsDir()) == action.Unrecorded || p.isGitsOwn(inner)):
		default:
			folder.leave("it holds other files", folder.want.Kind != Absent)
		}
	}
}

// IsFile reports whether the item is a file of any kind, and no folder or part of git.
func (item *Item) IsFile() bool {
	return item.Kind == File || item.Kind == Symlink || item.Kind == Pipe
}
