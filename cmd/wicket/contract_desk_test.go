package main

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"wicket/internal/testkit"
)

const fullStatement = `# wicket: evidence = the notes were merged into the guide
# wicket: rejected_options = move them to an archive folder
# wicket: missing_evidence = whether anything links to them
# wicket: stop_conditions = max_files 3
`

// tickRules make `tick` L2 and `launch` L3. Both only add a line to ../ticks, so runs can be counted.
const tickRules = `
[[rule]]
id = "test.tick"
match = "tick"
level = "L2"
reason = "It cannot be taken back."

[[rule]]
id = "test.launch"
match = "launch"
level = "L3"
reason = "It reaches production."
`

// A desk is a scene with a person at another terminal.
type desk struct {
	*testkit.Scene
	t *testing.T
}

func newDesk(t *testing.T) desk {
	if runtime.GOOS != "linux" {
		t.Skip("these sessions use kernel enforcement")
	}
	t.Parallel()
	d := desk{testkit.NewScene(t), t}
	d.settings("")
	for _, name := range []string{"tick", "launch", "kubectl"} {
		d.Write("../bin/"+name, "#!/bin/sh\necho \"$*\" >>\"$TICKS\"\n")
	}
	d.Shell("chmod +x ../bin/*")
	d.Env = append(d.Env, "PATH="+d.Path("../bin")+":/usr/bin:/bin", "TICKS="+filepath.Join(t.TempDir(), "ticks"))
	return d
}

func (d desk) settings(lines string) {
	d.Write("../.config/wicket/rules.toml", "[settings]\n"+lines+"\n"+tickRules)
}

func (d desk) ticks() []string {
	return strings.Fields(d.Shell(`[ ! -e "$TICKS" ] || sed 's/.*/tick:&/; s/ /_/g' "$TICKS"`))
}

func (d desk) ranTimes(want int) {
	d.t.Helper()
	if got := d.ticks(); len(got) != want {
		d.t.Fatalf("it ran %d times, want %d: %v", len(got), want, got)
	}
}

// exits runs wicket, checks its status, and returns all that it printed.
func (d desk) exits(status int, args ...string) string {
	d.t.Helper()
	result := d.Wicket(args...)
	if result.Status != status {
		d.t.Fatalf("wicket %q: status %d, want %d\n%s%s", args, result.Status, status, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

func (d desk) holds(text string, words ...string) {
	d.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			d.t.Fatalf("no %q in:\n%s", word, text)
		}
	}
}

type ledgerRow struct {
	ID, State, Status, Kind, Command, Mode string
	WindowSeconds                          float64 `json:"window_seconds"`
	Decision                               struct{ By, Via string }
	Verdict                                struct {
		RulesVersion string `json:"rules_version"`
	}
}

func (d desk) rows(args ...string) (rows []ledgerRow) {
	d.t.Helper()
	for line := range strings.Lines(d.exits(0, append(args, "--json")...)) {
		var row ledgerRow
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			d.t.Fatalf("%v: %s", err, line)
		}
		rows = append(rows, row)
	}
	return rows
}

// waiting returns the id of the newest pending request, once there is one.
func (d desk) waiting() string {
	d.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if rows := d.rows("pending"); len(rows) > 0 {
			return rows[len(rows)-1].ID
		}
	}
	d.t.Fatal("nothing is pending")
	return ""
}

func (d desk) queued(script string) string {
	d.t.Helper()
	d.exits(73, "-c", script)
	return d.waiting()
}

func (d desk) approved(script string) string {
	d.t.Helper()
	id := d.queued(script)
	d.exits(0, "approve", id, "--yes")
	return id
}

// agent returns the arguments that guard a script as an agent, so that it outlives a refusal.
func (d desk) agent(script string) []string {
	d.Write("../agent.sh", script)
	return []string{"run", "--", "sh", d.Path("../agent.sh")}
}

// start runs wicket in the background, and returns a function that waits for its result.
func (d desk) start(args ...string) func() testkit.Result {
	done, cmd := make(chan testkit.Result, 1), d.Command(args...)
	go func() { done <- d.Run(cmd) }()
	return func() testkit.Result { return <-done }
}
