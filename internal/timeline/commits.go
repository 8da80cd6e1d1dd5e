package timeline

import (
	"bufio"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A commit or a stash is the agent's if a guarded process made it, of nothing but the agent's work.

// OwnsCommit reports whether that is so, in any session. It may wait for git.
func (r *Recorder) OwnsCommit(hash string) bool {
	r.mu.Lock()
	for _, e := range r.open {
		if e.Before.Kind == Refs && !e.named {
			r.settle(e)
		}
	}
	r.awaitGitWork()
	r.mu.Unlock()
	return r.owners.recalls(hash)
}

// newWork is what one step did to a repository's refs.
type newWork struct {
	repository
	reflogs  map[string]int64 // the size that each HEAD's had before
	origins  map[string]mark
	was, now listing
}

func reflogSizes(common string) map[string]int64 {
	sizes := map[string]int64{}
	for _, gitDir := range append(entriesOf(common+"/worktrees"), common) {
		stamp, _ := files.Lstat(gitDir + "/logs/HEAD")
		sizes[gitDir] = stamp.Size
	}
	return sizes
}

// A headMove is a line of a reflog.
type headMove struct{ from, to, how string }

// reflogFrom reads a reflog from an offset, which counts from its end if it is negative.
func reflogFrom(path string, offset int64) (moves []headMove) {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	if stamp, _ := files.Stat(path); offset < 0 {
		offset = max(stamp.Size+offset, 0)
	}
	for lines := bufio.NewScanner(io.NewSectionReader(file, offset, math.MaxInt32)); lines.Scan(); {
		about, message, _ := strings.Cut(lines.Text(), "\t")
		if fields := strings.Fields(about); len(fields) > 3 && len(fields[0]) == len(fields[1]) {
			moves = append(moves, headMove{fields[0], fields[1], message})
		}
	}
	return moves
}

var (
	// Git names what made a commit in the reflog: "commit (amend): subject", "rebase (pick): subject".
	makesCommit    = regexp.MustCompile(`^(commit( \((initial|merge|amend)\))?|revert|am): |^(merge|pull)[^:]*: Merge made`)
	rewritesCommit = regexp.MustCompile(`^commit \((amend|cherry-pick)\): |^cherry-pick: |^(rebase|pull)[^:]*\((pick|reword|edit|squash|fixup|continue|merge)\): `)
)

func (r *Recorder) attribute(w newWork) {
	common := string(w.repository)
	rewroteOwn := sync.OnceValue(func() bool { return r.ownsAllDropped(w) })
	var tops []string
	for _, gitDir := range append(entriesOf(common+"/worktrees"), common) {
		top := topOf(gitDir)
		tops = append(tops, top)
		for _, move := range reflogFrom(gitDir+"/logs/HEAD", w.reflogs[gitDir]) {
			makes, rewrites := makesCommit.MatchString(move.how), rewritesCommit.MatchString(move.how)
			switch {
			case !makes && !rewrites:
			case makes && rewrites: // amended
				if r.owners.recalls(move.from) && r.changesOnlyOwn(w, top, "diff-tree", "-r", move.from, move.to) {
					r.owners.remember(move.to)
				}
			case makes && r.changesOnlyOwn(w, top, "log", "--format=", "-c", "--root", "--no-walk", move.to), !makes && rewroteOwn(),
				makes && r.squashesOwn(w, gitDir, move):
				r.owners.remember(move.to)
			}
		}
	}
	for _, stash := range objectsOf(w.now[stashRef]) {
		isOwn := func(top string) bool {
			return r.changesOnlyOwn(w, top, "log", "--format=", "-c", "--root", stash, "^"+stash+"^")
		}
		if !strings.Contains(w.was[stashRef], stash) && slices.ContainsFunc(tops, isOwn) {
			r.owners.remember(stash)
		}
	}
}

// topOf returns the top of the worktree that a git folder belongs to.
func topOf(gitDir string) string {
	if pointer, err := files.ReadText(gitDir + "/gitdir"); err == nil {
		return files.Parent(strings.TrimSpace(pointer))
	}
	return files.Parent(gitDir)
}

// ownsAllDropped reports whether the commits that the step took off their branches were the agent's, and so their new forms are.
func (r *Recorder) ownsAllDropped(w newWork) bool {
	dropped, added := differences(w.was, w.now)
	for _, hash := range added {
		dropped = append(dropped, "^"+hash)
	}
	out, err := w.output(strings.Join(dropped, "\n")+"\n", "rev-list", "--ignore-missing", "--stdin")
	return err == nil && !slices.ContainsFunc(strings.Fields(out), func(hash string) bool { return !r.owners.recalls(hash) })
}

// squashesOwn reports whether a commit holds just what the agent's own commits did, which a soft reset had taken off the branch.
func (r *Recorder) squashesOwn(w newWork, gitDir string, commit headMove) bool {
	const recent = 8 << 10
	moves := reflogFrom(gitDir+"/logs/HEAD", -recent)
	at := slices.Index(moves, commit)
	if at < 1 || !strings.HasPrefix(moves[at-1].how, "reset: ") {
		return false
	}
	squashed := moves[at-1].from
	if _, err := w.output("", "diff-tree", "--quiet", "-r", squashed, commit.to); err != nil {
		return false
	}
	out, err := w.output("", "rev-list", squashed, "^"+commit.from)
	return err == nil && !slices.ContainsFunc(strings.Fields(out), func(hash string) bool { return !r.owners.recalls(hash) })
}

// changesOnlyOwn reports whether each file that a git command lists as changed was the agent's.
func (r *Recorder) changesOnlyOwn(w newWork, top string, comparison ...string) bool {
	out, err := w.output("", append(comparison, "--raw", "--no-abbrev", "--no-renames", "-z")...)
	if err != nil {
		return false
	}
	var results []action.Base
	fields := strings.Split(strings.TrimLeft(out, "\n\x00"), "\x00")
	for i := 0; i+1 < len(fields); i++ {
		about := strings.TrimLeft(fields[i], "\n")
		parents := len(about) - len(strings.TrimLeft(about, ":"))
		words := strings.Fields(about)
		if parents == 0 || len(words) != 2*parents+3 {
			continue
		}
		i++
		path, old, result := top+"/"+fields[i], words[parents+1], words[2*parents+1]
		if strings.Trim(result, "0") == "" || words[parents] == "160000" {
			continue // a deletion holds nothing, and a submodule only a hash
		}
		if !r.wasOwn(w, path, old) {
			return false
		}
		results = append(results, action.Base{Path: path, Blob: result})
	}
	for _, base := range results {
		add := func(m *mark) {
			if m.isOwn() {
				m.bases = append(slices.Clip(m.bases), base)
			}
		}
		r.owners.update(base.Path, add)
		if origin, touched := w.origins[base.Path]; touched {
			add(&origin)
			w.origins[base.Path] = origin
		}
	}
	return true
}

// wasOwn reports whether all that a file held beyond the blob old was the agent's when the step took it.
func (r *Recorder) wasOwn(w newWork, path, old string) bool {
	m, touched := w.origins[path]
	if !touched {
		stamp, _ := files.Lstat(path)
		m.whole, m.bases = r.Origin(path, stamp)
	}
	isNew := strings.Trim(old, "0") == ""
	return m.whole || slices.ContainsFunc(m.bases, func(base action.Base) bool { return base.Blob == old || isNew && base.Path != path })
}
