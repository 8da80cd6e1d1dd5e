package timeline

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"wicket/internal/files"
)

// A Summary is what some steps came to.
type Summary struct {
	Files   []FileChange `json:"files"`
	Counted bool         `json:"counted"` // the files have their counts of lines
	Outside []string     `json:"outside"` // changed files that are not in the project
	Commits []NewCommit  `json:"commits"` // oldest first
	Beyond  []Unkept     `json:"cannot_undo"`
	Undos   []Label      `json:"undos,omitempty"` // that the person has run in the project since; the rest takes no account of them
}

// A FileChange is one file's, by its name in the project.
type FileChange struct {
	Path    string `json:"path"`
	Change  string `json:"change"`         // added, changed, moved or deleted
	From    string `json:"from,omitempty"` // if it moved
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
	Unkept  bool   `json:"unkept,omitempty"` // a side of it is missing or too large to compare
}

// A NewCommit is one that a step made, and that a branch still had when the steps ended.
type NewCommit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
	Step    string `json:"step"`
}

// Unkept is something that a step did and that undo cannot take back.
type Unkept struct {
	Step string `json:"step"`
	What string `json:"what"`
}

// Summarise sums up the selected steps. It counts lines as `git diff --numstat` does, unless there are more than so many files.
func (r *Recorder) Summarise(sel Selection, mostCounted int) (Summary, error) {
	sum := Summary{Files: []FileChange{}, Counted: true, Outside: []string{}, Commits: []NewCommit{}, Beyond: []Unkept{}}
	c, err := r.comparison(sel)
	if errors.Is(err, ErrNotKept) || err == nil && c.rewind == nil {
		return sum, nil
	} else if err != nil {
		return sum, err
	}
	commits := make(chan []NewCommit)
	go func() { commits <- c.commits() }()
	sum.Outside, sum.Counted = append(sum.Outside, c.outside...), len(c.inside) <= mostCounted
	for _, step := range c.steps {
		for _, what := range step.beyond {
			sum.Beyond = append(sum.Beyond, Unkept{step.ID, what})
		}
	}
	for _, undo := range c.undos {
		sum.Undos = append(sum.Undos, undo.Label)
	}
	uncounted := c.inside
	if sum.Counted && len(c.inside) > 0 {
		var left []Left
		left, err = c.inFolder(r.store, func(_ string, before, after []byte) (_, _ []byte) { return before, after }, func(folder string) error {
			table, err := gitDiff(folder, "--numstat", "-z")
			sum.Files = append(sum.Files, readNumstat(c.long.inTable(string(table)))...)
			return err
		})
		uncounted = nil
		for _, file := range left {
			uncounted = append(uncounted, file.Path)
		}
	}
	for _, path := range uncounted {
		t := c.tracks[path]
		file := fileChange(c.name(path), c.name(t.disk), t.want.isFile(), t.now.isFile())
		file.Unkept = sum.Counted
		sum.Files = append(sum.Files, file)
	}
	slices.SortFunc(sum.Files, func(a, b FileChange) int { return strings.Compare(a.Path, b.Path) })
	sum.Commits = append(sum.Commits, <-commits...)
	return sum, err
}

func fileChange(from, to string, was, is bool) FileChange {
	switch {
	case !was:
		return FileChange{Path: to, Change: "added"}
	case !is:
		return FileChange{Path: from, Change: "deleted"}
	case from != to:
		return FileChange{Path: to, Change: "moved", From: from}
	}
	return FileChange{Path: to, Change: "changed"}
}

// readNumstat reads git's counts for the folders a and b, where each file comes with both its names.
func readNumstat(table string) (changes []FileChange) {
	for fields := strings.Split(table, "\x00"); len(fields) >= 3; fields = fields[3:] {
		from, was := strings.CutPrefix(fields[1], "a/")
		to, is := strings.CutPrefix(fields[2], "b/")
		file, counts := fileChange(from, to, was, is), strings.Fields(fields[0])
		file.Added, _ = strconv.Atoi(counts[0])
		file.Removed, _ = strconv.Atoi(counts[1])
		file.Binary = counts[0] == "-"
		changes = append(changes, file)
	}
	return changes
}

func (c *comparison) commits() (all []NewCommit) {
	for _, path := range slices.Sorted(maps.Keys(c.tracks)) {
		if entries := c.tracks[path].listings; entries != nil && strings.HasSuffix(path, refsName) {
			all = append(all, newCommits(files.Parent(c.tracks[path].disk), entries)...)
		}
	}
	return all
}

// tips returns the commits that a listing of refs has checked out or on a branch.
func tips(v *version) (hashes []string) {
	refs, _ := cmp.Or(v, absent).listing()
	for name, hash := range refs {
		if strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, detachedPrefix) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// newCommits finds the commits that came onto a branch during a step, and that the reflog says were made and not fetched.
// The entries are newest first. A repository that has gone has none.
func newCommits(gitDir string, entries []*entry) (commits []NewCommit) {
	revisions := tips(entries[0].After)
	for _, old := range tips(entries[len(entries)-1].Before) {
		revisions = append(revisions, "^"+old)
	}
	log, _ := repository(gitDir).output(strings.Join(revisions, "\n")+"\n", "rev-list", "--ignore-missing", "--stdin", "--reverse", "--date-order", "--format=%P%x00%s")
	parents, lines := map[string][]string{}, strings.Split(log, "\n")
	for ; len(lines) >= 2; lines = lines[2:] {
		above, subject, _ := strings.Cut(lines[1], "\x00")
		commit := NewCommit{Hash: strings.TrimPrefix(lines[0], "commit "), Subject: subject}
		commits, parents[commit.Hash] = append(commits, commit), strings.Fields(above)
	}
	cameIn := map[string]string{} // the step, or "" between steps
	var reach func(hashes []string, step string)
	reach = func(hashes []string, step string) {
		for _, hash := range hashes {
			if _, met := cameIn[hash]; !met {
				cameIn[hash] = step
				reach(parents[hash], step)
			}
		}
	}
	for _, e := range slices.Backward(entries) {
		reach(tips(e.Before), "")
		reach(tips(e.After), e.step.ID)
	}
	made := map[string]bool{}
	for _, dir := range append(entriesOf(gitDir+"/worktrees"), gitDir) {
		for _, move := range reflogFrom(dir+"/logs/HEAD", 0) {
			if _, isNew := parents[move.to]; isNew && (makesCommit.MatchString(move.how) || rewritesCommit.MatchString(move.how)) {
				made[move.to] = true
			}
		}
	}
	for i := range commits {
		commits[i].Step = cameIn[commits[i].Hash]
	}
	return slices.DeleteFunc(commits, func(commit NewCommit) bool { return commit.Step == "" || !made[commit.Hash] })
}
