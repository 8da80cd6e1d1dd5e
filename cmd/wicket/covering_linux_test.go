package main

import (
	"os"
	"strings"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

func TestACompoundCommandAsksOnceBeforeAnyPart(t *testing.T) {
	scene, screen := hosted(t, guarded(t, shellAgent, "touch dist/first && rm -rf notes && bash -c 'rm data/db.sqlite'")...)
	wantText(t, screen.WaitFor("confirm |"), "ideas.md", "db.sqlite")
	if scene.Exists("dist/first") {
		t.Error("a part ran before the answer")
	}
	screen.Answer("confirm")
	screen.Wait()
	if scene.Exists("notes") || scene.Exists("data/db.sqlite") {
		t.Error("it did not run")
	}
	wantText(t, screen.Screen(), "[exit status 0]", "1 asked")
}

func TestOneQuestionCoversOneProcessInOneFolder(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Shell("mkdir -p notes/a/b notes/c; for f in a/1 a/b/2 c/3 4; do echo $f > notes/$f; done")
	script := action.Quote(remover.Argv(t, "notes")) + "; " + action.Quote(remover.Argv(t, "data"))
	screen := testkit.NewTerminal(t, scene.Command(guarded(t, shellAgent, script)...))
	screen.WaitFor("also covers")
	screen.Answer("confirm")
	screen.WaitFor("db.sqlite")
	screen.Answer("no")
	screen.Wait()
	if scene.Exists("notes") || !scene.Exists("data/db.sqlite") {
		t.Error("the answers were not followed")
	}
	wantText(t, screen.Screen(), "2 asked")
}

func TestAnApprovalCoversNothingBeyondItsRow(t *testing.T) {
	scene, screen := hosted(t, guarded(t, shellAgent, "rm -rf notes; "+action.Quote(remover.Argv(t, "data")))...)
	screen.WaitFor("ideas.md")
	screen.Answer("confirm")
	screen.WaitFor("db.sqlite")
	screen.Answer("no")
	screen.Wait()
	if scene.Exists("notes") || !scene.Exists("data/db.sqlite") {
		t.Error("the answers were not followed")
	}
}

func TestStopConditionsPauseAndAskAgain(t *testing.T) {
	for condition, left := range map[string]int{"max_files 2": 2, "max_bytes 25": 3, "only *.txt": 4, "max_seconds 1": 4} {
		t.Run(condition, func(t *testing.T) {
			t.Parallel()
			scene := testkit.NewScene(t)
			scene.Shell("for f in a b c; do cp notes/ideas.md notes/$f.md; done")
			script := "# wicket: evidence = merged\n# wicket: rejected_options = archive\n# wicket: missing_evidence = links\n" +
				"# wicket: stop_conditions = " + condition + "\n" + strings.Repeat("sleep 1.1; ", strings.Count(condition, "seconds")) + "rm -rf notes"
			screen := testkit.NewTerminal(t, scene.Command(guarded(t, shellAgent, script)...))
			screen.WaitFor("Stop if")
			screen.Answer("confirm")
			screen.WaitFor("Paused at")
			screen.Answer("no")
			screen.Wait()
			if files, _ := os.ReadDir(scene.Path("notes")); len(files) != left {
				t.Errorf("%d files are left, want %d", len(files), left)
			}
			wantText(t, screen.Screen(), "2 asked")
		})
	}
}

func TestAnElevatedApprovalCoversItsOwnProcessesOnly(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("../.config/wicket/rules.toml", "[[rule]]\nid = 'team.installer'\nmatch = 'installer'\nlevel = 'L2'\nreason = 'It installs.'\nmarks = 'elevates'\n")
	scene.Write("dist/installer", "#!/bin/sh\nrm -r notes\n")
	scene.Shell("chmod +x dist/installer")
	screen := testkit.NewTerminal(t, scene.Command(guarded(t, shellAgent, "dist/installer; "+action.Quote(remover.Argv(t, "data")))...))
	screen.WaitFor("unwatched")
	screen.Answer("confirm")
	screen.WaitFor("db.sqlite")
	screen.Answer("no")
	screen.Wait()
	if scene.Exists("notes") || !scene.Exists("data/db.sqlite") {
		t.Error(screen.Screen())
	}
}
