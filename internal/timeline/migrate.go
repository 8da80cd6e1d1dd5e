package timeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

// A batch of format 1 is a folder under undo/: a journal, and a file for each piece of content.
type oldHeader struct {
	Format                            int
	Request, Session, Command, Undoes string
	Approved                          bool
	Time                              time.Time
}

type oldEntry struct {
	Kind, Blob, Commit string
	Path, Target, Ref  raw
	Kept, Modified     int64
	Mode               fs.FileMode
	UID, GID           uint32
	Inode              uint64
	Shared             bool
	Stash              struct {
		Below         int
		Message, Date string
	}
}

// migrate turns each batch of format 1 into a step. A batch goes only once its step is on disk.
func (s *Store) migrate() error {
	old, err := os.Open(s.state + "/undo")
	if err != nil {
		return nil
	}
	defer old.Close()
	_ = unix.Flock(int(old.Fd()), unix.LOCK_EX)
	for _, dir := range entriesOf(old.Name()) {
		if stamp, _ := files.Lstat(dir); stamp.IsDir() && inUse(dir) {
			continue // by a session that still runs the old program
		} else if err := s.migrateBatch(dir); err != nil {
			return fmt.Errorf("cannot convert %s: %w", dir, err)
		}
		_ = os.RemoveAll(dir)
	}
	_ = os.Remove(old.Name())
	return nil
}

func (s *Store) migrateBatch(dir string) error {
	text, err := os.ReadFile(dir + "/" + journalName)
	if files.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	var head oldHeader
	var entries []oldEntry
	for line := range bytes.Lines(rest) {
		var e oldEntry
		if json.Unmarshal(line, &e) == nil && filepath.IsAbs(string(e.Path)) {
			entries = append(entries, e)
		}
	}
	if json.Unmarshal(first, &head) != nil || len(entries) == 0 {
		return nil
	}
	repos, project := repo.NewReader(os.Environ()), files.Parent(string(entries[len(entries)-1].Path))
	if found := repos.Find(project); found != nil && found.Top != "" {
		project = found.Top
	}
	r := Open(s.state, Unlimited).Record(Options{Session: head.Session, Project: project, Repos: repos})
	defer r.release()
	r.started = head.Time
	step := &Step{recorder: r, began: head.Time, label: func() Label { return Label{head.Request, head.Command, head.Undoes} }}
	_ = os.RemoveAll(s.projectDir(project) + "/" + stepName(head.Time, head.Request)) // what an interrupted run left
	if err := step.start(); err != nil {
		return err
	}
	defer step.close()
	step.write(entry{Beyond: "what the first release did not keep of " + head.Request + ", such as committed files. What it kept replaces any later edits"})
	if head.Approved {
		step.write(entry{Request: head.Request})
	}
	for _, e := range entries {
		if err := step.addOld(dir, &e); err != nil {
			return err
		}
	}
	for l := range step.holder.links {
		step.unsaved[l.pack], step.urgent = true, true
	}
	return errors.Join(step.commit(), step.save())
}

func (s *Step) addOld(dir string, old *oldEntry) error {
	e := entry{Path: old.Path, Worth: action.Personal, Blind: true}
	v := &version{Kind: Kind(old.Kind), Mode: old.Mode, Modified: old.Modified, Inode: old.Inode, UID: old.UID, GID: old.GID, Shared: old.Shared, Target: old.Target}
	content := &version{Kind: File}
	if old.Blob != "" {
		blob := dir + "/" + files.Base(old.Blob)
		_ = os.Chmod(blob, 0o600)
		content, _ = look(blob)
		if content.Kind != File {
			content = &version{Kind: File, Size: 1} // lost in a power cut, and so named as not kept
		} else if err := s.recorder.packer.keepFile(s.holder, blob, content, e.Worth); err != nil {
			return err
		}
	}
	add := func(e entry) {
		e.N, e.At = len(s.entries)+1, old.Kept
		s.entries = append(s.entries, &record{entry: e, owner: s})
		s.write(e)
	}
	refs := listing{string(old.Ref): old.Commit}
	switch old.Kind {
	case "parent": // needed only if it has gone
		v.Kind = Folder
		e.Before, e.After = v, v
	case "stash", "commit", "ref", "staged":
		if old.Blob != "" {
			add(entry{Path: raw(commonOf(string(old.Path))), Worth: e.Worth, Objects: content})
		}
		if seconds, _, _ := strings.Cut(old.Stash.Date, " "); old.Kind == "stash" {
			refs = listing{stashRef: strings.Repeat("\n", old.Stash.Below) + old.Commit + " " + cmp.Or(seconds, "0") + " " + old.Stash.Message}
		} else if old.Kind == "commit" || old.Ref == "HEAD" {
			refs = listing{detachedPrefix + old.Commit: old.Commit}
		} else if old.Kind == "staged" {
			return nil
		}
		e.Path, e.Before = raw(commonOf(string(old.Path))+refsName), &version{Kind: Refs}
		if err := s.recorder.packer.keep(s.holder, bytes.NewReader(refs.bytes()), e.Before, e.Worth); err != nil {
			return err
		}
	default:
		v.Size, v.Chunks = content.Size+int64(len(old.Target)), content.Chunks
		e.Before = v
	}
	add(e)
	return nil
}
