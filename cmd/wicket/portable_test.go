package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"wicket/internal/doctor"
	"wicket/internal/testkit"
	"wicket/probe"
)

// shimmedAgent is an unknown agent that gives each argument to $SHELL, and prints its exit status.
var shimmedAgent = testkit.NewRole("shimmed-agent", func(scripts []string) error {
	for _, script := range scripts {
		call := exec.Command(os.Getenv("SHELL"), "-c", script)
		output, err := call.CombinedOutput()
		if call.ProcessState == nil {
			return err
		}
		fmt.Printf("%s[%d]\n", output, call.ProcessState.ExitCode())
	}
	return nil
})

func portably(t testing.TB, scripts ...string) []string {
	return slices.Concat([]string{"run", "--enforce", "portable", "--"}, shimmedAgent.Argv(t, scripts...))
}

func TestShimsJudgeProbeAndMaskAnUnknownAgentsShell(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			scene := testkit.NewScene(t)
			needProgram(t, scene, shell)
			scene.Env = append(scene.Env, "SHELL="+strings.TrimSpace(scene.Shell("command -v "+shell)), "API_TOKEN=zq81hhAk20dkkeLLp0192xx")
			scene.Write("page.txt", hookedPage)
			scene.Write("clean.sh", "rm -rf data\n")
			got := scene.Wicket(portably(t,
				"echo ${ZSH_NAME:-bash}; exit 3", "rm -rf notes", "bash clean.sh", "rm -rf $(tr a-z a-z <<< notes)",
				"echo zq81hhAk20dkkeLLp0192xx; bash -c 'cat page.txt' > dist/copy", "cat page.txt",
			)...)
			wantText(t, got.Stdout, shell+"\n[3]", hookedPage+probe.Mark)
			wantText(t, got.Stderr, "with portable enforcement")
			if strings.Count(got.Stdout, "[73]") != 3 || strings.Contains(got.Stdout, "zq81hhAk") || scene.Read("dist/copy") != hookedPage {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestPortableEnforcementKnowsMadeFilesAndKeepsCopies(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Shell("touch -t 200001010000 notes/ideas.md")
	got := scene.Wicket(portably(t, "echo draft > scratch.txt; mkdir box; cp README.md box/", "rm -r scratch.txt box", "mkdir moved; mv notes moved/", "rm -r moved")...)
	if !strings.HasPrefix(got.Stdout, "[0]\n[0]\n[0]\n") || !strings.HasSuffix(got.Stdout, "[73]\n") {
		t.Fatalf("%+v", got)
	}
	scene.Wicket("undo", "--yes", "scratch.txt")
	if scene.Read("scratch.txt") != "draft\n" {
		t.Error("undo did not restore the file")
	}
}

func TestTheCardAppearsInlineUnderPortableEnforcement(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	screen := testkit.NewTerminal(t, scene.Command(portably(t, "sh -c 'rm -rf notes'")...))
	screen.WaitFor("ideas.md")
	screen.Answer("confirm")
	screen.WaitFor("1 asked")
	if scene.Exists("notes") {
		t.Errorf("the command did not run:\n%s", screen.Screen())
	}
}

func TestPortableEnforcementRefusesWhatItWouldNotSee(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("../bin/codex", "#!/bin/sh\ntouch ran\n")
	scene.Shell("chmod +x ~/bin/codex")
	for _, argv := range [][]string{{"bash"}, {"bash", "-s", "word"}, {scene.Path("../bin/codex"), "--disable", "hooks"}} {
		cmd := scene.Command(append([]string{"--enforce", "portable"}, argv...)...)
		cmd.Stdin = strings.NewReader("touch ran\n")
		if got := scene.Run(cmd); got.Status == 0 || scene.Exists("ran") || !strings.Contains(got.Stderr, "portable enforcement") {
			t.Errorf("%q: %+v", argv, got)
		}
	}
}

func TestWicketInsideAPortableSessionJoinsIt(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	// Through a program that wicket cannot read, so that only the inner one can stop it.
	scene.Write("dist/inner", "#!/usr/bin/awk -f\nBEGIN { exit system(ENVIRON[\"INNER\"]) }\n")
	scene.Shell("chmod +x dist/inner")
	for _, inner := range []string{"wicket -c 'rm -rf notes'", "wicket run -- rm -rf notes", "wicket run -- " + strings.Join(shimmedAgent.Argv(t, "'rm -rf notes'"), " ")} {
		cmd := scene.Command(portably(t, "dist/inner")...)
		cmd.Env = append(cmd.Env, "INNER="+inner)
		got := scene.Run(cmd)
		wantText(t, got.Stdout, "pending")
		wantText(t, got.Stderr, "waiting for you")
		if !scene.Exists("notes") {
			t.Fatalf("%s ran", inner)
		}
	}
}

func TestAShimLendsACredentialOnlyUnderAGrant(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("../bin/forge", "#!/bin/sh\necho has ${#FORGE_TOKEN}\n")
	scene.Write("../.config/wicket/rules.toml", "[[lend]]\nvariable = 'FORGE_TOKEN'\nprograms = ['forge']\n")
	scene.Shell("chmod +x ~/bin/forge")
	scene.Env = append(scene.Env, "FORGE_TOKEN=zq81hhAk20dkkeLLp0192xx", "PATH="+scene.Path("../bin")+":/usr/bin:/bin")
	run := func() string { return scene.Wicket(portably(t, "sh ~/bin/forge; forge")...).Stdout }
	wantText(t, run(), "has 0\nwicket: forge runs without FORGE_TOKEN", "has 0\n[0]")
	granted := scene.Wicket("grant", "add", "lend", "FORGE_TOKEN")
	wantText(t, run(), "has 0\nhas 23\n")
	wantText(t, scene.Wicket("--enforce", "portable", "-c", "forge").Stdout, "has 23\n")
	var grant struct{ ID string }
	if err := json.Unmarshal([]byte(scene.Wicket("grant", "list", "--json").Stdout), &grant); err != nil {
		t.Fatalf("%v after %+v", err, granted)
	}
	scene.Wicket("grant", "revoke", grant.ID)
	wantText(t, run(), "has 0\n[0]")
}

func TestDoctorReportsWhatReallyHappens(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	examine := func(agent string) (report doctor.Report, status int) {
		got := scene.Wicket("doctor", "--json", "--enforce", "portable", agent)
		if err := json.Unmarshal([]byte(got.Stdout), &report); err != nil {
			t.Fatalf("%v: %+v", err, got)
		}
		return report, got.Status
	}
	want := doctor.Checks{Commands: true, Output: true, Secrets: true}
	if got, status := examine("gemini"); got.Checks != want || status != 0 || !strings.Contains(fmt.Sprint(got.Gaps), "wicket hook install gemini") {
		t.Errorf("%+v", got)
	}
	scene.Wicket("hook", "install", "gemini")
	want.Tools, want.Results = true, true
	for _, agent := range []string{"claude", "codex", "gemini", "opencode", "pi"} {
		if got, _ := examine(agent); got.Checks != want {
			t.Errorf("%+v", got)
		}
	}
	scene.Write("../.config/wicket/rules.toml", "disable = ['files.*']\n")
	if got, status := examine("pi"); got.Commands || status != 1 {
		t.Errorf("with the rule switched off: %+v", got)
	}
}
