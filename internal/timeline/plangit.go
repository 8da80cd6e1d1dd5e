package timeline

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

// A gitPlan is what the listings of some repositories should become.
type gitPlan []*listingPlan

type listingPlan struct {
	path      string // as it will be named
	kind      Kind
	now, want listing
}

// clearRebornRepositories deals with a repository that the steps made or deleted. Its files are then what counts:
// all that git has written there goes, and listings from after that moment mean nothing.
func (p *Plan) clearRebornRepositories() {
	for path, objects := range maps.Clone(p.tracks) {
		common := files.Parent(path)
		if files.Base(path) != "objects" || objects.reborn == 0 || p.tracks[common+"/HEAD"] == nil || p.tracks[common+"/HEAD"].reborn == 0 {
			continue
		}
		if p.reborn == nil {
			p.reborn = map[string]int64{}
		}
		p.reborn[common] = objects.reborn
		worth := action.Work
		if objects.worth == action.ToolState { // a clone of the agent's own stays whole
			worth = action.ToolState
		}
		_ = filepath.WalkDir(p.onDisk(common), func(disk string, _ fs.DirEntry, err error) error {
			if inner := p.atTheEnd(disk); err == nil && inner != common && !gitPathIn(common, inner).isPlain() && p.track(inner).earliest == nil {
				p.track(inner).want, p.track(inner).worth = absent, worth
			}
			return nil
		})
		for inner, t := range p.tracks {
			if objects.want.Kind == Absent && inner != common && files.Within(inner, common) && !gitPathIn(common, inner).isPlain() {
				t.want = absent
			}
		}
	}
}

// planGit merges the steps' changes out of each listing, as it is under the name that at gives it.
func (p *Plan) planGit(at func(path string) string) (all gitPlan) {
	var paths []string
	for path, t := range p.tracks {
		if t.listings != nil && (p.selection.Paths == nil || p.selection.takes(path)) {
			paths = append(paths, path)
		}
	}
	// Refs come first, since they decide whether an index may go back.
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(strings.Compare(files.Base(b), files.Base(a)), strings.Compare(a, b))
	})
	for _, path := range paths {
		t, gitDir := p.tracks[path], files.Parent(path)
		head := p.tracks[gitDir+"/HEAD"]
		onDisk := listingAt(p.recorder.Repos, at(path), nil)
		l := &listingPlan{path: path, kind: onDisk.Kind}
		l.now, _ = onDisk.listing()
		l.want = maps.Clone(l.now)
		if l.kind == Index && (t.left != "" || head != nil && (head.left != "" || head.want.Kind == Absent)) {
			continue
		}
		conflicts, err := p.mergeListings(l, t, onDisk)
		if err != nil {
			p.leaveOnce(Left{Path: path, Why: err.Error(), Fault: true})
			continue
		}
		if l.kind == Index && !p.filesRestored && !p.selection.Force && len(l.changedKeys())+len(conflicts) > 0 && p.indexMustStay(l, all, conflicts) {
			t.leave(quietly, false)
			p.leaveOnce(Left{Path: "what is staged in " + topOf(gitDir), Why: "someone else has committed, or is resolving a merge, there since", Fault: true})
			continue
		}
		if l.kind == Refs {
			p.keepWhatMayBeTheirs(l)
			conflicts = p.protectCheckouts(l, openGitFolder(p.recorder.Repos, files.Parent(at(path))), conflicts)
		}
		for _, key := range conflicts {
			l.set(key, l.now[key])
			if l.kind == Refs && !strings.HasPrefix(key, detachedPrefix) {
				p.leaveOnce(Left{Path: key, Why: "it has moved since, by someone else or in a later step", Fault: true})
			} else if l.kind == Index {
				p.leaveOnce(Left{Path: topOf(gitDir) + "/" + key, Why: "someone else has staged it since, and that stays staged", Fault: true})
			}
		}
		if born, ok := p.reborn[commonOf(gitDir)]; !ok || t.listings[len(t.listings)-1].At < born {
			all = append(all, l)
		}
	}
	return all
}

