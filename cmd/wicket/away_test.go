package main

import (
	"strings"
	"testing"

	"wicket/internal/testkit"
)

func TestLateAnswerReachesTheAgentOnce(t *testing.T) {
	for verb, want := range map[string]string{"approve --yes": "the user approved", "deny --reason later": "The reason given: later", "discard": "wants this task ended"} {
		t.Run(verb, func(t *testing.T) {
			d := newDesk(t)
			wait := d.start("run", "--", "perl", "-e", `
				system "bash", "-c", "tick";
				select undef, undef, undef, 0.02 until -e "answered";
				print "next: ", qx(exec 2>&1; echo one), "then: ", qx(exec 2>&1; echo two)`)
			id := d.waiting()
			d.exits(0, append(strings.Fields(verb), id)...)
			d.Write("answered", "")
			result := wait()
			told := result.Stdout + result.Stderr
			if strings.Count(told, want) != 1 {
				t.Errorf("want %q once in:\n%s", want, told)
			}
			d.ranTimes(0)
		})
	}
}

func TestApproveAndRun(t *testing.T) {
	d := newDesk(t)
	d.settings(`statement = "always"`)
	id := d.queued(fullStatement + "cd src && tick here; exit 5")
	d.holds(d.exits(0, "report"), "wicket approve "+id+" --run")
	d.holds(d.exits(5, "approve", id, "--run", "--yes"), "Running in "+d.Dir)
	d.holds(d.exits(2, "approve", id, "--run", "--yes"), "already used")
	d.ranTimes(1)
	if runs := d.rows("report", "--list"); len(runs) != 1 {
		t.Errorf("the run is no part of the session that asked: %+v", runs)
	}

	// A step that was found while a program ran is reached again by its whole tool call.
	d.Write("src/clean.pl", `my $f = join "/", "notes", "ideas.md"; unlink $f or exit 3`)
	d.exits(3, "-c", "perl src/clean.pl")
	id = d.waiting()
	d.holds(d.exits(0, "approve", id, "--yes"), "--run")
	d.exits(0, "approve", id, "--run")
	if d.Exists("notes/ideas.md") {
		t.Error("the approved step did not run")
	}
}

func TestRunIsStillGuarded(t *testing.T) {
	d := newDesk(t)
	id := d.queued("rm -r notes")
	d.Write("notes/more.md", "written since\n")
	d.holds(d.exits(73, "approve", id, "--run", "--yes"), "notes has changed")
	if !d.Exists("notes/more.md") || d.rows("show", id)[0].Status != "refused" {
		t.Errorf("%+v", d.rows("show", id))
	}

	d.Write(".env", "API_TOKEN=k3Jd9sLq0PzXw8Rt\n")
	d.holds(d.exits(2, "approve", d.queued("tick k3Jd9sLq0PzXw8Rt"), "--run", "--yes"), "holds a secret")
	d.ranTimes(0)
}

func TestMootRequestsClose(t *testing.T) {
	d := newDesk(t)
	d.Shell("echo more >>README.md; mkdir sub; echo x >draft.md")
	stays := []string{d.queued("tick"), d.queued("mv data other && rm -r other")}
	gone, committed, replaced := d.queued(`rm -r "$PWD/notes"`), d.queued("git checkout README.md"), d.queued("rm draft.md")
	d.Shell("rm -r notes; git commit -qam More; echo y >>draft.md")
	stays = append(stays, d.queued("rm draft.md"))
	var waiting []string
	for _, row := range d.rows("pending") {
		waiting = append(waiting, row.ID)
	}
	if strings.Join(waiting, " ") != strings.Join(stays, " ") {
		t.Errorf("waiting: %v, want %v", waiting, stays)
	}
	for id, why := range map[string]string{gone: "is gone", committed: "no longer needs approval", replaced: "asked anew as " + stays[2]} {
		d.holds(d.exits(0, "show", id), "withdrawn", why)
	}
}

func TestEndingAllRequests(t *testing.T) {
	d := newDesk(t)
	first, second := d.queued("tick 1"), d.queued("tick 2")
	d.Write("plan.md", "# Plan\n")
	d.exits(73, "submit", "markdown", "--title", "Plan", "--data", "plan.md")
	d.exits(2, "deny", "--all", first)
	d.holds(d.exits(0, "deny", "--all", "--session", "s_NONE"), "nothing is waiting")
	d.holds(d.exits(0, "deny", "--all", "--reason", "stale"), first+" is denied", second+" is denied", "1 review still waiting")
	d.holds(d.exits(77, "-c", "tick 2"), "stale")
	d.holds(d.exits(0, "withdraw", "--all"), "is withdrawn")
	d.holds(d.exits(0, "pending"), "nothing is waiting")
}

func TestUnattendedTakesDownACard(t *testing.T) {
	d := newDesk(t)
	screen := testkit.NewTerminal(t, d.Command(d.agent(`tick; echo "status $?"; read line`)...))
	screen.WaitFor("confirm |")
	d.exits(0, "mode", "unattended")
	screen.WaitFor("status 73")
	screen.WaitForGone("confirm |")
	d.waiting()
}

func TestRevokingEitherHalfOfAllow(t *testing.T) {
	d := newDesk(t)
	for _, half := range []string{"approval", "grant"} {
		id := d.queued("tick")
		d.exits(0, "approve", id, "--yes", "--for", "1h")
		if half == "grant" {
			id = d.rows("grant", "list")[0].ID
		}
		d.exits(0, "revoke", id)
		d.exits(73, "-c", "tick")
	}
	d.ranTimes(0)
}

func TestCardsShowTheChange(t *testing.T) {
	d := newDesk(t)
	d.Write(".env", "API_TOKEN=k3Jd9sLq0PzXw8Rt\n")
	d.Shell(`printf 'print("mine\033[2J k3Jd9sLq0PzXw8Rt")\n' >>src/app.py`)
	card := d.exits(0, "show", d.queued("git checkout ."))
	d.holds(card, "│ src/app.py  +0 -1", `│ - print("mine\x1b[2J `, "Reason       These changes are in no commit")
	if strings.Contains(card, "k3Jd9") {
		t.Errorf("a secret is on the card:\n%s", card)
	}
	d.holds(d.exits(0, "show", d.queued("rm -r notes")), "What would go", "- the only copy")

	testkit.Needs(t, "sqlite3")
	d.Shell("sqlite3 data/shop.db 'create table orders (n)'")
	id := d.queued("sqlite3 data/shop.db 'DROP TABLE orders'")
	d.holds(d.exits(0, "show", id), "wants to drop a table", "The table orders in data/shop.db")
	d.exits(0, "approve", id, "--run", "--yes")
	d.holds(d.exits(0, "report", "--full"), "the table orders in data/shop.db")
}

func TestARequestIsMootAlsoAfterAnApprovalThatWasUsed(t *testing.T) {
	d := newDesk(t)
	d.Shell("echo more >>README.md")
	d.exits(0, "approve", d.queued("git restore README.md"), "--run", "--yes")
	d.Shell("echo again >>README.md")
	id := d.queued("git restore README.md")
	d.Shell("git commit -qam Again")
	if waiting := d.rows("pending"); len(waiting) > 0 {
		t.Errorf("%s still waits: %+v", id, waiting)
	}
}
