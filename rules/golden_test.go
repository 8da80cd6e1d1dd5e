package rules

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"wicket/internal/action"
)

var updateGolden = flag.Bool("update", false, "rewrite testdata/verdicts.golden")

// labelledCommands returns the commands of shallow.txt and of the packs' examples.
func labelledCommands(t *testing.T) (commands []string) {
	for line := range strings.Lines(table(t, "shallow.txt")) {
		label, command, ok := strings.Cut(strings.TrimSpace(line), " ")
		if ok && label != "#" {
			commands = append(commands, strings.ReplaceAll(strings.TrimSpace(command), "⏎", "\n"))
		}
	}
	for _, r := range wholePacks(t) {
		if r.Tool == nil {
			commands = slices.Concat(commands, r.Examples.Matches, r.Examples.Passes)
		}
	}
	slices.Sort(commands)
	return slices.Compact(commands)
}

// Each row holds a command's level and rule with no deeper level, then with one.
func TestVerdictsAreAsRecorded(t *testing.T) {
	var rows []string
	for _, command := range labelledCommands(t) {
		var row strings.Builder
		for _, shallow := range []bool{true, false} {
			verdict := scene(t).Judge(action.Action{Depth: action.AtScript, Script: command, Shallow: shallow})
			fmt.Fprintf(&row, "%s\t", strings.TrimSpace(outcomeOf(verdict)+" "+verdict.Top().Rule))
		}
		rows = append(rows, row.String()+strings.ReplaceAll(command, "\n", "⏎"))
	}
	if *updateGolden {
		if err := os.WriteFile("testdata/verdicts.golden", []byte(strings.Join(rows, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	recorded := strings.Split(table(t, "verdicts.golden"), "\n")
	for _, row := range rows {
		if !slices.Contains(recorded, row) {
			t.Errorf("not as recorded (-update records it): %s", row)
		}
	}
}
