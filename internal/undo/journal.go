package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// format is the version of the journal. Each batch states its own, so a store
// can hold several, and every release reads all earlier ones.
const format = 1

const journalName = "journal"

// A header is a journal's first line. Each further line is an entry.
type header struct {
	Format   int       `json:"format"`
	Request  string    `json:"request"`
	Session  string    `json:"session,omitempty"`
	Command  string    `json:"command,omitempty"`
	Approved bool      `json:"approved,omitempty"`
	Undoes   string    `json:"undoes,omitempty"` // the batch holds what this restore replaced
	Time     time.Time `json:"time"`
}

// Kind says what was kept.
type Kind string

// The kinds of thing that the store keeps.
const (
	File    Kind = "file"
	Folder  Kind = "folder"
	Symlink Kind = "symlink"
	Pipe    Kind = "pipe"
	Absent  Kind = "absent" // nothing was at the path
	Ref     Kind = "ref"
	Stash   Kind = "stash"
	Commit  Kind = "commit" // one that no ref named

	parent Kind = "parent" // a folder above a kept path, in case it goes too
	staged Kind = "staged" // the content that a kept git index refers to
)

type entry struct {
	Kind Kind   `json:"kind"`
	Path raw    `json:"path"` // for git's kinds, the git folder
	Kept int64  `json:"kept"` // Unix nanoseconds
	Blob string `json:"blob,omitempty"`
	Size int64  `json:"size,omitempty"`

	Mode     fs.FileMode `json:"mode,omitempty"`
	Modified int64       `json:"modified,omitempty"`
	UID      uint32      `json:"uid,omitempty"`
	GID      uint32      `json:"gid,omitempty"`
	Device   uint64      `json:"device,omitempty"`
	Inode    uint64      `json:"inode,omitempty"`
	Shared   bool        `json:"shared,omitempty"` // the file had other names
	Linked   bool        `json:"linked,omitempty"` // Blob is the file itself, not a copy
	Target   raw         `json:"target,omitempty"`

	Ref    raw         `json:"ref,omitempty"`
	Commit string      `json:"commit,omitempty"` // empty if Ref did not exist
	Stash  *stashEntry `json:"stash,omitempty"`

	batch *journal
}

func (e *entry) path() string { return string(e.Path) }
func (e *entry) blob() string { return filepath.Join(e.batch.dir, e.Blob) }

func (e *entry) inGit() bool {
	return e.Kind == Ref || e.Kind == Stash || e.Kind == Commit || e.Kind == staged
}

func (e *entry) isFolder() bool { return e.Kind == Folder || e.Kind == parent }

// raw is a name, which unlike a JSON string need not be UTF-8.
type raw string

func (r raw) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(r))
	return quoted[1 : len(quoted)-1], nil
}

func (r *raw) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*r = raw(name)
	return err
}

// A journal is a batch as read back.
type journal struct {
	header
	dir     string
	entries []*entry
}

// journals reads every batch, oldest first.
func (s *Store) journals() ([]*journal, error) {
	folders, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the undo store: %w", err)
	}
	var journals []*journal
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		j := &journal{dir: filepath.Join(s.dir, folder.Name())}
		// A batch with no journal is being made or evicted.
		if err := j.read(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		journals = append(journals, j)
	}
	return journals, nil
}

// read skips a line that a crash or a full disk cut short.
func (j *journal) read() error {
	data, err := os.ReadFile(filepath.Join(j.dir, journalName))
	if err != nil {
		return fmt.Errorf("cannot read the undo store: %w", err)
	}
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	_ = json.Unmarshal(first, &j.header)
	if j.Format > format {
		return fmt.Errorf("%s was written by a newer wicket (format %d). Upgrade wicket to read it", j.dir, j.Format)
	}
	for line := range bytes.Lines(rest) {
		e := &entry{batch: j}
		if j.Format > 0 && json.Unmarshal(line, e) == nil && filepath.IsAbs(e.path()) {
			j.entries = append(j.entries, e)
		}
	}
	return nil
}
