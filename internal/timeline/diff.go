package timeline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A Patch is the changes of some steps, as `git apply` accepts them.
type Patch struct {
	Text    []byte
	Outside []string // changed files that are not in the project, and so not in the patch
	Left    []Left   // those that it has no copy of
}

// largestDiff bounds one file of a patch, which is masked in memory.
const largestDiff = 64 << 20

// Diff returns what the selected steps changed, or a table of it. Both sides of each file pass through mask.
func (r *Recorder) Diff(sel Selection, stat bool, mask func(path string, before, after []byte) (_, _ []byte)) (patch Patch, err error) {
	r.Flush()
	sel.All = true
	if sel.ID == "" && sel.Since == "" {
		sel.Since, sel.Session = "start", cmp.Or(sel.Session, r.store.latestSession(sel.Project))
		if sel.Session == "" {
			return patch, nil
		}
	}
	chosen, err := r.store.choose(&sel)
	if errors.Is(err, ErrNotKept) && sel.ID == "" && sel.Session == r.Session {
		return patch, nil // it has changed nothing yet
	} else if err != nil {
		return patch, err
	}
	w := newRewind(chosen, &sel)
	w.start = func(e *entry, onDisk *version) *version {
		if after := w.filled(e.path(), e.After); after != nil && after.readable() && !e.Blind {
			return after
		} else if after != nil && !w.agree(e.path(), onDisk, after) {
			return after
		}
		return onDisk
	}
	w.run()
	for _, m := range w.moves {
		r.walk(w.onDisk(m.from), func(disk string, _ action.Worth) { w.track(w.atTheEnd(disk)) })
	}
	root := sel.Project
	if sel.Paths != nil && !slices.ContainsFunc(sel.Paths, func(path string) bool { return files.Within(path, root) || files.Within(root, path) }) {
		root = "/"
	}
	if err := os.MkdirAll(r.store.dir, 0o700); err != nil {
		return patch, err
	}
	folder, err := os.MkdirTemp(r.store.dir, "diff")
	if err != nil {
		return patch, err
	}
	defer os.RemoveAll(folder)
	err = errors.Join(os.Mkdir(folder+"/a", 0o700), os.Mkdir(folder+"/b", 0o700))
	for _, path := range slices.Sorted(maps.Keys(w.tracks)) {
		t := w.tracks[path]
		switch {
		case t.listings != nil || !t.changes() && path == t.disk || !sel.takes(path) && !sel.takes(t.disk) || strings.Contains(path+"/", "/.git/"):
		case t.worth <= action.Output && t.earliest != nil && sel.Paths == nil, !t.now.isFile() && !t.want.isFile():
		case !files.Within(path, root) || !files.Within(t.disk, root):
			patch.Outside = append(patch.Outside, path)
		default:
			name := func(path string) string { return "/" + strings.TrimPrefix(path[len(root):], "/") }
			if err := writeSides(folder+"/a"+name(path), folder+"/b"+name(t.disk), path, t, mask); err != nil {
				patch.Left = append(patch.Left, Left{Path: path, Why: err.Error(), Fault: true})
			}
		}
	}
	if err == nil {
		patch.Text, err = compareFolders(folder, stat)
	}
	return patch, err
}

func (v *version) isFile() bool { return v.Kind == File || v.Kind == Symlink }

func writeSides(oldName, newName, path string, t *track, mask func(string, []byte, []byte) (_, _ []byte)) error {
	versions := [2]*version{t.want, t.now}
	var contents [2][]byte
	for i, v := range versions {
		if !v.readable() {
			return errors.New("no copy of it was kept")
		} else if v.Size > largestDiff {
			return errors.New("it is larger than 64 MiB")
		}
		var err error
		contents[i], err = v.bytes()
		if err != nil {
			return err
		}
	}
	contents[0], contents[1] = mask(path, contents[0], contents[1])
	var err error
	for i, name := range []string{oldName, newName} {
		if v := versions[i]; v.Kind == Symlink {
			err = errors.Join(err, os.MkdirAll(files.Parent(name), 0o700), os.Symlink(string(v.Target), name))
		} else if v.Kind == File {
			err = errors.Join(err, os.MkdirAll(files.Parent(name), 0o700), fill(name, os.O_CREATE|os.O_EXCL, &version{data: contents[i]}), os.Chmod(name, 0o600|v.Mode&0o100))
		}
	}
	return err
}

// Git names a file that only one side has by that side, twice.
var oneSidedHeader = regexp.MustCompile(`(?m)^diff --git .*$`)

func compareFolders(folder string, stat bool) ([]byte, error) {
	text, err := gitAlone(folder, "-c", "core.quotePath=false", "diff", "--no-index", "--no-prefix", "--no-renames", "--binary", "a", "b").Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || failed.ExitCode() != 1) {
		return nil, fmt.Errorf("git diff: %w", err)
	}
	text = oneSidedHeader.ReplaceAllFunc(text, func(line []byte) []byte {
		const verb = len("diff --git ")
		line = slices.Clone(line)
		quoted := len(line) - len(bytes.TrimSuffix(line, []byte(`"`))) // both names have one length
		line[verb+quoted], line[verb+(len(line)-verb+1)/2+quoted] = 'a', 'b'
		return line
	})
	if !stat || len(text) == 0 {
		return text, nil
	}
	table := gitAlone(folder, "-c", "core.quotePath=false", "apply", "--stat")
	table.Stdin = bytes.NewReader(text)
	return table.Output()
}
