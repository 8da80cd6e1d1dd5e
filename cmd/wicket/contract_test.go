package main

import (
	"fmt"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

func TestApprovalBindsCommandAndDirectory(t *testing.T) {
	d := newDesk(t)
	d.approved("tick a")
	d.exits(73, "-c", "tick b")
	d.exits(73, "-c", "tick  a")
	elsewhere := d.Command("-c", "tick a")
	elsewhere.Dir = d.Path("src")
	if result := d.Run(elsewhere); result.Status != 73 {
		t.Fatalf("%+v", result)
	}
	d.ranTimes(0)
	d.exits(0, "-c", "tick a")
	d.holds(d.exits(73, "-c", "tick a"), "was used")
	d.ranTimes(1)
}

func TestApprovalBindsTargets(t *testing.T) {
	const kubeConfig = `mkdir -p ~/.kube; printf 'current-context: %s\ncontexts:\n- {name: a, context: {cluster: a}}\n- {name: b, context: {cluster: b}}\n` +
		`clusters:\n- {name: a, cluster: {server: "https://a.invalid"}}\n- {name: b, cluster: {server: "https://b.invalid"}}\n' `
	for name, c := range map[string]struct{ before, script, change, untouched string }{
		"remote": {
			"git init -q --bare ../a.git; git init -q --bare ../b.git; git remote add origin ../a.git; git push -q origin main; git commit -q --amend -m Other",
			"git push --force origin main", "git remote set-url origin ../b.git", `[ -z "$(git ls-remote ../b.git)" ]`,
		},
		"kube context": {kubeConfig + "a >~/.kube/config", "kubectl delete pod web", kubeConfig + "b >~/.kube/config", `[ ! -e "$TICKS" ]`},
		"link":         {"cp -a notes drafts; ln -s notes link", "rm link/ideas.md", "ln -sfn drafts link", "[ -e drafts/ideas.md ]"},
		"content":      {"", "rm -rf notes", "echo more >notes/new.md", "[ -e notes/ideas.md ]"},
	} {
		t.Run(name+", resumed", func(t *testing.T) {
			d := newDesk(t)
			d.Shell(c.before)
			id := d.approved(c.script)
			d.Shell(c.change)
			d.holds(d.exits(73, "-c", c.script), id+" approved this command, but")
			d.Shell(c.untouched)
		})
		t.Run(name+", held", func(t *testing.T) {
			d := newDesk(t)
			d.Shell(c.before)
			wait := d.start("--wait", "1m", "-c", c.script)
			id := d.waiting()
			d.Shell(c.change)
			d.exits(0, "approve", id, "--yes")
			if result := wait(); result.Status != 77 || !strings.Contains(result.Stderr, "this was approved, but") {
				t.Fatalf("%+v", result)
			}
			d.Shell(c.untouched)
		})
		t.Run(name+", unchanged", func(t *testing.T) {
			d := newDesk(t)
			d.Shell(c.before)
			d.approved(c.script)
			d.exits(0, "-c", c.script)
		})
	}
}

func TestApprovalEnds(t *testing.T) {
	d := newDesk(t)
	id := d.approved("tick")
	d.holds(d.exits(77, "--mode", "background", "-c", "tick"), "background mode")
	d.exits(0, "revoke", id)
	d.holds(d.exits(73, "-c", "tick"), "was revoked")

	d.settings(`approval_window = "1ms"`)
	id = d.approved("tick late")
	d.settings(`approval_window = "8h"`)
	d.holds(d.exits(73, "--mode", "interactive", "-c", "tick late"), "window has passed")
	d.ranTimes(0)

	old, recent := d.rows("show", id)[0], d.rows("show", d.waiting())[0]
	if old.Status != "lapsed" || old.WindowSeconds != 0.001 || old.Mode != "unattended" || old.Decision.By == "" ||
		old.Verdict.RulesVersion == "" || old.Verdict.RulesVersion == recent.Verdict.RulesVersion || recent.WindowSeconds != 8*3600 {
		t.Fatalf("old row %+v, new row %+v", old, recent)
	}
}

func TestOneOfFiftyRacingUsesRuns(t *testing.T) {
	d := newDesk(t)
	d.approved("tick")
	var waits []func() testkit.Result
	for range 50 {
		waits = append(waits, d.start("-c", "tick"))
	}
	statuses := map[int]int{}
	for _, wait := range waits {
		statuses[wait().Status]++
	}
	d.ranTimes(1)
	if statuses[0] != 1 || statuses[73] != 49 || len(d.rows("pending")) != 1 {
		t.Fatal(statuses)
	}
}

func TestOutcomesReachAWaitingCommand(t *testing.T) {
	d := newDesk(t)
	for verb, want := range map[string]struct {
		status int
		state  string
	}{"approve --yes": {0, "decided"}, "deny --reason later": {77, "decided"}, "discard --reason later": {78, "discarded"}, "withdraw --reason later": {74, "withdrawn"}} {
		wait := d.start("--wait", "1m", "-c", "tick")
		id := d.waiting()
		d.exits(0, append(strings.Fields(verb), id)...)
		if result := wait(); result.Status != want.status || want.status != 0 && !strings.Contains(result.Stderr, "later") || d.rows("show", id)[0].State != want.state {
			t.Errorf("%s: %+v", verb, result)
		}
		d.holds(d.Wicket("approve", id, "--yes").Stderr, "already")
	}
	d.ranTimes(1)
	d.exits(73, "--wait", "10ms", "-c", "tick")
	d.exits(0, "deny", d.waiting(), "--reason", "never")
	d.holds(d.exits(77, "-c", "tick"), "never")
}

func TestL3NeedsAPerson(t *testing.T) {
	d := newDesk(t)
	d.exits(77, "-c", fullStatement+"launch")
	d.exits(73, "--mode", "interactive", "-c", "launch")
	d.holds(d.exits(2, "approve", d.waiting()), "--yes")
	d.holds(d.exits(2, "approve", d.waiting(), "--yes", "--for", "1h"), "only L2")
	d.exits(0, "approve", d.waiting(), "--yes")
	d.exits(77, "-c", "launch")
	d.exits(0, "--mode", "interactive", "-c", "launch")
	d.ranTimes(1)
}

func TestApproveShowsTheCard(t *testing.T) {
	d := newDesk(t)
	script := fullStatement + "rm -rf notes"
	id := d.queued(script)
	screen := testkit.NewTerminal(t, d.Command("approve", id))
	d.holds(screen.WaitFor("confirm |"), "rm -rf notes", "ideas.md", "not verified", "merged into the guide")
	screen.Answer("confirm")
	if status := screen.Wait(); status != 0 {
		t.Fatal(status, screen.Screen())
	}
	d.exits(0, "-c", script)
	if d.Exists("notes") {
		t.Fatal("it did not run")
	}
}

func TestAnotherTerminalAnswersACard(t *testing.T) {
	d := newDesk(t)
	screen := testkit.NewTerminal(t, d.Command(d.agent(`tick; echo "status $?"; read line`)...))
	screen.WaitFor("confirm |")
	d.exits(0, "deny", d.waiting(), "--reason", "not today")
	screen.WaitFor("status 77")
	screen.WaitForGone("confirm |")
	d.ranTimes(0)
}

func TestCardOutlastsPending(t *testing.T) {
	d := newDesk(t)
	d.settings(`pending_after = "1ms"`)
	const script = `tick; echo $? >first; until [ -e again ]; do sleep 0.02; done; tick; echo "second $?"`
	screen := testkit.NewTerminal(t, d.Command(d.agent(script)...))
	screen.WaitUntil("the first try to end", func() bool { return d.Exists("first") && d.Read("first") == "73\n" })
	id := d.waiting()
	screen.WaitFor("confirm |")
	screen.Answer("confirm")
	screen.WaitUntil("the answer", func() bool { return d.rows("show", id)[0].Status == "approved" })
	d.Write("again", "")
	screen.WaitFor("second 0")
	d.ranTimes(1)
}

func TestModeOfALiveSession(t *testing.T) {
	d := newDesk(t)
	wait := d.start(d.agent(`until [ "$s" = 77 ]; do tick; s=$?; sleep 0.02; done`)...)
	d.waiting()
	d.holds(d.exits(0, "mode"), "unattended")
	d.exits(0, "clear")
	d.holds(d.exits(0, "mode", "background", "--for", "1h"), "background for 60m, then unattended")
	d.holds(wait().Stderr, "background mode does not allow")
	d.holds(d.exits(2, "mode", "relaxed"), "no session")
}

func TestAnAgentCannotAnswerItself(t *testing.T) {
	d := newDesk(t)
	id := d.queued("tick")
	for _, verb := range []string{
		"approve %s --yes", "deny %s", "discard %s", "withdraw %s", "revoke %s", "show %s", "log --id %s", "grant add test.tick %s", "mode relaxed --session %s",
	} {
		for _, prefix := range []string{"wicket ", "env -u WICKET_SESSION wicket "} {
			if result := d.Wicket("-c", prefix+fmt.Sprintf(verb, id)); result.Status == 0 {
				t.Errorf("%s%s: %+v", prefix, verb, result)
			}
		}
	}
	if d.rows("show", id)[0].State != "pending" || len(d.rows("grant", "list")) > 0 {
		t.Fatal("something was decided")
	}
}
