package timeline

import (
	"cmp"
	"os"
	"slices"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A mover takes back renames, as part of an undo's step.
type mover struct {
	step   *Step
	suffix string   // of a name that is put aside. No earlier undo, whose moves may be among these, has used it
	made   []string // folders that a move needed on its way
}

// exchange gives two names each other's content, where either may have none.
func (mv *mover) exchange(m move) error {
	aside := m.from + mv.suffix
	if err := mv.rename(m.from, aside); err != nil {
		return err
	}
	if err := mv.rename(m.to, m.from); err != nil {
		return err
	}
	return mv.rename(aside, m.to)
}

func (mv *mover) rename(from, to string) error {
	if _, exists := files.Lstat(from); !exists {
		return nil
	}
	r := mv.step.recorder
	r.mu.Lock()
	b := recording{Recorder: r, step: mv.step, timing: Named}
	for folder := files.Parent(to); b.isAbsent(folder); folder = files.Parent(folder) {
		b.touch(&action.Change{Path: folder, Worth: action.Work})
		mv.made = append(mv.made, folder)
	}
	b.move(&action.Change{Path: from, Worth: action.Work}, &action.Change{Path: to, Worth: action.Work})
	err := mv.step.commit()
	r.mu.Unlock()
	for i, folder := range mv.made {
		mv.made[i] = swapped(folder, from, to)
	}
	return cmp.Or(err, os.MkdirAll(files.Parent(to), 0o777), os.Rename(from, to))
}

// removeScaffolding removes the folders that only the moves needed.
func (mv *mover) removeScaffolding(tracks map[string]*track) {
	slices.Sort(mv.made)
	for _, folder := range slices.Backward(mv.made) {
		if t := tracks[folder]; t == nil || t.want.Kind == Absent {
			_ = os.Remove(folder) // unless something is left in it
		}
	}
}
