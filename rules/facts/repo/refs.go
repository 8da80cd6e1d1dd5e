package repo

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"wicket/internal/files"
)

func (r *Repo) usesReftable() bool {
	_, ok := files.Lstat(r.Common + "/reftable")
	return ok
}

// packedRefs returns the refs that have no file of their own. A value is a hash, or "ref: " and a name.
func (r *Repo) packedRefs() map[string]string {
	if r.usesReftable() {
		out, _ := r.Git("", "for-each-ref", "--format=%(refname) %(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)")
		refs := map[string]string{}
		for line := range strings.Lines(out) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			refs[name] = value
		}
		return refs
	}
	return r.reader.packed.Get(r.Common+"/packed-refs", func(path string) map[string]string {
		refs := map[string]string{}
		data, _ := files.ReadAll(path)
		for line := range strings.Lines(string(data)) {
			if object, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && object != "#" {
				refs[name] = object
			}
		}
		return refs
	})
}

func (r *Repo) rawRef(name string) string {
	switch {
	case r.GitDir == "" || strings.Contains(name, ".."):
		return ""
	case name == "HEAD" && r.usesReftable():
		if branch, err := r.Git("", "symbolic-ref", "-q", "HEAD"); err == nil {
			return "ref: " + strings.TrimSpace(branch)
		}
		commit, _ := r.Git("", "rev-parse", "-q", "--verify", "HEAD")
		return strings.TrimSpace(commit)
	case name == "HEAD":
		return r.reader.lines.Get(r.GitDir+"/HEAD", firstLine)
	}
	if value := r.reader.lines.Get(r.Common+"/"+name, firstLine); value != "" {
		return value
	}
	return r.packedRefs()[name]
}

// Symbolic returns the full name of the ref that HEAD or another symbolic ref points at, or "".
func (r *Repo) Symbolic(name string) string {
	if target, ok := strings.CutPrefix(r.rawRef(name), "ref: "); ok {
		return target
	}
	return ""
}

// Ref returns the hash that HEAD or a full ref name leads to, or "".
func (r *Repo) Ref(name string) string {
	for range 5 {
		value := r.rawRef(name)
		target, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic {
			return value
		}
		name = target
	}
	return ""
}

// Refs returns the sorted full names of the refs in a folder such as "refs/heads/".
func (r *Repo) Refs(prefix string) []string {
	if r.GitDir == "" {
		return nil
	}
	names := map[string]bool{}
	for name := range r.packedRefs() {
		if strings.HasPrefix(name, prefix) {
			names[name] = true
		}
	}
	if !r.usesReftable() {
		_ = filepath.WalkDir(r.Common+"/"+prefix, func(path string, entry fs.DirEntry, err error) error {
			if files.Checked(err) == nil && !entry.IsDir() && !strings.HasSuffix(path, ".lock") {
				names[strings.TrimPrefix(path, r.Common+"/")] = true
			}
			return nil
		})
	}
	return slices.Sorted(maps.Keys(names))
}

// A Stash is one stash entry.
type Stash struct {
	Commit  string
	Message string
	Time    time.Time
}

// Stashes returns the stash entries, the newest first.
func (r *Repo) Stashes() []Stash {
	if r.GitDir == "" {
		return nil
	}
	log, _ := files.ReadText(r.Common + "/logs/refs/stash")
	var stashes []Stash
	if r.usesReftable() {
		// The format mimics a line of the log file.
		log, _ = r.Git("", "log", "--walk-reflogs", "--format=- %H %ct -%x09%gs", "refs/stash", "--")
	}
	for line := range strings.Lines(log) {
		about, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.Fields(about); len(fields) >= 4 {
			seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64)
			stashes = append(stashes, Stash{fields[1], message, time.Unix(seconds, 0)})
		}
	}
	if !r.usesReftable() {
		slices.Reverse(stashes)
	}
	return stashes
}
