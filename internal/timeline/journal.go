package timeline

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
)

// format is the version of the journal. Each step states its own.
const format = 2

const journalName = "journal"

// A Label says what a step was.
type Label struct {
	ID      string `json:"id"`
	Command string `json:"command,omitempty"` // with secrets masked
	Undoes  string `json:"undoes,omitempty"`  // set if the step is an undo
}

// A header is a journal's first line.
type header struct {
	Format int `json:"format"`
	Label
	Project      raw       `json:"project,omitempty"`
	Session      string    `json:"session,omitempty"`
	SessionStart time.Time `json:"session_start,omitzero"`
	Time         time.Time `json:"time"`
}

// An entry is one change to one path. In the journal, later lines with its number add to it.
type entry struct {
	N       int          `json:"n,omitempty"`
	Path    raw          `json:"path,omitempty"`
	At      int64        `json:"at,omitempty"` // Unix nanoseconds
	Worth   action.Worth `json:"worth,omitempty"`
	Before  *version     `json:"before,omitempty"`
	After   *version     `json:"after,omitempty"`    // missing if wicket was killed first
	MovedTo raw          `json:"moved_to,omitempty"` // set for a rename that copied nothing
	Objects *version     `json:"objects,omitempty"`  // a git pack of what the repository at Path no longer refers to
	Unnamed bool         `json:"unnamed,omitempty"`  // nobody saw who made the change
	Blind   bool         `json:"blind,omitempty"`    // of format 1, which knew no After
	Void    bool         `json:"void,omitempty"`     // nothing changed after all

	// A line with no number is about the whole step.
	Request string `json:"request,omitempty"` // an approval that the step ran under
	Beyond  string `json:"beyond,omitempty"`  // something that undo cannot take back

	step *journal
}

func (e *entry) path() string { return string(e.Path) }

// A journal is a step as read back.
type journal struct {
	header
	dir      string
	entries  []*entry
	requests []string
	beyond   []string
	alive    int64 // when its recorder was last heard from
	damaged  bool  // a whole line of it cannot be read
	packs    map[packID]string
	evicted  action.Worth // content of this worth and below may be gone
}

// readHeader returns nil for a step that is being made or removed.
func readHeader(dir string) (*journal, error) {
	file, err := os.Open(dir + "/" + journalName)
	if files.Missing(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the timeline: %w", err)
	}
	defer file.Close()
	j := &journal{dir: dir}
	first, err := bufio.NewReader(file).ReadBytes('\n')
	if json.Unmarshal(first, &j.header) != nil && err == nil {
		_, j.ID, _ = strings.Cut(files.Base(dir), "-")
		j.Format, j.Time, j.damaged = format, timeOfStep(dir), true
	}
	if j.Format > format {
		return nil, fmt.Errorf("%s was written by a newer wicket (format %d). Upgrade wicket to read it", dir, j.Format)
	} else if j.Format == 0 {
		return nil, nil
	}
	return j, nil
}

// load reads the entries, once. It skips a line that a crash cut short.
func (j *journal) load() error {
	if j.packs != nil {
		return nil
	}
	j.readLinks()
	stamp, _ := files.Stat(j.dir + "/" + journalName)
	text, err := os.ReadFile(j.dir + "/" + journalName)
	if err != nil && !files.Missing(err) {
		return fmt.Errorf("cannot read the timeline: %w", err)
	}
	j.alive = stamp.Mtime
	numbered := map[int]*entry{}
	_, text, _ = bytes.Cut(text, []byte("\n"))
	for line := range bytes.Lines(text) {
		e := &entry{step: j}
		if json.Unmarshal(line, e) != nil {
			j.damaged = j.damaged || len(line) > 1 && line[len(line)-1] == '\n'
			continue
		}
		for _, v := range []*version{e.Before, e.After, e.Objects} {
			if v != nil {
				v.step = j
			}
		}
		switch first := numbered[e.N]; {
		case e.Request != "":
			j.requests = append(j.requests, e.Request)
		case e.Beyond != "":
			j.beyond = append(j.beyond, e.Beyond)
		case first != nil:
			first.Before, first.After, first.Void = cmp.Or(e.Before, first.Before), e.After, e.Void
		case filepath.IsAbs(e.path()) && (e.Before != nil || e.MovedTo != "" || e.Objects != nil):
			numbered[e.N], j.entries = e, append(j.entries, e)
		}
	}
	j.entries = slices.DeleteFunc(j.entries, func(e *entry) bool { return e.Void })
	return nil
}

const evictedPrefix = "evicted-"

func (j *journal) readLinks() {
	j.packs = map[packID]string{}
	names, _ := os.ReadDir(j.dir)
	for _, name := range names {
		_, rest, _ := strings.Cut(name.Name(), "-")
		number, _ := strconv.ParseUint(rest, 36, 64)
		if strings.HasPrefix(name.Name(), evictedPrefix) {
			j.evicted = max(j.evicted, action.Worth(number))
		} else {
			j.packs[packID(number)] = name.Name()
		}
	}
}

func (j *journal) packPath(id packID) string {
	if name := j.packs[id]; name != "" {
		return j.dir + "/" + name
	}
	return filepath.Join(j.dir, "../../../packs", id.String()) // another step may hold it
}

// isEvicted reports whether a stored version has lost its content to make room.
func (v *version) isEvicted() bool {
	return v.step != nil && v.step.evicted != 0 && slices.ContainsFunc(v.Chunks, func(c chunk) bool { return unix.Access(v.step.packPath(c.pack), unix.F_OK) != nil })
}

func (j *journal) isCalled(id string) bool {
	return strings.EqualFold(j.ID, id) || slices.ContainsFunc(j.requests, func(request string) bool { return strings.EqualFold(request, id) })
}

func (j *journal) lastChange() time.Time {
	last := j.Time.UnixNano()
	for _, e := range j.entries {
		if e.Objects == nil {
			last = max(last, e.At)
		}
	}
	return time.Unix(0, last)
}
