package timeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"wicket/internal/action"
)

// A Result is what an undo did. Each action in it was compared afterwards.
type Result struct {
	*Plan
	// Replaced is the step that holds what was replaced or removed.
	Replaced string `json:"replaced,omitempty"`
	// Unnamed are commits that are back in their repository with no ref to hold them.
	Unnamed []Item `json:"unnamed,omitempty"`
}

// Complete reports whether all that should go back does.
func (p *Plan) Complete() bool {
	return !slices.ContainsFunc(p.Left, func(left Left) bool { return left.Fault })
}

// Restore carries a plan out, as a step of its own. It first keeps all that it will replace, and changes
// nothing if it cannot. After an interruption, the same undo does the rest. It calls progress as it goes.
func (p *Plan) Restore(progress func(done, total int)) (Result, error) {
	result := Result{Plan: p}
	if len(p.Actions) == 0 {
		return result, nil
	}
	r, id := p.recorder, NewID()
	if r.Session == "" { // it belongs with what it takes back
		r.Project = string(p.entries[0].step.Project)
	}
	step := r.Begin(func() Label {
		return Label{ID: id, Command: "wicket undo " + p.selection.String(), Undoes: p.selection.String()}
	})
	step.undoing = true
	defer step.End()
	if err := step.Before(p.changes(func(path string) string { return p.tracks[path].disk }), Named); err != nil {
		return result, fmt.Errorf("nothing was restored, because what is there now cannot be kept: %w", err)
	}
	result.Replaced = id
	mv := mover{step: step, suffix: ".wicket-" + id}
	for _, m := range p.moves {
		if err := mv.exchange(m); err != nil {
			return result, fmt.Errorf("cannot move %s back: %w", m.to, err)
		}
	}
	if p.moves != nil {
		_ = step.Before(p.changes(func(path string) string { return path }), Named) // only names are new
	}
	p.restoreFiles(progress)
	mv.removeScaffolding(p.tracks)
	p.restoreGit()
	for _, a := range p.Actions {
		if a.Kind == Commit {
			result.Unnamed = append(result.Unnamed, a.Item)
		}
	}
	return result, nil
}

// changes returns what the undo is about to alter, each under the name that at gives it.
func (p *Plan) changes(at func(path string) string) (changes []action.Change) {
	for _, path := range p.paths {
		t := p.tracks[path]
		change := action.Change{Path: at(path), Worth: max(t.worth, action.Output)}
		if t.merged || p.selection.Force || p.newest || t.earliest != nil && t.earliest.Blind { // it holds what someone else wrote
			change.Worth = action.Personal
		} else if t.want.Kind == t.now.Kind && t.want.sameContent(t.now) {
			change.Kind = action.ToAttributes
		}
		changes = append(changes, change)
	}
	for path, t := range p.tracks {
		if t.listings != nil {
			changes = append(changes, action.Change{Path: at(path), Worth: action.Work})
		}
	}
	return changes
}

// failed moves a path from what is done to what is left.
func (p *Plan) failed(path string, err error) {
	p.Actions = slices.DeleteFunc(p.Actions, func(a Action) bool { return a.Path == path })
	p.Left = append(p.Left, Left{Path: path, Why: err.Error(), Fault: true})
}

func (p *Plan) restoreFiles(progress func(done, total int)) {
	pl := placer{opened: map[string]fs.FileMode{}, sibling: map[identity]string{}}
	for _, path := range p.paths {
		if want := p.tracks[path].want; want.Shared {
			pl.sibling[want.identity()] = ""
		}
	}
	failures := map[string]error{}
	for _, path := range slices.Backward(p.paths) {
		if t := p.tracks[path]; t.now.Kind != Absent && t.now.Kind != t.want.Kind {
			failures[path] = pl.remove(path, t)
		}
	}
	for i, path := range p.paths {
		progress(i, len(p.paths))
		if t := p.tracks[path]; failures[path] == nil && t.want.Kind != Absent {
			failures[path] = pl.place(path, t)
		}
		if databaseOf(path) != path || startsAsDatabase(path) {
			_ = os.Remove(databaseOf(path) + "-shm") // an index of the log, which SQLite makes again
		}
	}
	pl.finish()
	for _, path := range p.paths {
		t := p.tracks[path]
		if err := cmp.Or(failures[path], verify(path, t.want)); err != nil {
			p.failed(path, err)
		} else if t.worth == action.Scratch && t.want.Kind == File && !t.merged {
			p.recorder.owners.update(path, func(m *mark) { m.whole, m.lasting = true, true })
		}
	}
}

func verify(path string, want *version) error {
	now, err := look(path)
	if now.Kind == File && want.disk == "" {
		now.disk = path
		now.digest()
		want.digest()
	}
	if err == nil && (!now.sameContent(want) || now.Mode.Perm() != want.Mode.Perm() && now.Kind != Symlink) {
		return errors.New("it differs from its copy after it was written")
	}
	return err
}
