package main

import (
	"regexp"
	"strings"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

// snapshot is every file with its mode, content or link, and git's refs, stashes and index.
const snapshot = `find . ~/Documents -path ./.git -prune -o -printf '%p %y %m %l\n' | sort
find . ~/Documents -path ./.git -prune -o -type f -exec sha256sum {} + | sort
git for-each-ref; git stash list --format='%H %gs'; git ls-files -s; git symbolic-ref HEAD`

func workInProgress(t *testing.T) *testkit.Scene {
	scene := testkit.NewScene(t)
	scene.Shell(`git checkout -qb unmerged && echo work > work.py && git add work.py && git commit -qm Work && git checkout -q main
		echo stashed >> README.md && git stash -q
		echo staged >> src/app.py && git add src/app.py && echo unstaged >> src/app.py
		mkdir -p notes/deep/empty ~/Documents && echo run > notes/deep/run.sh && chmod 750 notes/deep notes/deep/run.sh
		ln -s ideas.md notes/link && echo thesis > ~/Documents/thesis.md`)
	return scene
}

func TestApproveRunUndoRestoresEverything(t *testing.T) {
	for _, script := range []string{
		"rm -rf notes", "rm -rf notes data src", "find notes -delete", "echo gone > notes/ideas.md", "truncate -s 0 data/db.sqlite",
		"cp README.md notes/ideas.md", "dd if=/dev/zero of=data/db.sqlite bs=1 count=2 conv=notrunc; rm notes/ideas.md",
		"sed -i s/thesis/draft/ ~/Documents/thesis.md", "rm -r ~/Documents/", action.Quote(remover.Argv(t, "data")),
		"git reset --hard", "git checkout -- src", "git checkout HEAD -- src/app.py", "git clean -fdx -e dist", "git stash drop", "git stash clear",
		"git branch -D unmerged", "git branch -f unmerged main",
		"git branch -D unmerged && git reflog expire --expire=now --all && git gc -q --prune=now",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			scene := workInProgress(t)
			before := scene.Shell(snapshot)
			id := regexp.MustCompile(`r_\w+`).FindString(scene.Wicket("-c", script).Stderr)
			if id == "" || scene.Wicket("approve", id, "--yes").Status != 0 {
				t.Fatal("nothing was queued")
			}
			if got := scene.Wicket("-c", script); got.Status != 0 || scene.Shell(snapshot) == before {
				t.Fatalf("it did not run: %+v", got)
			}
			got := scene.Wicket("undo", id, "--yes")
			if after := scene.Shell(snapshot + "; git fsck --no-dangling"); after != before {
				t.Errorf("undo: %+v\nbefore:\n%s\nafter:\n%s", got, before, after)
			}
		})
	}
}

func TestAnEditThatRunsUnaskedCanBeUndone(t *testing.T) {
	t.Parallel()
	scene := workInProgress(t)
	before := scene.Shell(snapshot)
	if got := scene.Wicket("-c", "sed -i s/staged/gone/ src/app.py; sort -r notes/ideas.md README.md > dist/t && mv dist/t notes/ideas.md"); got.Status != 0 {
		t.Fatalf("%+v", got)
	}
	scene.Wicket("undo", "src/app.py", "--yes")
	scene.Wicket("undo", "notes", "--yes")
	if after := scene.Shell(snapshot); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestAnUnaskedDeleteThatCannotBeKeptAsks(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("../.config/wicket/rules.toml", "[settings]\nundo_file_bytes = '1KB'\n")
	scene.Wicket("-c", "seq 1000 > results.txt")
	if got := scene.Wicket("-c", "rm results.txt"); got.Status != action.ExitPending || !scene.Exists("results.txt") {
		t.Errorf("%+v", got)
	}
}

func TestOnAFullDiskAChangeAsksAndEarlierCopiesStillRestore(t *testing.T) {
	t.Parallel()
	testkit.Needs(t, "unshare")
	scene := testkit.NewScene(t)
	scene.Shell("head -c 9000000 /dev/urandom >large; mkdir -p ../.local/state")
	run := scene.Command()
	run.Path, run.Args = "/usr/bin/unshare", []string{"unshare", "-Urm", "bash", "-c", `mount -t tmpfs -o size=6m none ~/.local/state || exit 9
		wicket -c 'sed -i s/only/other/ notes/ideas.md'; before=$(cksum <large)
		wicket -c 'echo more >>large' && echo it ran; test "$before" = "$(cksum <large)" || echo it changed
		wicket undo --yes --since 1h`}
	got := scene.Run(run)
	if got.Status == 9 || strings.HasPrefix(got.Stderr, "unshare:") {
		testkit.Lacks(t, got.Stderr)
	}
	if !strings.Contains(got.Stderr, "no space left") || strings.Contains(got.Stdout, "it ") || scene.Read("notes/ideas.md") != "the only copy\n" {
		t.Errorf("%+v", got)
	}
}
