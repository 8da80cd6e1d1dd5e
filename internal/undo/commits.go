package undo

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
)

const stashRef = "refs/stash"

// keepCommit stores, as a pack, the objects of a commit that no other branch or tag reaches.
func (b *batch) keepCommit(what action.Keep) error {
	repo := repository(filepath.Clean(what.GitDir))
	e, err := repo.describe(what.Ref, what.Commit)
	if err != nil {
		return err
	}
	if e.Commit == "" {
		b.record(e)
		return nil
	}
	others, err := repo.output("for-each-ref", "--format=%(objectname) %(refname) %(symref)", "refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return err
	}
	// A ref that this request also drops cannot vouch for an object.
	b.refs[string(repo)+" "+string(e.Ref)] = true
	revisions := []string{e.Commit}
	for line := range strings.Lines(others) {
		if fields := strings.Fields(line); len(fields) == 2 && !b.refs[string(repo)+" "+fields[1]] {
			revisions = append(revisions, "^"+fields[0])
		}
	}
	if what.Base != "" {
		if base := repo.resolve(what.Base + "^{commit}"); base != "" {
			revisions = append(revisions, "^"+base)
		}
	}
	return b.keepPack(e, revisions, "--revs", "--missing=allow-any")
}

// describe returns the entry for a ref at a commit. Either may be empty.
func (r repository) describe(ref, commit string) (entry, error) {
	if ref == "HEAD" {
		ref = cmp.Or(r.branch(), ref)
	}
	e := entry{Kind: Ref, Path: raw(r), Ref: raw(ref)}
	if ref != "" && ref != "HEAD" && !strings.HasPrefix(ref, "refs/") {
		return e, fmt.Errorf("%q is not the full name of a ref", ref)
	}
	// An annotated tag is an object of its own, which has to be kept as well.
	if commit == "" || strings.HasPrefix(ref, "refs/tags/") && r.resolve(ref+"^{}") == commit {
		e.Commit = r.resolve(ref)
	} else {
		e.Commit = r.resolve(commit + "^{object}")
	}
	if e.Commit == "" && (commit != "" || ref == "" || ref == stashRef) {
		return e, fmt.Errorf("%s has no %s", r, cmp.Or(commit, ref, "such commit"))
	}
	switch ref {
	case "":
		e.Kind = Commit
	case stashRef:
		stashes, err := r.stashes()
		if err != nil {
			return e, err
		}
		e.Kind, e.Stash = Stash, &stashEntry{Message: "restored by wicket", Below: len(stashes)}
		if i := slices.IndexFunc(stashes, func(s stashEntry) bool { return s.commit == e.Commit }); i >= 0 {
			e.Stash = &stashes[i]
		}
	}
	return e, nil
}

// keepStaged stores what a git index refers to and no commit holds. It does nothing for any other file.
func (b *batch) keepStaged(path string) error {
	repo := repository(filepath.Dir(path))
	if filepath.Base(path) != "index" {
		return nil
	}
	if head, _ := lstat(filepath.Join(string(repo), "HEAD")); head == nil {
		return nil
	}
	index, err := repo.output("ls-files", "--stage")
	if err != nil {
		return nil // a file that only has the name, or a repository that git cannot use either
	}
	// Before the first commit there is no tree, and everything is staged.
	tree, _ := repo.output("ls-tree", "-r", "--full-tree", "HEAD")
	committed := map[string]bool{}
	for line := range strings.Lines(tree) {
		committed[strings.Fields(line)[2]] = true
	}
	var blobs []string
	for line := range strings.Lines(index) {
		const submodule = "160000"
		if fields := strings.Fields(line); fields[0] != submodule && !committed[fields[1]] {
			blobs = append(blobs, fields[1])
		}
	}
	if len(blobs) == 0 {
		return nil
	}
	return b.keepPack(entry{Kind: staged, Path: raw(repo)}, blobs)
}

func (b *batch) keepPack(e entry, input []string, flags ...string) error {
	var path string
	e.Blob, path = b.newBlob()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	pack := &cappedWriter{to: file, room: b.limits.Bytes - b.bytes}
	err = repository(e.Path).run(func(cmd *exec.Cmd) {
		cmd.Stdin, cmd.Stdout = strings.NewReader(strings.Join(input, "\n")+"\n"), pack
	}, append([]string{"pack-objects", "--quiet", "--stdout", "--delta-base-offset", "--window=0"}, flags...)...)
	if err = cmp.Or(pack.err, err, file.Close()); err != nil {
		_ = os.Remove(path)
		return err
	}
	e.Size = pack.written
	b.bytes += onDisk(e.Size)
	b.record(e)
	return nil
}

type cappedWriter struct {
	to            io.Writer
	room, written int64
	err           error
}

func (w *cappedWriter) Write(data []byte) (n int, err error) {
	w.written += int64(len(data))
	if w.written > w.room {
		w.err = fmt.Errorf("the commits are %w", ErrTooLarge)
	} else {
		n, w.err = w.to.Write(data)
	}
	return n, w.err
}

// unpack adds a kept pack's objects to its repository.
func unpack(e *entry) error {
	if e.Blob == "" {
		return nil
	}
	pack, err := os.Open(e.blob())
	if err != nil {
		return err
	}
	defer pack.Close()
	// As in git's own fetch, a few objects are stored loose and many as a pack.
	args := []string{"unpack-objects", "-q"}
	if e.Size > 1<<20 {
		args = []string{"index-pack", "--stdin"}
	}
	return repository(e.Path).run(func(cmd *exec.Cmd) { cmd.Stdin = pack }, args...)
}
