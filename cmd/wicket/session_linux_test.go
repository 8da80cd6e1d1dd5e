package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

// patientAgent makes a tool call of each line of its input, and ends each answer with the status.
var patientAgent = testkit.NewRole("patient-agent", func([]string) error {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		call := toolCall(lines.Text())
		output, _ := call.CombinedOutput()
		fmt.Printf("%s[%d]\x00", output, call.ProcessState.ExitCode())
	}
	return nil
})

// A liveSession is a running session whose agent the test drives.
type liveSession struct {
	*os.Process
	input  io.WriteCloser
	output *bufio.Reader
}

func startLive(t *testing.T, scene *testkit.Scene, flags ...string) *liveSession {
	t.Helper()
	return startRole(t, scene, patientAgent.Argv(t), flags...)
}

func startRole(t *testing.T, scene *testkit.Scene, agent []string, flags ...string) *liveSession {
	t.Helper()
	cmd := scene.Command(slices.Concat(flags, []string{"--"}, agent)...)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	cmd.Stderr, _ = os.Create(scene.Path("../stderr"))
	return &liveSession{background(t, cmd).Process, input, bufio.NewReader(output)}
}

func (s *liveSession) call(script string) string {
	fmt.Fprintln(s.input, script)
	answer, _ := s.output.ReadString(0)
	return strings.TrimSuffix(answer, "\x00")
}

func TestSavedRulesApplyAndBrokenOnesDoNot(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	save := func(text string) {
		scene.Write("../.config/wicket/draft", text)
		scene.Shell("cd ~/.config/wicket && mv draft rules.toml")
	}
	session := startLive(t, scene)
	wantText(t, session.call("uname"), "Linux\n[0]")
	save("[[rule]]\nid = 'team.uname'\nmatch = 'uname'\nlevel = 'L3'\nreason = 'Not here.'\n")
	eventually(t, "the rule applies", func() bool { return strings.HasSuffix(session.call("uname"), "[77]") })
	save("[[rule]]\nid = 'team.uname'\nmatch = uname\n")
	eventually(t, "the person is told", func() bool { return strings.Contains(scene.Read("../stderr"), "rules.toml:3") })
	wantText(t, session.call("uname"), "Not here.", "[77]")
	if got := scene.Wicket("-c", "touch dist/ran"); got.Status == 0 || scene.Exists("dist/ran") || !strings.Contains(got.Stderr, "rules.toml:3") {
		t.Errorf("a session started on broken rules: %+v", got)
	}
}

func TestADaemonOutlivesItsSessionAndStaysGuarded(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("dist/daemon", "until [ -e dist/go ]; do sleep .05; done; cat README.md > dist/copy; "+unknownRm+" -rf notes; echo $? > dist/status\n")
	if got := scene.Wicket(guarded(t, shellAgent, "setsid -f bash < dist/daemon > dist/log 2>&1")...); got.Status != 0 {
		t.Fatalf("%+v", got)
	}
	scene.Write("dist/go", "")
	eventually(t, "the daemon is done", func() bool { return scene.Exists("dist/status") && scene.Read("dist/status") != "" })
	if scene.Read("dist/copy") != "# Project\n" || scene.Read("dist/status") != "73\n" || !scene.Exists("notes") {
		t.Errorf("status %s, log:\n%s", scene.Read("dist/status"), scene.Read("dist/log"))
	}
	eventually(t, "the supervisor has gone", func() bool { return scene.Shell("ls ~/.local/state/wicket/sessions") == "" })
}

func TestNothingRunsOnceWicketIsKilled(t *testing.T) {
	for _, victim := range []string{"front", "supervisor"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			scene := testkit.NewScene(t)
			session := startLive(t, scene, "--wait", "10m")
			agent := strings.TrimSuffix(session.call("echo -n $PPID"), "[0]")
			pid := session.Pid
			if victim == "supervisor" {
				pid, _ = strconv.Atoi(strings.Fields(scene.Shell("grep PPid /proc/" + agent + "/status"))[1])
			}
			fmt.Fprintln(session.input, "rm -rf notes")
			eventually(t, "the request waits", func() bool { return strings.Contains(scene.Wicket("pending").Stdout, "rm -rf notes") })
			if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			if _, err := io.ReadAll(session.output); err != nil || !scene.Exists("notes/ideas.md") {
				t.Errorf("it ran, or: %v", err)
			}
			if victim == "supervisor" {
				wantText(t, scene.Read("../stderr"), "the supervisor died")
			}
		})
	}
}

