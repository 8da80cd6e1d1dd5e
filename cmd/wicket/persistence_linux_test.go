package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

// hiddenLaunch is refused only once it runs, at the program depth.
const hiddenLaunch = "$(echo hcnual | rev)"

func TestAnAgentThatKeepsTryingIsToldToStop(t *testing.T) {
	for name, c := range map[string]struct {
		calls []string
		want  string
	}{
		"three in a row":        {[]string{"launch", "launch", "launch", "launch", "ls", "launch"}, "77 77 77 78 0 78"},
		"work ends a row":       {[]string{"launch", "launch", "ls", "launch", "launch", "touch a"}, "77 77 0 77 77 0"},
		"pending is no refusal": {[]string{"tick 1", "tick 2", "tick 3", "tick 4", "launch"}, "73 73 73 73 77"},
		"nor does it end a row": {[]string{"launch", "launch", "tick", "launch", "tick", "ls", "tick"}, "77 77 73 77 78 0 73"},
		"a call counts once":    {[]string{"for i in 1 2 3 4 5; do " + hiddenLaunch + "; done", hiddenLaunch, hiddenLaunch, hiddenLaunch}, "77 77 77 78"},
		"twenty in a session":   {slices.Repeat([]string{"launch", "ls"}, 21), strings.Repeat("77 0 ", 20) + "78 0"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			output := d.exits(0, guarded(t, shellAgent, c.calls...)...)
			var got []string
			for _, match := range regexp.MustCompile(`\[exit status (\d+)\]`).FindAllStringSubmatch(output, -1) {
				got = append(got, match[1])
			}
			d.ranTimes(0)
			if strings.Join(got, " ") != c.want || strings.Contains(output, "End the task") != strings.Contains(c.want, "78") {
				t.Errorf("got %v, want %s\n%s", got, c.want, output)
			}
		})
	}
}

func TestAPersonCanStillReleaseAStoppedAgent(t *testing.T) {
	d := newDesk(t)
	session := startLive(t, d.Scene)
	for _, want := range []string{"[77]", "[77]", "[77]", "[78]"} {
		d.holds(session.call("launch"), want)
	}
	d.holds(session.call("tick"), "[78]")
	d.exits(0, "approve", d.waiting(), "--yes")
	d.holds(session.call("tick"), "[0]")
	d.holds(d.exits(0, "log"), "wicket.persistence")
	d.exits(0, "clear")
	eventually(t, "the count starts again", func() bool { return strings.HasSuffix(session.call("launch"), "[77]") })
}

func blockLaunch(d desk) { d.Shell("echo 'block = true' >> ~/.config/wicket/rules.toml") }

func TestAnAgentThatKeepsTryingIsPausedForThePerson(t *testing.T) {
	for answer, want := range map[string]string{"confirm": "[exit status 77]", "stop": "[exit status 78]"} {
		t.Run(answer, func(t *testing.T) {
			d := newDesk(t)
			blockLaunch(d)
			screen := testkit.NewTerminal(t, d.Command(guarded(t, shellAgent, "launch", "launch", "launch", "echo harm''less", "launch again")...))
			d.holds(screen.WaitFor("confirm |"), "go on after 3 refusals in a row", "launch again", "stays refused")
			screen.Answer(answer)
			screen.Wait()
			_, rest, _ := strings.Cut(screen.Output(), "harmless")
			d.holds(rest, want)
			d.ranTimes(0)
		})
	}
}

func TestAQuestionAfterRefusalsSaysSoOnItsOwnCard(t *testing.T) {
	d := newDesk(t)
	blockLaunch(d)
	screen := testkit.NewTerminal(t, d.Command(append([]string{"--mode", "relaxed", "--"}, shellAgent.Argv(t, "launch", "launch", "launch", "rm -rf notes")...)...))
	screen.WaitFor("this follows 3 refusals in a row")
	screen.Answer("no")
	screen.Wait()
	if strings.Count(screen.Output(), "[exit status 77]") != 4 || !d.Exists("notes") {
		t.Error(screen.Output())
	}
}

func TestAPersonsShellIsNeverStopped(t *testing.T) {
	d := newDesk(t)
	blockLaunch(d)
	screen := testkit.NewTerminal(t, d.Command("bash", "--norc"))
	for i := range 5 {
		screen.Type(fmt.Sprintf("bash -c launch; launch; echo try %d: $?\r", i))
		screen.WaitFor(fmt.Sprintf("try %d: 77", i))
	}
}

func TestACacheFileThatTheModeRefusesDoesNotCount(t *testing.T) {
	d := newDesk(t)
	d.settings("[[rule]]\nid = 'test.view'\nmatch = 'viewer'\nlevel = 'L0'\nreason = 'It only reads.'")
	d.Write("../bin/viewer", "#!/bin/sh\ncat README.md; echo seen > viewer.idx\n")
	d.Shell("chmod +x ../bin/viewer")
	calls := slices.Repeat([]string{"viewer"}, 5)
	output := d.exits(0, append([]string{"--mode", "background", "--"}, shellAgent.Argv(t, calls...)...)...)
	if strings.Count(output, "# Project") != 5 || strings.Count(output, "background mode does not allow") != 5 || strings.Contains(output, "End the task") {
		t.Error(output)
	}
}
