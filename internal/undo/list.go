package undo

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A Record is what was kept for one request.
type Record struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Session  string    `json:"session,omitempty"`
	Command  string    `json:"command,omitempty"`
	Approved bool      `json:"approved"`
	Bytes    int64     `json:"bytes"`
	Items    []Item    `json:"items"`
}

// An Item is one kept thing.
type Item struct {
	Kind   Kind   `json:"kind"`
	Path   string `json:"path"` // for a ref, stash or commit, the git folder
	Bytes  int64  `json:"bytes,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
}

func (e *entry) item() Item {
	return Item{Kind: e.Kind, Path: e.path(), Bytes: e.Size, Ref: string(e.Ref), Commit: e.Commit}
}

func (e *entry) listed() bool { return e.Kind != parent && e.Kind != staged }

// List returns what can be restored, newest request first.
func (s *Store) List() ([]Record, error) {
	entries, err := s.entries()
	var order []string
	byRequest := map[string][]*entry{}
	for _, e := range entries {
		id := e.batch.Request
		if byRequest[id] == nil {
			order = append(order, id)
		}
		byRequest[id] = append(byRequest[id], e)
	}
	var records []Record
	for _, id := range slices.Backward(order) {
		first := byRequest[id][0].batch
		record := Record{ID: id, Time: first.Time, Session: first.Session, Command: first.Command}
		for _, e := range choose(byRequest[id]) {
			if e.listed() {
				record.Items, record.Bytes = append(record.Items, e.item()), record.Bytes+e.Size
				record.Approved = record.Approved || e.batch.Approved
			}
		}
		if len(record.Items) > 0 {
			records = append(records, record)
		}
	}
	return records, err
}

// entries returns all that is kept, oldest first.
func (s *Store) entries() ([]*entry, error) {
	journals, err := s.journals()
	var entries []*entry
	for _, j := range journals {
		entries = append(entries, j.entries...)
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.Kept, b.Kept) })
	return entries, err
}

// choose takes the first entry for each path and ref, and orders them so that
// a folder comes before what is in it, and git's entries last.
func choose(entries []*entry) []*entry {
	var files, git []*entry
	byPath := map[string]*entry{}
	inGit := map[[3]string]bool{}
	for _, e := range entries {
		switch first := byPath[e.path()]; {
		case e.inGit():
			key := [3]string{e.path(), string(e.Ref)}
			if e.Kind != Ref {
				key[2] = cmp.Or(e.Commit, e.blob())
			}
			if !inGit[key] {
				inGit[key], git = true, append(git, e)
			}
		case first == nil || first.Kind == parent && e.Kind == Folder:
			byPath[e.path()] = e
		}
	}
	for path, e := range byPath {
		if !slices.ContainsFunc(ancestors(path), func(dir string) bool { return byPath[dir] != nil && !byPath[dir].isFolder() }) {
			files = append(files, e)
		}
	}
	slices.SortFunc(files, func(a, b *entry) int { return cmp.Compare(a.Path, b.Path) })
	return append(files, git...)
}

// ancestors returns the folders above path, nearest first, without the root.
func ancestors(path string) []string {
	var dirs []string
	for end := strings.LastIndexByte(path, '/'); end > 0; end = strings.LastIndexByte(path, '/') {
		path = path[:end]
		dirs = append(dirs, path)
	}
	return dirs
}
