package timeline

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A Step is one tool call, one use of a file tool, or a burst of work between them, while it is recorded.
// It reaches the disk with its first change.
type Step struct {
	recorder *Recorder
	label    func() Label
	began    time.Time
	touched  time.Time // when it last changed a file
	worked   time.Time // and one that is no tool's own state

	holder     *holder
	file       *os.File
	afterBytes int64
	lines      []byte // not in the journal yet
	torn       bool   // the journal may end in part of a line
	entries    []*record
	latest     map[string]*record // since the last move
	origins    map[string]mark    // whose each file was when the step first touched it
	theirs     map[string]bool    // files that git puts the person's work in
	notes      []entry            // wait for the journal to exist
	unsaved    map[packID]bool    // hold the person's work, and may not be on disk yet
	urgent     bool               // so do the lines
	saved      bool               // the step's folder is on disk
	matters    bool               // it has something to say, whether or not a file changed
	byAgent    bool               // it only stands for the time between calls
	daemons    bool               // no tool call is behind it
	undoing    bool               // what it writes is nobody's new work
	watched    bool               // the workspaces are compared when it ends
	ended      time.Time
}

// A record is an entry that is being made.
type record struct {
	entry
	owner       *Step
	touched     time.Time
	touches     int
	created     bool     // its last call makes the file, or fails because that exists
	toucher     int      // the process, or 0
	idle        *version // as it was when it was last found closed
	named       bool     // no system call will be seen, so it stays open until the step ends
	failure     error    // why Before has no content
	oldName     string   // if it was carried along by a move, which may have failed
	foundAbsent bool     // when it was last opened
	lock        string   // of a listing
	reflogs     map[string]int64
}

func (r *Recorder) newStep(label func() Label) *Step {
	return &Step{recorder: r, label: label, began: time.Now()}
}

// start makes the step's folder.
func (s *Step) start() (err error) {
	if s.file != nil {
		return nil
	}
	r, label := s.recorder, s.label()
	s.holder, s.file, err = r.store.makeHolder(r.store.projectDir(r.Project) + "/" + stepName(s.began, label.ID))
	if err != nil {
		return err
	}
	s.latest, s.unsaved = map[string]*record{}, map[packID]bool{}
	r.store.grow(stepBytes)
	s.write(header{Format: format, Label: label, Project: raw(r.Project), Session: r.Session, SessionStart: r.started, Time: s.began})
	for _, note := range s.notes {
		s.write(note)
	}
	return nil
}

func (s *Step) write(line any) {
	text, _ := json.Marshal(line)
	s.lines = append(append(s.lines, text...), '\n')
}

// add starts an entry.
func (s *Step) add(e entry) *record {
	added := &record{entry: e, owner: s, touched: time.Now()}
	added.N, added.At = len(s.entries)+1, s.recorder.now()
	s.entries = append(s.entries, added)
	s.write(&added.entry)
	return added
}

// commit writes the lines that wait. The person's work is on disk when it returns.
func (s *Step) commit() error {
	if len(s.lines) == 0 {
		return nil
	}
	if s.torn {
		s.lines = append([]byte("\n"), s.lines...)
	}
	_, err := s.file.Write(s.lines)
	s.torn = err != nil
	if err != nil {
		return err
	}
	s.recorder.store.grow(int64(len(s.lines)))
	s.lines = s.lines[:0]
	return nil
}

// save waits until the person's work that the step holds would survive a power cut.
func (s *Step) save() error {
	if !s.urgent {
		return nil
	}
	paths := []string{s.file.Name()}
	for id := range s.unsaved {
		paths = append(paths, s.holder.dir+"/"+link{action.Personal, id}.String())
	}
	if !s.saved || len(s.unsaved) > 0 {
		paths = append(paths, s.holder.dir, files.Parent(s.holder.dir))
	}
	var syncs errgroup.Group // together they share one commit of the file system's journal
	for _, path := range paths {
		syncs.Go(func() error { return syncPath(path) })
	}
	err := syncs.Wait()
	if err == nil {
		s.urgent, s.saved = false, true
		clear(s.unsaved)
	}
	return err
}

// Approved lets the step be found by the id of a request that it ran under.
func (s *Step) Approved(request string) { s.note(entry{Request: request}) }

// Beyond notes something that the step did and that undo cannot take back.
func (s *Step) Beyond(what string) { s.note(entry{Beyond: what}) }

func (s *Step) note(line entry) {
	s.recorder.mu.Lock()
	defer s.recorder.mu.Unlock()
	s = s.recorder.live(s)
	if slices.Contains(s.notes, line) {
		return
	}
	if line.Beyond != "" && s.start() == nil {
		s.matters = true
	}
	s.notes = append(s.notes, line)
	if s.file != nil {
		s.write(line)
		_ = s.commit()
	}
}

// close drops what turned out not to be needed, which may be the whole step.
func (s *Step) close() {
	if s.file == nil {
		return
	}
	needed := map[link]bool{}
	for _, e := range s.entries {
		if e.Void && e.After == e.Before { // kept ahead, and never touched
			s.write(entry{N: e.N, Void: true})
		}
		if e.Void {
			continue
		}
		s.matters = true
		e.Before.markNeeded(needed, e.Worth)
		e.Objects.markNeeded(needed, e.Worth)
		e.After.markNeeded(needed, afterWorth(e.Worth))
	}
	_ = s.commit()
	s.holder.releaseAllBut(needed)
	if !s.matters {
		_ = os.RemoveAll(s.holder.dir)
		s.recorder.store.grow(-stepBytes)
	}
	_ = s.file.Close()
	s.entries, s.latest, s.origins = nil, nil, nil
}

func (v *version) markNeeded(needed map[link]bool, worth action.Worth) {
	if v != nil {
		for _, c := range v.Chunks {
			needed[link{worth, c.pack}] = true
		}
	}
}

// afterWorth is that of what a step left in a file, which serves only diffs and merges.
func afterWorth(before action.Worth) action.Worth { return min(before, action.Work) }
