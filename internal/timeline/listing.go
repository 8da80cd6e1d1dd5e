package timeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

// Git rewrites its refs and its index in many ways that change nothing. So the timeline
// records what they say, as listings under these names in the git folder.
const (
	refsName  = "/:refs"
	indexName = "/:index"
)

// A listing is stored as records of a value, a tab and a key, each ended by a NUL.
type listing map[string]string

const stashRef = "refs/stash"

func (l listing) bytes() []byte {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(l)) {
		text = fmt.Appendf(text, "%s\t%s\x00", l[key], key)
	}
	return text
}

func (v *version) listing() (listing, error) {
	text, err := v.bytes()
	l := listing{}
	for record := range strings.SplitSeq(string(text), "\x00") {
		if value, key, ok := strings.Cut(record, "\t"); ok {
			l[key] = value
		}
	}
	return l, err
}

func isListingPath(path string) bool {
	return strings.HasSuffix(path, refsName) || strings.HasSuffix(path, indexName)
}

// lookAtAny is look, for a listing's name too. Making a listing takes time.
func (r *Recorder) lookAtAny(path string, hasTime bool) (*version, error) {
	switch {
	case !isListingPath(path):
		return look(path)
	case !hasTime:
		return nil, ErrSlow
	}
	return listingAt(r.Repos, path, r.last[path]), nil
}

// listingAt describes a repository's refs or index. It returns known again if the index is untouched.
func listingAt(repos *repo.Reader, path string, known *version) *version {
	gitDir := files.Parent(path)
	found := openGitFolder(repos, gitDir)
	if strings.HasSuffix(path, refsName) {
		text := refsOf(found).bytes()
		return &version{Kind: Refs, Size: int64(len(text)), data: text, racy: true}
	}
	v, _ := look(gitDir + "/index")
	v = &version{Kind: Index, Inode: v.Inode, Modified: v.Modified, Changed: v.Changed}
	if found != nil {
		v.Head = found.Ref("HEAD")
	}
	if known != nil && known.Inode == v.Inode && known.Changed == v.Changed { // git never writes it in place
		unchanged := *known
		unchanged.Head = v.Head
		return &unchanged
	}
	if found != nil {
		v.data = found.Index().Listing()
	}
	v.Size = int64(len(v.data))
	return v
}

// openGitFolder also opens the folder of a worktree that is half made or half removed.
func openGitFolder(repos *repo.Reader, gitDir string) *repo.Repo {
	common := commonOf(gitDir)
	found := repos.Open("", common)
	if found != nil {
		found.GitDir = gitDir
	}
	return found
}

func commonOf(gitDir string) string {
	if above := files.Parent(gitDir); files.Base(above) == "worktrees" {
		return files.Parent(above)
	}
	return gitDir
}

// refsOf leaves out remote-tracking refs, which say how things are elsewhere. A HEAD is a file of its
// own, and is listed only while it is detached, so that its commits are kept.
func refsOf(found *repo.Repo) listing {
	l := listing{}
	if found == nil {
		return l
	}
	for _, name := range found.Refs("refs/") {
		if !strings.HasPrefix(name, "refs/remotes/") && !strings.HasPrefix(name, "refs/prefetch/") && name != stashRef && found.Symbolic(name) == "" {
			l[name] = found.Ref(name)
		}
	}
	for _, gitDir := range append(entriesOf(found.Common+"/worktrees"), found.Common) {
		if head, _ := files.ReadText(gitDir + "/HEAD"); head != "" && !strings.HasPrefix(head, "ref:") {
			l[detachedPrefix+files.Base(gitDir)] = strings.TrimSpace(head)
		}
	}
	var stashes []string
	for _, stash := range slices.Backward(found.Stashes()) {
		stashes = append(stashes, fmt.Sprint(stash.Commit, " ", stash.Time.Unix(), " ", strings.ReplaceAll(stash.Message, "\t", " ")))
	}
	if stashes != nil {
		l[stashRef] = strings.Join(stashes, "\n")
	}
	return l
}

const detachedPrefix = "detached/"

// objectsOf returns the hashes in a value of a listing: the first word of each line that is one.
func objectsOf(value string) (hashes []string) {
	for line := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '\n' }) {
		hash, _, _ := strings.Cut(line, " ")
		hashes = append(hashes, hash)
	}
	return hashes
}