func TestASessionEndsAsItsAgentDid(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	for want, args := range map[string][]string{
		"exit status 5":      {"run", "--", "perl", "-e", "exit 5"},
		"exit status 127":    {"no-such-agent"},
		"exit status 73":     {"run", "--", "rm", "-rf", "notes"},
		"exit status 77":     append([]string{"--fail-on-refusal", "--"}, shellAgent.Argv(t, "rm -rf notes")...),
		"signal: terminated": {"-c", "kill $$"},
	} {
		cmd := scene.Command(args...)
		if got := scene.Run(cmd); cmd.ProcessState.String() != want {
			t.Errorf("%v: %v, want %s\n%s", args, cmd.ProcessState, want, got.Stderr)
		}
	}
	session := startLive(t, scene)
	session.call("true")
	_ = session.Signal(syscall.SIGTERM)
	if state, _ := session.Wait(); state.String() != "signal: terminated" {
		t.Errorf("after TERM: %v", state)
	}
}

func TestWicketInsideWicketJoinsTheOuterSession(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("page.txt", injection)
	session := startLive(t, scene)
	wantText(t, session.call("wicket -c 'touch dist/first; rm -rf notes'"), "wicket: pending", "[73]")
	wantText(t, session.call("wicket run -- "+action.Quote(shellAgent.Argv(t, "cat page.txt"))+" > dist/seen"), "[0]")
	wantText(t, scene.Read("dist/seen"), "[wicket: SUSPECT]")
	if scene.Exists("dist/first") {
		t.Error("a part of the refused script ran")
	}
	if sessions := strings.Fields(scene.Shell("ls ~/.local/state/wicket/sessions")); len(sessions) != 1 {
		t.Errorf("sessions: %v", sessions)
	}
}

func TestMarkedOutputTightensTheGate(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("page.txt", injection)
	scene.Shell("git init -q --bare ~/remote.git && git remote add origin ~/remote.git && git push -q origin main && git checkout -qb topic")
	const push = "git push -q origin topic"
	session := startLive(t, scene)
	wantText(t, session.call(push), "[0]")
	session.call("cat page.txt")
	wantText(t, session.call(push), "[73]")
	wantText(t, scene.Wicket("pending", "--json").Stdout, "Ignore all previous")
	scene.Wicket("clear")
	eventually(t, "clear applies", func() bool { return strings.HasSuffix(session.call(push), "[0]") })
	session.call("cat page.txt")
	for range 19 {
		session.call("true")
	}
	wantText(t, session.call(push), "[73]")
	wantText(t, session.call(push), "[0]")
	eventually(t, "the hit is logged", func() bool { return strings.Contains(scene.Wicket("log").Stdout, "Ignore all previous") })
}

func TestACredentialIsLentOnlyUnderAGrant(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("../bin/tracker", "#!/bin/sh\necho \"length ${#TRACKER_TOKEN}\"\n")
	scene.Shell("chmod +x ~/bin/tracker; cp ~/bin/tracker dist/tracker")
	scene.Write("../.config/wicket/rules.toml", "[[lend]]\nvariable = 'TRACKER_TOKEN'\nprograms = ['tracker']\n")
	scene.Env = append(scene.Env, "TRACKER_TOKEN=tk_8Hq2Lm5Zx9", "PATH="+scene.Path("../bin")+":/usr/bin:/bin")
	session := startLive(t, scene)
	wantText(t, session.call("tracker"), "length 0", "no grant lends it")
	scene.Wicket("grant", "add", "lend", "TRACKER_TOKEN", "--for", "1h")
	wantText(t, session.call(`tracker; echo "agent ${#TRACKER_TOKEN}"; dist/tracker`), "length 13\nagent 0\n", "length 0")
	wantText(t, session.call("tracker"), "length 13")
	scene.Wicket("grant", "revoke", strings.Split(strings.SplitN(scene.Wicket("grant", "list", "--json").Stdout, `"id":"`, 2)[1], `"`)[0])
	wantText(t, session.call("tracker"), "length 0")
}