func (l *listingPlan) set(key, value string) {
	if l.want[key] = value; value == "" {
		delete(l.want, key)
	}
}

func (p *Plan) leaveOnce(left Left) {
	if !slices.Contains(p.left, left) {
		p.left = append(p.left, left)
	}
}

func (p *Plan) mergeListings(l *listingPlan, t *track, onDisk *version) (conflicts []string, err error) {
	born, reborn := p.reborn[commonOf(files.Parent(l.path))]
	restored := p.filesRestored
	for _, e := range t.listings {
		if reborn && (e.At > born) == restored {
			continue // those from its new life show whether others have worked in it, and those from its old one apply once it is back
		}
		before, err := e.Before.listing()
		if err != nil || !e.Before.readable() {
			return nil, cmp.Or(err, errors.New("no copy of it could be kept"))
		}
		after := maps.Clone(l.want)
		switch {
		case e.Blind:
			maps.DeleteFunc(after, func(key, _ string) bool { _, kept := before[key]; return !kept || key == stashRef })
		case e.After != nil && e.After.readable():
			after, err = e.After.listing()
		case lastChange(onDisk, files.Parent(t.disk)) > e.step.alive+int64(2*tick) && !p.selection.Force && !maps.Equal(before, after):
			err = errors.New("wicket was killed while git changed it, and someone has since")
		}
		if err != nil {
			return nil, err
		}
		conflicts = append(conflicts, mergeListing(l.want, before, after, p.selection.Force)...)
	}
	if reborn && !restored && len(conflicts) == 0 && len(l.want) > 0 && l.kind == Refs && !p.selection.Force {
		conflicts = p.othersRefs(l, t)
	}
	return conflicts, nil
}

// othersRefs returns the refs of a repository that the steps made, and that no step accounts for.
func (p *Plan) othersRefs(l *listingPlan, t *track) []string {
	if first := t.listings[len(t.listings)-1]; first.Before.Size > 0 {
		return nil
	}
	return slices.Collect(maps.Keys(l.want))
}

func lastChange(onDisk *version, gitDir string) (latest int64) {
	if onDisk.Kind == Index {
		return onDisk.Changed
	}
	_ = filepath.WalkDir(gitDir+"/refs", func(path string, _ fs.DirEntry, _ error) error {
		stamp, _ := files.Lstat(path)
		latest = max(latest, stamp.Mtime)
		return nil
	})
	return latest
}

// protectCheckouts keeps a worktree whole. Where someone has moved its branch, its HEAD and index stay too;
// and a branch stays that a worktree would still be on.
func (p *Plan) protectCheckouts(l *listingPlan, found *repo.Repo, conflicts []string) []string {
	if found == nil || p.filesRestored {
		return append(conflicts, p.keptRefs[l.path]...)
	}
	common := files.Parent(l.path)
	_, reborn := p.reborn[common]
	for _, gitDir := range append(entriesOf(found.Common+"/worktrees"), found.Common) {
		found.GitDir = gitDir
		name, branch := common+gitDir[len(found.Common):], found.Symbolic("HEAD")
		head := p.tracks[name+"/HEAD"]
		stays := head == nil || head.left != "" || !head.changes()
		bornHere := l.want[branch] == "" && l.now[branch] != "" && len(l.want) > 0
		if stays && bornHere && (head == nil || head.left != "") {
			conflicts = append(conflicts, branch)
		}
		if slices.Contains(conflicts, branch) || reborn && len(conflicts) > 0 {
			for path, t := range p.tracks {
				if files.Within(path, name) && path != l.path && (reborn || name != common || !strings.HasPrefix(path, common+"/worktrees/")) {
					t.leave(quietly, false)
				}
			}
		}
	}
	if p.keptRefs == nil {
		p.keptRefs = map[string][]string{}
	}
	p.keptRefs[l.path] = conflicts
	return conflicts
}

