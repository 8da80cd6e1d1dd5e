package main

import (
	"os"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

// likeClaude runs a session whose agent is a perl script by that name. Whatever it starts is its helper.
func (d desk) likeClaude(script string) string {
	d.t.Helper()
	d.Write("../bin/claude", "#!/usr/bin/perl\n"+script+"\n")
	d.Shell("chmod +x ../bin/claude")
	return d.exits(0, "run", "--", "claude")
}

func (d desk) lacks(text string, words ...string) {
	d.t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			d.t.Errorf("%q is in:\n%s", word, text)
		}
	}
}

func TestAFetchOverSSHNeedsNoUndo(t *testing.T) {
	d := newDesk(t)
	d.Write("../bin/ssh", "#!/bin/sh\nexit 1\n")
	d.Shell("chmod +x ../bin/ssh")
	d.calls(nil, "git clone -q git@example.invalid:a/b.git", "git archive --remote git@example.invalid:a/b.git HEAD",
		"ssh git@example.invalid git-lfs-authenticate a/b.git download", "ssh git@example.invalid git-lfs-authenticate a/b.git upload")
	if beyond := d.report().Beyond; len(beyond) != 1 || !strings.HasSuffix(beyond[0].What, " upload") {
		t.Errorf("only the upload is beyond undo: %+v", beyond)
	}
}

func TestAnAgentsOwnStateStaysOutOfTheWay(t *testing.T) {
	d := newDesk(t)
	d.Shell("mkdir -p ~/.local/share/applications")
	d.likeClaude(`system "touch", "$ENV{HOME}/.local/share/applications/mimeapps.list";
		system "touch", "$ENV{HOME}/.config/mimeapps.list"; system "git", "clone", "-q", ".", "$ENV{HOME}/.claude/plugins/market";
		open F, ">src/app.py.1f.tmp"; print F "new\n"; close F; rename "src/app.py.1f.tmp", "src/app.py"`)
	steps := d.exits(0, "undo")
	d.holds(steps, "src/app.py  edit "+d.Path("src/app.py")+"\n")
	d.lacks(steps+d.exits(0, "log")+d.exits(0, "report"), ".tmp", ".claude", "mimeapps", "Outside")

	screen := testkit.NewTerminal(t, d.Command("undo", "--since", "start"))
	screen.WaitFor("[y/N]")
	screen.Type("y\r")
	screen.WaitFor("what was there is kept")
	if shown := screen.Output(); strings.Count(shown, "own state: ~/") != 1 || strings.Contains(shown, d.Home) || !d.Exists("../.config/mimeapps.list") {
		t.Errorf("want one short line on what is left:\n%s", shown)
	}
	d.exits(0, "undo", "--since", "start", "--yes", "../.claude")
	if d.Exists("../.claude") {
		t.Error("state that is named is taken back")
	}
}

func TestTheListOfStepsKeepsRoomForCommands(t *testing.T) {
	d := newDesk(t)
	folder := strings.Repeat("long/", 30)
	d.Write(folder+"file.txt", "old\n")
	d.calls(nil, "echo new >>"+folder+"file.txt")
	screen := testkit.NewTerminal(t, d.Command("undo"))
	d.holds(screen.WaitFor("echo new"), "COMMAND", "long/file.txt  echo new")
}

func TestListingProcessesOpensNoSecret(t *testing.T) {
	testkit.Needs(t, "ps")
	if _, err := os.Stat("/proc/self/environ"); err != nil {
		testkit.Lacks(t, err)
	}
	d := newDesk(t)
	d.calls(nil, "ps -p $$; ps u -p $$; ps -fp $$; ps -o pid,etime -p $$; ps o user p $$; true")
	if secrets := d.report().Secrets; len(secrets) != 0 {
		t.Errorf("%+v", secrets)
	}
	d.calls(nil, "ps e -p $$; true")
	if len(d.report().Secrets) == 0 {
		t.Error("ps e shows an environment")
	}
}

func TestAnAgentsStartIsNoCall(t *testing.T) {
	for _, enforce := range []string{"kernel", "portable"} {
		t.Run(enforce, func(t *testing.T) {
			d := newDesk(t)
			d.holds(d.calls([]string{"--enforce", enforce}, "echo x >new"), "wicket: 1 call,")
			d.holds(d.exits(0, "log"), "perl")
		})
	}
}

func TestDiffShowsAFileWithAVeryLongPath(t *testing.T) {
	d := newDesk(t)
	d.calls(nil, `echo more >>README.md; perl -e 'for (1..25) { mkdir "d" x 200; chdir "d" x 200 } for ("deep.md", "a \"b\".md") { open F, ">", $_; print F "$_\n" }'`)
	folder := strings.Repeat(strings.Repeat("d", 200)+"/", 25)
	d.holds(d.exits(0, "diff"), "+more", "+++ b/"+folder+"deep.md\n", "+deep.md", `+++ "b/`+folder+`a \"b\".md"`)
	d.holds(d.exits(0, "diff", "--stat"), "deep.md", "3 files changed, 3 insertions")
	d.holds(d.exits(0, "report"), "3 files changed (+3 -0)", "…/deep.md  +1 -0  new")
}
