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

// A Mask changes both sides of a file before they are compared. It is called for several files at once.
type Mask func(path string, before, after []byte) (_, _ []byte)

// Diff returns what the selected steps changed, or a table of it.
func (r *Recorder) Diff(sel Selection, stat bool, mask Mask) (patch Patch, err error) {
	c, err := r.comparison(sel)
	if err != nil || len(c.inside) == 0 {
		return Patch{Outside: c.outside}, err
	}
	patch.Outside = c.outside
	patch.Left, err = c.inFolder(r.store, mask, func(folder string) (err error) {
		patch.Text, err = compareFolders(folder, stat, c.long)
		return err
	})
	return patch, err
}

// A comparison is the files that differ between the start and the end of some steps.
type comparison struct {
	*rewind
	root            string
	inside, outside []string // the root, by their names at the start
	long            standIns
}

// chooseToCompare reads other steps only if they may hold content that the chosen ones lack.
func (s *Store) chooseToCompare(sel *Selection) (choice, error) {
	steps, err := s.candidates(sel, true)
	if err != nil {
		return choice{}, err
	}
	var undos []*journal
	if sel.ID == "" && sel.Since == "" || sel.Since == "start" && sel.Session != "" {
		sel.Since, sel.Session = "start", cmp.Or(sel.Session, latestSession(steps))
		var own []*journal
		for _, step := range steps {
			if sel.Session != "" && step.isOf(sel.Session) {
				own = append(own, step)
			} else if own != nil && step.Session == "" && step.Undoes != "" {
				undos = append(undos, step)
			}
		}
		steps = own
	}
	c, err := s.chooseAmong(steps, sel)
	lacks := func(e *entry) bool {
		return e.Worth > action.Output && slices.ContainsFunc([]*version{e.Before, e.After}, func(v *version) bool { return v != nil && v.Kind == File && !v.readable() })
	}
	if err == nil && slices.ContainsFunc(c.entries, lacks) {
		c, err = s.choose(sel)
	}
	c.undos = undos
	return c, err
}

func (r *Recorder) comparison(sel Selection) (c comparison, err error) {
	r.Flush()
	sel.All = true
	chosen, err := r.store.chooseToCompare(&sel)
	if errors.Is(err, ErrNotKept) && sel.ID == "" && sel.Session == r.Session {
		return c, nil // it has changed nothing yet
	} else if err != nil {
		return c, err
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
	c = comparison{rewind: w, root: sel.Project}
	if sel.Paths != nil && !slices.ContainsFunc(sel.Paths, func(path string) bool { return files.Within(path, c.root) || files.Within(c.root, path) }) {
		c.root = "/"
	}
	for _, path := range slices.Sorted(maps.Keys(w.tracks)) {
		t := w.tracks[path]
		switch {
		case t.listings != nil || !t.changes() && path == t.disk || !sel.takes(path) && !sel.takes(t.disk) || strings.Contains(path+"/", "/.git/"):
		case t.worth <= action.Output && t.earliest != nil && sel.Paths == nil, !t.now.isFile() && !t.want.isFile():
		case !files.Within(path, c.root) || !files.Within(t.disk, c.root):
			c.outside = append(c.outside, path)
		default:
			c.inside = append(c.inside, path)
		}
	}
	return c, nil
}

func (c *comparison) name(path string) string { return strings.TrimPrefix(path[len(c.root):], "/") }

// inFolder writes the two sides into a and b of a folder that lasts while use runs, and returns the files that it has no copy of.
func (c *comparison) inFolder(store *Store, mask Mask, use func(folder string) error) (left []Left, err error) {
	folder, err := os.MkdirTemp(store.dir, "diff")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := errors.Join(os.Mkdir(folder+"/a", 0o700), os.Mkdir(folder+"/b", 0o700)); err != nil {
		return nil, err
	}
	c.long = standIns{}
	for _, path := range c.inside {
		c.long.add(folder, c.name(path))
		c.long.add(folder, c.name(c.tracks[path].disk))
	}
	failures := make([]error, len(c.inside))
	_ = inParallel(len(c.inside), func(i int) error {
		path := c.inside[i]
		failures[i] = writeSides(folder+"/a/"+c.long.short(c.name(path)), folder+"/b/"+c.long.short(c.name(c.tracks[path].disk)), path, c.tracks[path], mask)
		return nil
	})
	for i, failure := range failures {
		if failure != nil {
			left = append(left, Left{Path: c.inside[i], Why: failure.Error(), Fault: true})
		}
	}
	return left, use(folder)
}

func (v *version) isFile() bool { return v.Kind == File || v.Kind == Symlink }

func writeSides(oldName, newName, path string, t *track, mask Mask) error {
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

func gitDiff(folder string, flags ...string) ([]byte, error) {
	text, err := gitAlone(folder, slices.Concat([]string{"-c", "core.quotePath=false", "diff", "--no-index", "--find-renames"}, flags, []string{"a", "b"})...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || failed.ExitCode() != 1) {
		return nil, fmt.Errorf("git diff: %w", err)
	}
	return text, nil
}

var (
	// Git names a file that only one side has by that side, twice.
	oneSidedHeader = regexp.MustCompile(`(?m)^diff --git .*\n(new|deleted) file`)
	renameHeader   = regexp.MustCompile(`(?m)^(rename (?:from|to) "?)[ab]/`)
)

func compareFolders(folder string, stat bool, long standIns) ([]byte, error) {
	text, err := gitDiff(folder, "--no-prefix", "--binary")
	if err != nil {
		return nil, err
	}
	text = oneSidedHeader.ReplaceAllFunc(text, func(header []byte) []byte {
		const verb = len("diff --git ")
		header = slices.Clone(header)
		line, _, _ := bytes.Cut(header, []byte("\n"))
		quoted := len(line) - len(bytes.TrimSuffix(line, []byte(`"`))) // both names have one length
		line[verb+quoted], line[verb+(len(line)-verb+1)/2+quoted] = 'a', 'b'
		return header
	})
	text = long.inPatch(renameHeader.ReplaceAll(text, []byte("$1")))
	if !stat || len(text) == 0 {
		return text, nil
	}
	table := gitAlone(folder, "-c", "core.quotePath=false", "apply", "--stat")
	table.Stdin = bytes.NewReader(text)
	counts, err := table.Output()
	return bytes.ToValidUTF8(counts, nil), err // git shortens a long name by bytes
}
