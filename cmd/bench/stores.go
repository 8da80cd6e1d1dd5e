package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

func fillLedger(dir string, rows int) {
	book := ledger.Open(dir)
	for i := range rows {
		book.Note(ledger.Event{Kind: ledger.EventCall, Session: "s_bench", Level: action.L1, Command: everydayCommands[i%len(everydayCommands)]})
		if i%1000 == 0 {
			check(book.Flush())
		}
	}
	check(book.Close())
}

func logs(l *lab) {
	for _, rows := range []int{10_000, 100_000} {
		state := filepath.Join(l.root, fmt.Sprint("state", rows))
		fillLedger(filepath.Join(state, "wicket"), rows)
		filled := *l
		filled.env = append(slices.Clip(l.env), "XDG_STATE_HOME="+state)
		for _, verb := range []string{"log", "log --verify", "pending", "stats"} {
			figure(fmt.Sprintf("`wicket %s`, %d,000 rows", verb, rows/1000), short(race(5, filled.once(append([]string{l.wicket}, strings.Fields(verb)...)...))[0]))
		}
	}
}

// parts runs the Go benchmarks of what has no command line to time: the terminal beside script(1), and the web inbox and its history.
// It needs Chromium.
func parts(*lab) {
	cmd := exec.Command("go", "test", "-tags", "browser", "-run", "^$", "-bench", "Echo|Throughput|LongDiff|HundredThousand",
		"wicket/intercept/terminal", "wicket/internal/ui/inbox/...", "wicket/internal/ledger")
	cmd.Stderr = os.Stderr
	for line := range strings.Lines(string(must(cmd.Output()))) {
		if fields := strings.Fields(line); len(fields) > 3 && strings.HasPrefix(line, "Benchmark") {
			figure(strings.TrimPrefix(fields[0], "Benchmark"), strings.Join(fields[2:], " "))
		}
	}
}