// A gitPath is a file of a git folder.
type gitPath struct {
	gitDir string // that of the worktree that it belongs to
	name   string // from there
}

// findGitPath returns the innermost git folder around a path.
func findGitPath(path string) (gitPath, bool) {
	for common := files.Parent(path); common != "/"; common = files.Parent(common) {
		if _, ok := files.Lstat(common + "/objects/pack"); ok {
			return gitPathIn(common, path), true
		}
	}
	return gitPath{}, false
}

func gitPathIn(common, path string) gitPath {
	name := path[len(common)+1:]
	if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == "worktrees" {
		return gitPath{common + "/worktrees/" + parts[1], parts[2]}
	}
	return gitPath{common, name}
}

// isPlain is true of the files that are recorded like any other: settings, and the state of a merge or a rebase.
// The rest are git's own workings. Of objects only the folder counts, as the sign that a repository came or went.
func (p gitPath) isPlain() bool {
	first, _, _ := strings.Cut(p.name, "/")
	switch first {
	case "HEAD", "config", "config.worktree", "description", "commondir", "gitdir", "locked", "hooks", "info", "branches", "worktrees", "modules",
		"CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply", "sequencer":
		return !strings.HasSuffix(p.name, ".lock") && !strings.HasPrefix(p.name, "info/refs")
	}
	return p.name == "objects" || (strings.HasPrefix(first, "MERGE_") || strings.HasPrefix(first, "BISECT_")) && !strings.HasSuffix(first, ".lock")
}

func (p gitPath) holdsRefs() bool {
	name := strings.TrimPrefix(p.name, "logs/")
	first, _, _ := strings.Cut(name, "/")
	return !strings.HasPrefix(name, "refs/remotes") && (first == "refs" || first == "HEAD" || first == "packed-refs" || first == "reftable")
}

// inGitFolder records what git's work on one of its own files may change.
func (b *recording) inGitFolder(c *action.Change) {
	if strings.HasSuffix(c.Path, ".lock") || strings.Contains(c.Path, "/tmp_") || b.timing == Ahead || b.timing == Named && b.watch.covers(c.Path) {
		return
	}
	p, found := findGitPath(c.Path)
	switch {
	case !found: // it is being made
		b.file(&action.Change{Path: c.Path, Worth: action.Work})
		return
	case p.name == "index":
		b.touchListing(p.gitDir+indexName, c.Path)
	case p.holdsRefs():
		b.touchListing(commonOf(p.gitDir)+refsName, c.Path)
	case strings.HasPrefix(p.name, "objects/") && c.From == "" && !b.isAbsent(c.Path) && !strings.HasSuffix(p.name, "/pack"):
		b.beforePruning(commonOf(p.gitDir), c.Path)
	}
	if p.isPlain() || strings.HasPrefix(p.name, "logs/") && c.From != "" && p.name != "logs/"+stashRef && p.holdsRefs() {
		b.file(&action.Change{Path: c.Path, Worth: action.Work})
	}
}

func (b *recording) touchListing(path, changed string) {
	if b.open[path] == nil && !b.slow() {
		return
	}
	e := b.touch(&action.Change{Path: path, Worth: action.Work})
	if e == nil {
		return
	}
	e.lock = changed + ".lock"
	if e.reflogs == nil && e.Before.Kind == Refs {
		e.reflogs = reflogSizes(files.Parent(path))
	}
}

// beforePruning has the objects that the session's steps need packed, before git may delete any.
func (b *recording) beforePruning(common, object string) {
	if stamp, _ := files.Lstat(object); !stamp.IsDir() && b.slow() {
		b.settleListings(common)
		b.awaitGitWork()
	}
}

func (r *Recorder) settleListings(within string) {
	for path, e := range r.open {
		if e.Before.isListing() && files.Within(path, within) {
			r.settle(e)
			_ = e.owner.commit()
		}
	}
}

// isLocked reports whether git has yet to finish the change to a listing that it was last seen to start.
func (e *record) isLocked() bool {
	if e.lock == "" {
		return false
	}
	_, locked := files.Lstat(e.lock)
	return locked && time.Since(e.touched) < time.Minute
}
