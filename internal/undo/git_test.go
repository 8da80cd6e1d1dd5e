package undo

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"wicket/internal/action"
)

const (
	history = `commit() { echo "$1" > "$1"; git add "$1"; git commit -qm "$1"; }
		git checkout -qb topic; commit one; git branch base; commit two; git tag -am Release v1; git checkout -q main
		for n in 1 2 3; do echo $n >> README.md; git stash push -qm "stash $n"; done
		commit three; commit four
		echo staged > src/app.py; git add src/app.py; echo unstaged > src/app.py`
	// Stashes live in a reflog, so expiring that one would drop them all.
	prune = "; git reflog expire --expire=now HEAD $(git for-each-ref --format='%(refname)' refs/heads); git gc -q --prune=now"
	refs  = "git for-each-ref; git stash list --date=raw --format='%H %gd %gn %gs'; git ls-files -s; git diff --cached; git fsck --no-dangling 2>&1"
)

func (s *scene) keepRef(why Reason, ref, commit, base string) {
	s.t.Helper()
	id := strings.TrimSpace(s.Shell("git rev-parse " + commit + "^{commit}"))
	must(s.t, s.store.Keep(why, action.Keep{GitDir: s.Path(".git"), Ref: ref, Commit: id, Base: base}, false))
}

func TestUndoOfGitSurvivesPruning(t *testing.T) {
	for script, kept := range map[string][]string{
		"git branch -D topic base; git tag -d v1":    {"refs/heads/topic topic", "refs/heads/base base", "refs/tags/v1 v1"},
		"git branch -f topic main":                   {"refs/heads/topic topic"},
		"git stash drop stash@{1}":                   {"refs/stash stash@{1}"},
		"git stash drop stash@{2}; git stash drop":   {"refs/stash stash@{2}", "refs/stash stash@{0}"},
		"git stash clear":                            {"refs/stash stash@{0}", "refs/stash stash@{1}", "refs/stash stash@{2}"},
		"git reset --hard HEAD~2":                    {"HEAD HEAD", ".git/index", "src/app.py", "three", "four"},
		"git restore --staged --worktree src/app.py": {".git/index", "src/app.py"},
		"rm -rf .git":                                {".git"},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, Limits{})
			s.Shell(history)
			before := s.tree() + s.Shell(refs)
			for _, what := range kept {
				if ref, commit, ok := strings.Cut(what, " "); ok {
					s.keepRef(approved("r_1"), ref, commit, "")
				} else {
					s.keep(approved("r_1"), false, what)
				}
			}
			s.expect("after keeping, the repository", s.tree()+s.Shell(refs), before)
			s.Shell(script + "; [ -d .git ] || exit 0" + prune)
			s.restore(Selection{Request: "r_1"})
			s.expect("the repository", s.tree()+s.Shell(refs), before)
		})
	}
}

func TestHistoryThatALaterRequestDroppedComesBackToo(t *testing.T) {
	s := newScene(t, Limits{})
	s.Shell(history + "; git tag -d v1")
	want := s.Shell("git log topic")
	s.keepRef(approved("r_1"), "refs/heads/topic", "topic", "")
	s.Shell("git branch -D topic")
	s.keepRef(approved("r_2"), "refs/heads/base", "base", "")
	s.Shell("git branch -D base" + prune)
	s.restore(Selection{Request: "r_1"})
	s.expect("the log", s.Shell("git log topic; git fsck --no-dangling"), want)
}

func TestNewerCommitsAreKeptBeforeABranchMovesBack(t *testing.T) {
	s := newScene(t, Limits{})
	s.keepRef(approved("r_1"), "refs/heads/main", "main", "")
	want := s.Shell("git commit -q --amend -m Newer; git log")
	result := s.restore(Selection{Request: "r_1"})
	s.expect("the subject", s.Shell(":"+prune+"; git log --format=%s"), "Start\n")
	s.restore(Selection{Request: result.Replaced})
	s.expect("the log", s.Shell("git log"), want)
}

func TestACommitWithNoRefIsRestoredWithNone(t *testing.T) {
	s := newScene(t, Limits{})
	id := strings.TrimSpace(s.Shell("git checkout -q --detach; git commit -q --allow-empty -m Loose; git rev-parse HEAD"))
	s.keepRef(approved("r_1"), "HEAD", "HEAD", "")
	before := s.Shell("git checkout -q main" + prune + "; git for-each-ref; git symbolic-ref HEAD")
	if result := s.restore(Selection{Request: "r_1"}); len(result.Unnamed) != 1 || result.Unnamed[0].Commit != id {
		t.Errorf("got %+v", result)
	}
	s.expect("the refs", s.Shell("git cat-file -e "+id+"; git for-each-ref; git symbolic-ref HEAD"), before)
}

func TestHistoryThatStaysIsNotCopied(t *testing.T) {
	s := newScene(t, Limits{})
	s.Shell("head -c 300000 /dev/urandom > big; git add big; git commit -qm Big; git commit -q --allow-empty -m Small")
	s.keepRef(approved("r_1"), "refs/heads/main", "main", "main~1")
	s.Shell("git branch other main~1")
	s.keepRef(approved("r_2"), "refs/heads/main", "main", "")
	if size := s.store.sweep(); size > 100000 {
		t.Errorf("the store holds %d bytes", size)
	}
}

func TestCommitsPastTheLimitAreRefused(t *testing.T) {
	s := newScene(t, Limits{Bytes: 100000})
	s.Shell("head -c 900000 /dev/urandom > big; git add big; git commit -qm Big")
	err := s.store.Keep(approved("r_1"), action.Keep{GitDir: s.Path(".git"), Ref: "HEAD"}, false)
	if !errors.Is(err, ErrTooLarge) || s.requests() != "" {
		t.Errorf("got %v", err)
	}
}

func TestNothingThatTheRepositoryConfiguresRuns(t *testing.T) {
	s := newScene(t, Limits{})
	s.Shell(history)
	trap := filepath.Join(s.Home, "trap")
	s.Write("../trap", "#!/bin/sh\necho \"$0 $*\" >> '"+trap+".ran'\n")
	const arm = `chmod +x ../trap; echo '* filter=x diff=x' > .git/info/attributes; git config log.showSignature true
		git config hook.a=b.event reference-transaction
		for key in hook.a=b.command core.fsmonitor core.pager gpg.program filter.x.clean filter.x.smudge diff.x.textconv; do git config $key "$HOME/trap"; done
		for hook in reference-transaction post-index-change pre-auto-gc; do ln -s "$HOME/trap" .git/hooks/$hook; done`
	s.Shell("mkdir -p .git/info .git/hooks; " + arm)
	s.keepRef(approved("r_1"), "refs/heads/topic", "topic", "")
	s.keepRef(approved("r_1"), stashRef, "stash@{1}", "")
	s.keep(approved("r_1"), false, ".git/index")
	if s.Exists("../trap.ran") {
		t.Fatal("keeping ran " + s.Read("../trap.ran"))
	}
	s.Shell("git branch -D topic; git stash drop stash@{1}; rm ../trap.ran")
	if result := s.restore(Selection{Request: "r_1"}); len(result.Steps) != 2 || s.Exists("../trap.ran") {
		t.Errorf("restoring did %v, or ran the trap", result.Steps)
	}
}
