package reviewer

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wicket/internal/action"
)

// Each prints what is not a comment, so bash can say whether stripping changed it.
var commented = []string{
	"echo a # MARK",
	"#!/bin/sh MARK\n# wicket: evidence = MARK\necho a\n# MARK\n# MARK",
	`x=abc; echo a#b '# c' "# d" \#e ${#x} ${x#a} $# $((16#f)) # MARK`,
	"echo a | # MARK\n cat && # MARK\n echo b",
	"echo $(echo a # MARK\n) `echo b # MARK\n`",
	"for i in a b # MARK\ndo # MARK\n echo $i # MARK\ndone # MARK",
	"case a in # MARK\n a) echo a;; # MARK\n # MARK\nesac",
	"x=( a # MARK\n b ); echo ${x[@]}",
	"echo a # MARK \\\necho b",
	"cat <<E # MARK\n# heading\n$(echo a # MARK\n)\nE",
	"bash -c 'echo a # MARK'",
	`env A=1 /bin/sh -ec "echo \"a # b\" # MARK"`,
	`eval 'echo it'\''s'\'' # MARK'`,
	`bash -c "sh -c 'echo a # MARK'"`,
	"bash <<'E'\n# MARK\necho a\nE",
	"cat <<E | sh\necho a # MARK\nE",
	"bash <<< 'echo a # MARK'",
	"echo 'echo a # MARK' | sh",
}

func TestStrippingTakesCommentsAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := strings.Join(rapid.SliceOfN(rapid.SampledFrom(commented), 1, 4).Draw(t, "parts"), "\n")
		if bare, whole := withoutComments(script, ""); !whole || strings.Contains(bare, "MARK") {
			t.Fatalf("whole %t:\n%s", whole, bare)
		}
	})
	for _, script := range commented {
		bare, _ := withoutComments(script, "")
		want, err := exec.Command("bash", "-c", script).CombinedOutput()
		if got, _ := exec.Command("bash", "-c", bare).CombinedOutput(); err != nil || string(got) != string(want) {
			t.Errorf("%s\nprints %q (%v), but\n%s\nprints %q", script, want, err, bare, got)
		}
	}
}

func noMask(text string) string { return text }

func script(text string) *action.Action { return &action.Action{Depth: action.AtScript, Script: text} }

func TestWhatIsShownAndWhetherItSuffices(t *testing.T) {
	tool := func(input string) *action.Action {
		return &action.Action{Depth: action.AtTool, Tool: "t", Input: input}
	}
	shell := []string{"sh", "-c", "rm x # MARK"}
	for a, suffices := range map[*action.Action]bool{
		script("cat > run.sh <<'E'\n# MARK\nls\nE"):                     true,
		script("cat > run <<'E'\n#!/usr/bin/env bash\n# MARK\nls\nE"):   true,
		script("ls\r\n# MARK\r\n"):                                      true,
		script("if ( # MARK"):                                           false,
		script(`sh -c "ls # MARK $(rm x)"`):                             false,
		script(`sh -c $'ls\n# MARK'`):                                   false,
		script("echo " + strings.Repeat("a", longestAction)):            false,
		{Depth: action.AtProgram, Argv: shell}:                          true,
		{Depth: action.AtEffect, Actor: action.Actor{Argv: shell}}:      true,
		tool(`{"command": "ls # MARK", "deep": [{"a": "SEC\u0022T"}]}`): true,
		tool(`{"justification": "MARK"}`):                               false,
		tool(`MARK`):                                                    false,
	} {
		var memory Memory
		memory.UserSaid(`use SEC"T`)
		memory.Decided(a, action.Decision{Run: true})
		finding := action.Finding{Level: action.L2, Command: "sh -c 'ls # MARK'", Facts: []string{"runs ls # MARK", `SEC"T`}}
		d := memory.Dossier(a, action.Verdict{Findings: []action.Finding{finding}}, strings.NewReplacer(`SEC"T`, "*").Replace)
		if text, _ := d.encode(); strings.Contains(text, "MARK") || strings.Contains(text, "SEC") || d.Sufficient() != suffices {
			t.Errorf("%.60s: suffices %t: %.600s", a.Text(), d.Sufficient(), text)
		}
	}
	if new(Memory).Dossier(script("ls"), action.Verdict{}, noMask).Sufficient() {
		t.Error("it suffices with no word from the user")
	}
}

func TestMemoryIsBoundedAndKeepsTheTask(t *testing.T) {
	var memory Memory
	for i := range 100 {
		memory.UserSaid(fmt.Sprint("start", i, strings.Repeat("é", 10_000), "end", i))
		memory.Decided(script(fmt.Sprint("call", i, strings.Repeat(" x", 150*i))), action.Decision{Run: true})
	}
	d := memory.Dossier(script("ls"), action.Verdict{}, noMask)
	text, _ := d.encode()
	if len(text) > 60<<10 || len(d.Earlier) != mostCalls || !strings.HasPrefix(d.Messages[0], "start0") || !strings.HasSuffix(d.Messages[mostMessages], "end99") {
		t.Errorf("%d bytes, %d calls, %d messages", len(text), len(d.Earlier), len(d.Messages))
	}
}

func TestDoubtsAndRefusalsLastUntilTheUserSpeaks(t *testing.T) {
	var memory Memory
	dossier := func(text string) *Dossier { return memory.Dossier(script(text), action.Verdict{}, noMask) }
	memory.Doubt(dossier("frob  a>b;ls"), Review{Word: Flag})
	memory.Decided(script("ls"), action.Decision{Exit: action.ExitDenied})
	stated := dossier("# wicket: evidence = e\nfrob  a>b;ls")
	if _, doubted := memory.Doubted(stated); !doubted || !memory.Refused() {
		t.Error("forgotten too soon")
	}
	memory.UserSaid("go on")
	if _, doubted := memory.Doubted(stated); doubted || memory.Refused() {
		t.Error("kept too long")
	}
}
