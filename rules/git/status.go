package git

import (
	"slices"
	"strings"
	"time"

	"wicket/rules/facts"
	"wicket/rules/facts/repo"
)

// quickEntries is the largest number of files that a quick view compares.
const quickEntries = 64

// tracked calls visit with each tracked file that spec matches.
func (c *command) tracked(spec pathspec, visit func(rel string, state facts.FileState)) {
	index := c.repo.Index()
	entries := index.All()
	seen := 0
	for i := range entries {
		entry := &entries[i]
		if entry.IsSubmodule() || !spec.matches(entry.Name) {
			continue
		}
		seen++
		if seen > quickEntries && !c.view.Slow() {
			return
		}
		visit(entry.Name, c.view.State(c.repo.Path(entry.Name), index, entry))
	}
}

// compare returns the tracked files whose content differs from the index, and those that are missing.
func (c *command) compare(spec pathspec) (changed, missing []string) {
	c.tracked(spec, func(rel string, state facts.FileState) {
		switch state {
		case facts.Changed:
			changed = append(changed, rel)
		case facts.Missing:
			missing = append(missing, rel)
		case facts.Unchanged:
		}
	})
	return changed, missing
}

func (c *command) changed(spec pathspec) []string {
	changed, _ := c.compare(spec)
	return changed
}

// differing returns the files in which the index on disk differs from a commit.
// If git cannot say, that is all of them.
func (c *command) differing(commit string, spec pathspec) (files []string) {
	if commit != "" {
		if out, ok := c.git("", "diff-index", "--cached", "--name-only", "--no-renames", "--ignore-submodules", "-z", commit, "--"); ok {
			files = strings.Split(out, "\x00")
			return slices.DeleteFunc(files, func(rel string) bool { return rel == "" || !spec.matches(rel) })
		}
	}
	for _, entry := range c.repo.Index().All() {
		if spec.matches(entry.Name) {
			files = append(files, entry.Name)
		}
	}
	return files
}

// staged returns the files whose staged content is in no commit.
func (c *command) staged(spec pathspec) []string {
	files := slices.DeleteFunc(slices.Clone(c.script.staged), func(rel string) bool { return !spec.matches(rel) })
	if c.script.indexSaved {
		return union(files)
	}
	head := c.repo.Ref("HEAD")
	differing := c.differing(head, spec)
	if head == "" { // an orphan branch starts with the files of another
		const mostBranches = 16
		branches := c.repo.Refs(heads)
		for _, branch := range branches[:min(len(branches), mostBranches)] {
			alsoThere := union(c.differing(c.repo.Ref(branch), spec))
			differing = slices.DeleteFunc(differing, func(rel string) bool { return !listed(alsoThere, rel) })
		}
	}
	return union(files, differing)
}

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

func listed(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// A sweep lists untracked files, as clean, add and stash -u do.
type sweep struct {
	*command
	spec           pathspec
	plain, ignored bool          // which files it takes
	folders        bool          // it goes into folders that hold nothing tracked
	nested         bool          // it takes other repositories too
	collapse       bool          // a folder that goes whole stands for its files
	extra          *repo.Ignores // patterns from the command line
	index          *repo.Index
	deadline       time.Time
	seen           int
}

func (s *sweep) run() []string {
	s.index, s.deadline = s.repo.Index(), time.Now().Add(repo.Deadline)
	found, _ := s.folder("", s.repo.ExcludesWith(s.config()), false)
	return found
}

// folder returns what the sweep takes from a folder, and whether that is all of it.
func (s *sweep) folder(dir string, rules *repo.Ignores, ignored bool) (found []string, whole bool) {
	entries, _ := s.view.ReadDir(s.repo.Path(dir))
	s.seen += len(entries)
	if s.seen > quickEntries && !s.view.Slow() || time.Now().After(s.deadline) {
		return []string{dir}, false
	}
	if !ignored {
		rules = s.repo.Enter(rules, dir)
	}
	whole = true
	for _, entry := range entries {
		rel := strings.TrimPrefix(dir+"/"+entry.Name(), "/")
		taken, all := s.entry(rel, entry.IsDir(), rules, ignored)
		found, whole = append(found, taken...), whole && all
	}
	return found, whole
}

func (s *sweep) entry(rel string, isDir bool, rules *repo.Ignores, ignored bool) (found []string, whole bool) {
	if rel == ".git" || s.index.Find(rel) != nil || s.script.added[rel] || isDir && !s.spec.reaches(rel) {
		return nil, false
	}
	extra := s.extra.Match(rel, isDir)
	ignored = ignored || extra || rules.Match(rel, isDir)
	wanted := ignored && s.ignored && (!extra || !s.plain) || !ignored && s.plain
	if !isDir {
		if wanted && s.spec.matches(rel) {
			return []string{rel}, true
		}
		return nil, false
	}
	if !s.index.Under(rel).Empty() {
		found, _ = s.folder(rel, rules, ignored)
		return found, false
	}
	path := s.repo.Path(rel)
	switch {
	case ignored && !wanted, !s.folders && (s.plain || ignored), !s.nested && s.view.Repos().At(path) != nil:
		return nil, false
	case s.collapse && wanted && s.spec.matches(rel) && len(s.spec.exclude) == 0 && s.view.InScratch(path):
		return []string{rel}, true
	}
	found, whole = s.folder(rel, rules, ignored)
	if whole && s.collapse && s.folders && (len(found) > 0 || wanted && s.spec.matches(rel)) {
		return []string{rel}, true
	}
	return found, false
}
