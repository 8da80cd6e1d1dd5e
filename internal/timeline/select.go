package timeline

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
)

// ErrNotKept is the cause when a Selection matches nothing in the store.
var ErrNotKept = errors.New("nothing is kept")

// A Selection says which changes to take back, or to show.
type Selection struct {
	Project string
	ID      string    // one step
	Since   string    // all from an id, a time or "start" on
	Paths   []string  // absolute; with neither ID nor Since, the newest kept version of each file there
	Session string    // only this session's steps
	All     bool      // those of sessions that overlapped, too
	Force   bool      // replace what someone else has changed since
	From    time.Time // if known, no step of Session began earlier
}

func (sel *Selection) String() string {
	words := append([]string{sel.ID}, sel.Paths...)
	if sel.Since != "" {
		words[0] = "--since " + sel.Since
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func (sel *Selection) takes(path string) bool {
	return sel.Paths == nil || files.WithinAny(path, sel.Paths) || files.WithinAny(databaseOf(path), sel.Paths)
}

// A choice is the part of the timeline that a selection means.
type choice struct {
	entries []*entry   // newest first
	steps   []*journal // that have them, or have something to say
	later   []*journal // all from the first of those on, which may hold content that they need
	undos   []*journal // by the person, since the first of the session's steps
	newest  bool       // each entry stands alone, and replaces what is there
}

// candidates returns the headers of the steps that a selection may mean. If alone, none are wanted for their content only.
func (s *Store) candidates(sel *Selection, alone bool) ([]*journal, error) {
	q := Query{Project: sel.Project}
	if sel.Since == "" { // an id or a path is found from anywhere
		q.Project = ""
	}
	if alone {
		q.From = sel.From
	}
	dirs, err := s.dirs(q)
	if err != nil {
		return nil, err
	}
	suffix := "-r_" + strings.ToUpper(strings.TrimPrefix(strings.ToLower(sel.ID), "r_"))
	if i := slices.IndexFunc(dirs, func(dir string) bool { return strings.HasSuffix(dir, suffix) }); alone && i >= 0 && len(sel.ID) == len(NewID()) {
		dirs = dirs[i : i+1] // a request's id, which is shorter, may be that of several steps
	}
	return readHeaders(dirs)
}

func (s *Store) choose(sel *Selection) (choice, error) {
	steps, err := s.candidates(sel, false)
	if err != nil {
		return choice{}, err
	}
	return s.chooseAmong(steps, sel)
}

func (s *Store) chooseAmong(steps []*journal, sel *Selection) (c choice, err error) {
	if sel.Session != "" && !slices.ContainsFunc(steps, func(step *journal) bool { return strings.EqualFold(step.Session, sel.Session) }) {
		return c, fmt.Errorf("%w of session %s", ErrNotKept, sel.Session)
	}
	var since time.Time
	if sel.Since != "" {
		since, err = s.readWhen(sel, steps)
	} else if sel.ID != "" {
		since, err = beginningOf(sel.ID, steps)
	}
	if err != nil {
		return c, err
	}
	c.later = slices.DeleteFunc(slices.Clone(steps), func(step *journal) bool {
		if !step.Time.Before(since) {
			return false
		}
		stamp, _ := files.Stat(step.dir + "/" + journalName)
		return stamp.Mtime < since.Add(-2*time.Second).UnixNano() // a file's time is coarser than the clock
	})
	if err := inParallel(len(c.later), func(i int) error { return c.later[i].load() }); err != nil {
		return c, err
	}
	for _, step := range c.later {
		if sel.ID != "" && !step.isCalled(sel.ID) || !step.isOf(sel.Session) {
			continue
		}
		had := len(c.entries)
		for _, e := range step.entries {
			if e.Objects == nil && (e.At >= since.UnixNano() || sel.ID != "") {
				c.entries = append(c.entries, e)
			}
		}
		if len(c.entries) > had || !step.Time.Before(since) {
			c.steps = append(c.steps, step)
		}
	}
	slices.SortStableFunc(c.entries, func(a, b *entry) int { return cmp.Compare(b.At, a.At) })
	if sel.ID == "" && sel.Since == "" {
		c.entries, c.steps, c.newest = newestVersions(c.entries, sel), nil, true
	}
	if sel.Since == "" && len(c.steps) == 0 && len(c.entries) == 0 {
		return c, fmt.Errorf("%w for %s", ErrNotKept, sel)
	}
	return c, c.checkOverlap(sel)
}

// newestVersions picks, for each file or database, the entries of the last step that found something there.
// What an undo replaced comes last, or restoring twice would swap it back.
func newestVersions(entries []*entry, sel *Selection) []*entry {
	chosen := map[string]*journal{}
	for _, ofUndo := range []bool{false, true} {
		for _, e := range entries {
			found := e.Before != nil && e.Before.Kind != Absent && !e.Before.isListing() && e.Before.readable() || e.MovedTo != ""
			if key := databaseOf(e.path()); found && chosen[key] == nil && sel.takes(e.path()) && (e.step.Undoes != "") == ofUndo {
				chosen[key] = e.step
			}
		}
	}
	return slices.DeleteFunc(entries, func(e *entry) bool { return chosen[databaseOf(e.path())] != e.step })
}

func beginningOf(id string, steps []*journal) (time.Time, error) {
	for _, step := range steps {
		if strings.EqualFold(step.ID, id) {
			return step.Time, nil
		}
	}
	for _, step := range slices.Backward(steps) { // a request's id is not in the header
		if err := step.load(); err != nil || step.isCalled(id) {
			return step.Time, err
		}
	}
	return time.Time{}, fmt.Errorf("%w for %s", ErrNotKept, id)
}

// IsID reports whether a word has the form of a step's or a request's id.
func IsID(word string) bool { return idForm.MatchString(word) }

var idForm = regexp.MustCompile(`^[rR]_[0-9A-Za-z]{4,8}$`)

// readWhen returns the moment that --since means.
func (s *Store) readWhen(sel *Selection, steps []*journal) (since time.Time, err error) {
	switch now := time.Now(); {
	case IsID(sel.Since):
		since, err = beginningOf(sel.Since, steps)
	case sel.Since == "start":
		session := cmp.Or(sel.Session, latestSession(steps))
		first := slices.IndexFunc(steps, func(step *journal) bool { return session != "" && strings.EqualFold(step.Session, session) })
		if first < 0 {
			return since, fmt.Errorf("%w of any such session in %s", ErrNotKept, sel.Project)
		}
		since = steps[first].SessionStart
	default:
		since, err = parseTime(sel.Since, now)
	}
	if horizon, ok := files.Stat(s.projectDir(sel.Project) + "/" + horizonName); err == nil && ok && since.UnixNano() <= horizon.Mtime {
		err = fmt.Errorf("the steps up to %s have been evicted, so nothing was changed. Give a later time", time.Unix(0, horizon.Mtime).Format(time.RFC3339))
	}
	return since, err
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil && !at.After(now) {
		return at, nil
	} else if err == nil {
		return at, fmt.Errorf("%s has not come yet", text)
	}
	for _, layout := range []string{"15:04", "15:04:05"} {
		if clock, err := time.Parse(layout, text); err == nil {
			at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if at.After(now) {
				at = at.AddDate(0, 0, -1)
			}
			return at, nil
		}
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		return now.Add(-ago), nil
	}
	return now, fmt.Errorf("cannot read %q as a time. Give a step's id, 14:00, 20m, start, or a time such as %s", text, now.Format(time.RFC3339))
}

// checkOverlap refuses to take back two sessions' work at once, where one began before the other had finished.
func (c *choice) checkOverlap(sel *Selection) error {
	if sel.Since == "" || sel.All || sel.Session != "" {
		return nil
	}
	steps := slices.DeleteFunc(slices.Clone(c.steps), func(step *journal) bool { // an idle agent still writes its own state
		return !slices.ContainsFunc(step.entries, func(e *entry) bool { return e.Worth != action.ToolState })
	})
	for i, earlier := range steps {
		for _, later := range steps[i+1:] {
			if earlier.Session != "" && later.Session != "" && earlier.Session != later.Session && later.SessionStart.Before(earlier.lastChange()) {
				return fmt.Errorf("sessions %s and %s were both at work then. Choose one with --session, or take both with --all", earlier.Session, later.Session)
			}
		}
	}
	return nil
}

func latestSession(steps []*journal) string {
	for _, step := range slices.Backward(steps) {
		if step.Session != "" {
			return step.Session
		}
	}
	return ""
}