func (l *listingPlan) changedKeys() []string {
	keys := maps.Clone(l.now)
	maps.Copy(keys, l.want)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(keys)), func(key string) bool { return l.now[key] == l.want[key] })
}

func (all gitPlan) actions() (actions []Action) {
	for _, l := range all {
		gitDir, keys := files.Parent(l.path), l.changedKeys()
		if l.kind == Index && len(keys) > 0 {
			actions = append(actions, Action{Change: Replaces, Item: Item{Kind: Index, Path: gitDir}})
			continue
		}
		for _, key := range keys {
			switch now, want := l.now[key], l.want[key]; {
			case key == stashRef:
				dropped, added := differences(listing{key: now}, listing{key: want})
				for change, commits := range map[Change][]string{Removes: dropped, Restores: added} {
					for _, commit := range commits {
						actions = append(actions, Action{Change: change, Item: Item{Kind: Stash, Path: gitDir, Ref: key, Commit: commit}})
					}
				}
			case key == detachedPrefix+want:
				actions = append(actions, Action{Change: Restores, Item: Item{Kind: Commit, Path: gitDir, Commit: want}})
			case !strings.HasPrefix(key, detachedPrefix):
				change := map[bool]Change{true: Restores, false: Replaces}[now == ""]
				if want == "" {
					change = Removes
				}
				actions = append(actions, Action{Change: change, Item: Item{Kind: Ref, Path: gitDir, Ref: key, Commit: want}})
			}
		}
	}
	return actions
}

// keepWhatMayBeTheirs leaves the stashes and branches that hold the person's work, where a file that it came from cannot go back.
func (p *Plan) keepWhatMayBeTheirs(l *listingPlan) {
	top := topOf(files.Parent(l.path))
	for path, t := range p.tracks {
		if t.left != changedSince || t.worth < action.Personal || !files.Within(path, top) {
			continue
		}
		for _, key := range l.changedKeys() {
			dropped, _ := differences(listing{key: l.now[key]}, listing{key: l.want[key]})
			isTheirs := slices.ContainsFunc(dropped, func(commit string) bool { return !p.recorder.owners.recalls(commit) })
			if isTheirs && (key == stashRef || l.want[key] == "" && strings.HasPrefix(key, "refs/heads/")) {
				l.set(key, l.now[key])
				p.leaveOnce(Left{Path: key, Why: onlyCopy, Fault: true})
			}
		}
		return
	}
}

// indexMustStay is true where the old index would not fit: the worktree will be on another commit than it was, or someone has gone on with a merge.
func (p *Plan) indexMustStay(l *listingPlan, planned gitPlan, conflicts []string) bool {
	gitDir := files.Parent(l.path)
	merging := false
	for _, name := range []string{"/MERGE_HEAD", "/MERGE_MSG", "/MERGE_MODE", "/CHERRY_PICK_HEAD", "/REVERT_HEAD"} {
		if t := p.tracks[gitDir+name]; t != nil && t.changes() && t.want.Kind == Absent && len(conflicts) > 0 {
			t.leave(quietly, false)
			merging = true
		}
	}
	_, reborn := p.reborn[commonOf(gitDir)]
	head, err := p.track(gitDir + "/HEAD").want.bytes()
	branch, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: ")
	if merging || reborn || err != nil || !attached {
		return merging
	}
	if at := slices.IndexFunc(planned, func(other *listingPlan) bool { return other.path == commonOf(gitDir)+refsName }); at >= 0 {
		then, err := p.tracks[planned[at].path].earliest.Before.listing()
		return err == nil && then[branch] != planned[at].want[branch]
	}
	found := openGitFolder(p.recorder.Repos, p.onDisk(gitDir))
	return found != nil && p.tracks[gitDir+"/HEAD"].earliest == nil && p.tracks[l.path].earliest.Before.Head != found.Ref(branch)
}
