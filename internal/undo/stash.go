package undo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A stashEntry is a line of the reflog that git keeps its stashes in.
type stashEntry struct {
	Below   int    `json:"below"` // how many entries are older
	Message string `json:"message"`
	Name    string `json:"name,omitempty"`
	Email   string `json:"email,omitempty"`
	Date    string `json:"date,omitempty"`

	commit string
}

// stashes lists the stash, oldest entry first.
func (r repository) stashes() ([]stashEntry, error) {
	if r.resolve(stashRef) == "" {
		return nil, nil
	}
	log, err := r.output("log", "--walk-reflogs", "--date=raw", "--format=%H%x00%gn%x00%ge%x00%gd%x00%gs", stashRef, "--")
	var stashes []stashEntry
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		if f := strings.Split(line, "\x00"); len(f) == 5 {
			_, date, _ := strings.Cut(strings.TrimSuffix(f[3], "}"), "@{")
			stashes = append(stashes, stashEntry{Below: len(stashes), commit: f[0], Name: f[1], Email: f[2], Date: date, Message: f[4]})
		}
	}
	return stashes, err
}

// restoreStashes puts entries back where they were in the list. Git can only
// add at the top, so those that belong above are added again, and their old
// lines deleted last: at no moment is an entry missing.
func (r repository) restoreStashes(kept []*entry) error {
	present, err := r.stashes()
	if err != nil {
		return err
	}
	// Of two that were dropped from the same place, the earlier was the lower.
	kept = slices.SortedFunc(slices.Values(kept), func(a, b *entry) int {
		return cmp.Or(a.Stash.Below-b.Stash.Below, cmp.Compare(b.Kept, a.Kept))
	})
	wanted, same := slices.Clone(present), len(present)
	for _, e := range kept {
		stash := *e.Stash
		stash.commit = e.Commit
		if !slices.ContainsFunc(wanted, func(s stashEntry) bool { return s.commit == e.Commit }) {
			at := min(stash.Below, len(wanted))
			wanted, same = slices.Insert(wanted, at, stash), min(same, at)
		}
	}
	for _, stash := range wanted[same:] {
		var author []string
		if stash.Date != "" {
			author = []string{"GIT_COMMITTER_NAME=" + stash.Name, "GIT_COMMITTER_EMAIL=" + stash.Email, "GIT_COMMITTER_DATE=" + stash.Date}
		}
		if err := r.changeRefs(author, "update-ref", "--create-reflog", "-m", cmp.Or(stash.Message, "stash"), stashRef, stash.commit); err != nil {
			return err
		}
	}
	for range present[same:] {
		if err := r.changeRefs(nil, "reflog", "delete", "--rewrite", fmt.Sprintf("%s@{%d}", stashRef, len(wanted)-same)); err != nil {
			return err
		}
	}
	return nil
}
