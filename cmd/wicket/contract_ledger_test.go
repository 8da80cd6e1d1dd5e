package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"wicket/internal/testkit"
)

func TestEightSessionsLoseNothing(t *testing.T) {
	const sessions, rounds = 8, 4
	d := newDesk(t)
	var all sync.WaitGroup
	for s := range sessions {
		all.Go(func() {
			for r := range rounds {
				d.Wicket("-c", fmt.Sprintf("touch file-%d-%d", s, r))
				d.Wicket("-c", fmt.Sprintf("tick %d-%d", s, r))
			}
		})
	}
	all.Wait()
	if calls, asked := len(d.rows("log", "--kind", "call", "--grep", "touch")), len(d.rows("pending")); calls != sessions*rounds || asked != sessions*rounds {
		t.Fatalf("%d calls and %d requests", calls, asked)
	}
	d.exits(0, "log", "--verify")
}

func TestKilledSessionsLoseNoDecision(t *testing.T) {
	d := newDesk(t)
	random := rand.New(rand.NewPCG(1, 2))
	d.exits(0, "grant", "add", "test.tick", "tick *", "--uses", "100000")
	for round := range 10 {
		// The shell's parent is the process that decides.
		cmd := d.Command(d.agent(fmt.Sprintf(`i=0; tick %[1]d-0; echo $PPID; while tick %[1]d-$((i+=1)); do :; done`, round))...)
		out, _ := cmd.StdoutPipe()
		var decider int
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = fmt.Fscan(out, &decider)
		if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", decider)); !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", cmd.Process.Pid)) {
			t.Fatalf("process %d is not the supervisor of this test's wicket: %v", decider, err)
		}
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		_ = syscall.Kill(decider, syscall.SIGKILL)
		_ = cmd.Wait()
	}
	recorded := map[string]bool{}
	for _, row := range d.rows("log", "--kind", "approved") {
		recorded["tick:"+strings.TrimPrefix(row.Command, "tick ")] = true
	}
	ran := d.ticks()
	for _, tick := range ran {
		if !recorded[tick] {
			t.Errorf("%s ran and is not in the ledger", tick)
		}
	}
	d.exits(0, "log", "--verify")
	if len(ran) < 10 {
		t.Fatal(ran)
	}
}

func TestNothingRiskyRunsWithoutTheLedger(t *testing.T) {
	d := newDesk(t)
	d.approved("tick")
	// A limit on file size fails writes as a full disk does, and needs no mount.
	full := d.Command()
	full.Path, _ = exec.LookPath("sh")
	full.Args = []string{"sh", "-c", `ulimit -f 1; exec "$0" -c tick`, testkit.Binary(t)}
	if result := d.Run(full); result.Status != 77 || !strings.Contains(result.Stderr, "the disk is full") {
		t.Fatalf("%+v", result)
	}
	d.Write("../.local/state/wicket/ledger.db", strings.Repeat("not a database\n", 100))
	d.Shell("rm -f ~/.local/state/wicket/ledger.db-*")
	d.holds(d.exits(77, "-c", "tick"), "ledger.db is damaged")
	d.holds(d.exits(77, "--mode", "interactive", "-c", "launch"), "ledger.db is damaged")
	d.holds(d.exits(77, "--mode", "relaxed", "-c", "rm -rf notes"), "ledger.db is damaged")
	d.exits(0, "-c", "touch harmless")
	d.ranTimes(0)
}

func TestLedgerHoldsNoSecretAndShowsNoEscape(t *testing.T) {
	const fromEnv, fromFile = "tok-8Fq2Lx9Zr4Vb7Nc1Hs6D", "pw-3Jd8Wm5Ty1Kp9Qa4Gz7X"
	const hostile = "\x1b[2J\x1b]0;x\a\u202e\u2066\r\u009b\x7f"
	d := newDesk(t)
	d.Env = append(d.Env, "SERVICE_TOKEN="+fromEnv)
	d.Write(".env", "DB_PASSWORD="+fromFile+"\n")
	words := " '" + hostile + "' " + fromEnv + " " + fromFile
	d.Wicket("-c", "touch file; : "+words)
	shown := d.Wicket("--mode", "interactive", "-c", strings.Replace(fullStatement, "guide", words, 1)+"tick"+words).Stderr
	id := d.waiting()
	shown += d.exits(0, "pending") + d.exits(0, "deny", id, "--reason", words)
	for _, args := range [][]string{{"show", id}, {"show", id, "--json"}, {"log"}, {"log", "--json"}} {
		shown += d.exits(0, args...)
	}
	d.holds(shown, `\x1b[2J`, `\u202e`)
	if strings.ContainsAny(shown, "\x1b\a\u202e\u2066\r\u009b\x7f") {
		t.Errorf("%q", shown)
	}
	stored := shown
	_ = filepath.WalkDir(d.Path("../.local/state/wicket"), func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			stored += string(content)
		}
		return nil
	})
	d.holds(stored, "SQLite format 3")
	if strings.Contains(stored, fromEnv) || strings.Contains(stored, fromFile) {
		t.Errorf("a secret was stored or shown:\n%s", shown)
	}
}

func TestLogFollowsAndVerifies(t *testing.T) {
	d := newDesk(t)
	d.exits(0, "-c", "touch first")
	follower := d.Command("log", "--follow")
	out, _ := follower.StdoutPipe()
	if err := follower.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	lines.Scan()
	first := lines.Text()
	d.Wicket("-c", "tick second")
	lines.Scan()
	_ = follower.Process.Kill()
	_ = follower.Wait()
	d.holds(first+lines.Text(), "touch first", "tick second")

	d.exits(0, "log", "--verify")
	const database = "../.local/state/wicket/ledger.db"
	d.Write(database, strings.ReplaceAll(d.Read(database), "touch first", "touch other"))
	d.holds(d.exits(1, "log", "--verify"), "event 1", "changed outside wicket")
}

func TestSuggestedRulesDoWhatTheySay(t *testing.T) {
	d := newDesk(t)
	for range 5 {
		d.Write("out/report.md", "by hand\n")
		d.approved("rm -rf out")
		d.exits(0, "-c", "rm -rf out")
	}
	for range 3 {
		d.exits(0, "deny", d.queued("tick twice"))
		d.exits(77, "-c", "tick twice")
	}
	suggested := d.exits(0, "rules", "suggest")
	d.holds(suggested, "These 5 would have run", "These 3 would have been refused")
	d.Write("out/report.md", "by hand\n")
	d.exits(73, "-c", "rm -rf out")

	d.Write(".wicket.toml", suggested)
	d.exits(0, "trust")
	d.exits(0, "rules", "check")
	d.exits(73, "-c", "rm -rf out notes")
	d.exits(73, "-c", "tick once")
	d.holds(d.exits(77, "-c", "tick twice"), "blocks")
	d.exits(0, "-c", "rm -rf out")
	if d.Exists("out") {
		t.Fatal("it did not run")
	}
}
