package timeline

import (
	"wicket/internal/action"
	"wicket/internal/files"
)

// Suspend ends a recorder whose step goes on, for a hook that runs once before a tool and once after it. It returns what Resume needs.
func (s *Step) Suspend() (token string) {
	r := s.recorder
	r.mu.Lock()
	if s.file != nil && s.commit() == nil {
		token = s.holder.dir
		_ = s.file.Close()
	}
	clear(r.open)
	r.running = nil
	r.mu.Unlock()
	return token
}

// Resume ends the step that another process suspended.
func (r *Recorder) Resume(token string) {
	j, err := readHeader(token)
	if err != nil || j == nil || !files.Within(token, r.store.dir) || j.load() != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &Step{recorder: r, began: j.Time, latest: map[string]*record{}, matters: j.beyond != nil}
	s.holder, s.file, err = r.store.makeHolder(token)
	if err != nil {
		return
	}
	for id, name := range j.packs {
		s.holder.links[link{action.Worth(name[0] - '0'), id}] = true
	}
	for _, e := range j.entries {
		open := &record{entry: *e, owner: s, named: true}
		s.entries, s.latest[e.path()] = append(s.entries, open), open
		if e.After == nil && e.Before != nil {
			e.Before.racy, r.open[e.path()] = true, open
			r.owners.check(e.path(), e.Before)
			(&recording{Recorder: r, step: s}).markTouched(open, &action.Change{})
		}
	}
	r.end(s)
}
