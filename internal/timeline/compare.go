package timeline

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// compare gives a step all that has changed in the workspaces since they were last looked at.
func (r *Recorder) compare(s *Step) {
	if r.watch == nil || !s.watched {
		return
	}
	differences := r.scan()
	was, now := map[string]*node{}, map[string]*node{}
	for _, d := range differences {
		d.was.each(d.path, func(path string, old *node) { was[path] = old })
		if d.node != nil {
			now[d.path] = d.node
		}
	}
	oldInodes := map[uint64]bool{}
	for path, old := range was {
		oldInodes[old.seen.Inode] = true
		if old.seen.Kind == File && s.latest[path] == nil { // for the commits that hold what it had
			r.owners.check(path, old.seen)
			s.noteOrigin(path, r.owners.markOf(path), false)
		}
	}
	r.findMoves(s, differences, was)
	r.snapshot(differences)
	defer r.forgetOld(differences)

	var entries []entry
	for _, path := range slices.Sorted(maps.Keys(merged(was, now))) {
		e := entry{Path: raw(path), Before: absent, After: absent, Unnamed: !s.named(path)}
		if n := now[path]; n != nil {
			e.After, e.Worth = n.seen.withContentOf(n.seen), n.worth
		}
		if n := was[path]; n != nil {
			e.Before, e.Worth = n.seen.withContentOf(n.seen), n.worth
		}
		if r.open[path] == nil && !isVoid(e.Before, e.After) && (!cmp.Or(was[path], now[path]).gitsOwn || isHarm(&e)) {
			entries = append(entries, e)
		}
	}
	if len(entries) > 0 && s.start() == nil {
		r.addCompared(s, entries, oldInodes)
	}
	r.compareListings(s)
}

func merged(one, other map[string]*node) map[string]*node {
	all := maps.Clone(one)
	maps.Copy(all, other)
	return all
}

func (r *Recorder) addCompared(s *Step, entries []entry, oldInodes map[uint64]bool) {
	for _, e := range entries {
		if e.Before.disk != "" {
			_ = r.packer.keepFile(s.holder, e.Before.disk, e.Before, e.Worth)
		} else if !s.holder.holdAll(r.store, e.Before, e.Worth) {
			e.Before.Chunks = nil
		}
	}
	r.fetchBlobs(s, entries)
	for _, e := range entries {
		path := e.path()
		if e.After.Kind == File && e.After.Chunks == nil && e.Before.Kind == File && e.After.Size <= smallFile {
			_ = r.packer.keepFile(s.holder, path, e.After, afterWorth(e.Worth))
		} else if e.After.Size > smallFile || !s.holder.holdAll(r.store, e.After, afterWorth(e.Worth)) {
			e.After.Chunks = nil
		}
		e.Unnamed = e.Unnamed && !strings.Contains(path, "/.git/")
		s.add(e)
		if e.Before.Kind == Absent && !e.Unnamed && !oldInodes[e.After.Inode] {
			r.markNew(s, path, e.After)
			s.noteOrigin(path, r.owners.markOf(path), false)
		}
	}
	_ = s.commit()
}

// named reports whether the step said that it would make a folder around a path.
func (s *Step) named(path string) bool {
	for ; path != "/"; path = files.Parent(path) {
		if e := s.latest[path]; e != nil && e.Before.Kind == Absent {
			return true
		}
	}
	return false
}

// findMoves records the folders and large files that have only another name, and gives what they held that name too.
func (r *Recorder) findMoves(s *Step, differences []difference, was map[string]*node) {
	gone := map[identity]string{}
	for _, d := range differences {
		if d.node == nil && (d.was.seen.Kind == Folder || d.was.seen.Size > smallFile) {
			gone[d.was.seen.identity()] = d.path
		}
	}
	for _, d := range differences {
		if d.node == nil || d.was != nil || len(gone) == 0 {
			continue
		}
		from := gone[d.node.seen.identity()]
		isNamed := func(e *record) bool { return files.Within(e.path(), from) || files.Within(e.path(), d.path) }
		if from == "" || was[from] == nil || slices.ContainsFunc(s.entries, isNamed) || s.start() != nil {
			continue
		}
		was[from].each(from, func(path string, old *node) {
			delete(was, path)
			was[swapped(path, from, d.path)] = old
		})
		for path, listed := range maps.Clone(r.watch.listings) {
			if files.Within(path, from) {
				delete(r.watch.listings, path)
				delete(r.watch.gitDirs, files.Parent(path))
				r.watch.listings[swapped(path, from, d.path)] = listed
			}
		}
		s.add(entry{Path: raw(from), MovedTo: raw(d.path), Worth: action.Work})
		r.owners.move(from, d.path)
	}
}

// compareListings looks at each repository's refs and indexes. With no step, a change is not the agent's.
func (r *Recorder) compareListings(s *Step) {
	w := r.watch
	for gitDir := range w.gitDirs {
		paths := []string{gitDir + indexName}
		if commonOf(gitDir) == gitDir {
			paths = append(paths, gitDir+refsName)
		}
		for _, path := range paths {
			r.compareListing(s, path)
		}
		if _, exists := files.Lstat(gitDir); !exists {
			delete(w.gitDirs, gitDir)
		}
	}
}

func (r *Recorder) compareListing(s *Step, path string) {
	w := r.watch
	was := w.listings[path]
	now := listingAt(r.Repos, path, was)
	if was == nil {
		was = &version{Kind: now.Kind}
	}
	reflogs := w.reflogs[path]
	if w.listings[path] = now; now.Kind == Refs {
		w.reflogs[path] = reflogSizes(files.Parent(path))
	}
	if s == nil || r.open[path] != nil || bytes.Equal(was.data, now.data) || s.start() != nil {
		return
	}
	before, after := *was, *now
	for _, v := range []*version{&before, &after} {
		v.Chunks = nil
		_ = r.packer.keep(s.holder, bytes.NewReader(v.data), v, action.Work)
	}
	e := s.add(entry{Path: raw(path), Worth: action.Work, Before: &before, After: &after})
	e.reflogs = reflogs
	r.afterGit(e)
	_ = s.commit()
}
