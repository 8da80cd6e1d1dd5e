package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"wicket/internal/launch"
	"wicket/internal/plain"
	"wicket/internal/timeline"
	sessionreport "wicket/internal/ui/report"
)

// exitIncomplete is the status of an undo that had to leave something.
const exitIncomplete = 1

// takeBack shows the plan for a selection, and carries it out once the person agrees.
func takeBack(history *launch.History, sel timeline.Selection, agreed, asJSON bool) error {
	plan, err := history.Plan(sel)
	switch {
	case err != nil:
		return err
	case asJSON && !agreed:
		return writeEachAsJSON(plan.Actions)
	case !asJSON:
		if err := writeActions(plan.Actions); err != nil {
			return err
		}
	}
	var said []string
	if !agreed && len(plan.Actions) > 0 {
		said = leftLines(plan)
		sayEach(said)
		if err := confirmRestore(); err != nil {
			return err
		}
	}
	result, decision, err := history.Restore(sel, plan, showProgress())
	if result.Replaced != "" {
		defer say("what was there is kept: wicket undo %s", result.Replaced)
	}
	switch {
	case err != nil:
		return err
	case !decision.Run:
		fmt.Fprint(os.Stderr, decision.Message)
		return exitStatus(decision.Exit)
	case asJSON:
		err = writeJSONLine(os.Stdout, result)
	default:
		sayResult(result)
		sayEach(slices.DeleteFunc(leftLines(result.Plan), func(line string) bool { return slices.Contains(said, line) }))
	}
	if err == nil && !result.Complete() {
		return exitStatus(exitIncomplete)
	}
	return err
}

func writeActions(actions []timeline.Action) error {
	var named, unnamed [][]string
	for _, a := range actions {
		row := []string{string(a.Change), itemName(a.Item)}
		if a.Change == timeline.Moves {
			row[1] = fromHere(a.From) + " back to " + fromHere(a.Path)
		}
		if a.Unnamed {
			unnamed = append(unnamed, row)
		} else {
			named = append(named, row)
		}
	}
	// What touches present work matters most, and sorts first.
	byChange := func(a, b []string) int { return strings.Compare(a[0], b[0]) }
	slices.SortStableFunc(named, byChange)
	slices.SortStableFunc(unnamed, byChange)
	if err := writeScreenful(named); err != nil || unnamed == nil {
		return err
	}
	fmt.Println("Changed during a command that did not name them, so perhaps by you:")
	return writeScreenful(unnamed)
}

func confirmRestore() error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("nothing was restored, since there is no terminal to ask on. Add --yes to restore")
	}
	fmt.Fprint(os.Stderr, "Restore? Whatever is replaced or removed is kept first. [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if !slices.Contains([]string{"y", "yes", "confirm"}, strings.ToLower(strings.TrimSpace(answer))) {
		return refuse(1, "nothing was restored.")
	}
	return nil
}

// showProgress says how far a long restore has come, once a second.
func showProgress() func(done, total int) {
	shown := time.Now()
	return func(done, total int) {
		if time.Since(shown) > time.Second {
			shown = time.Now()
			say("%d%% done", 100*done/total)
		}
	}
}

func sayResult(result timeline.Result) {
	switch {
	case len(result.Actions) > 0 && result.Complete():
		say("restored.")
	case len(result.Actions) > 0:
		say("restored in part.")
	case !slices.ContainsFunc(result.Left, func(left timeline.Left) bool { return left.Why != timeline.OwnState }):
		say("nothing here has to change: all is already as it was.")
	}
	for _, item := range result.Unnamed {
		say("no branch holds commit %.12s. To name it: git branch NAME %.12s", item.Commit, item.Commit)
	}
}

// leftLines names what an undo leaves, a few for each reason.
func leftLines(plan *timeline.Plan) (lines []string) {
	var reasons []string
	paths := map[string][]string{}
	for _, left := range plan.Left {
		if paths[left.Why] == nil {
			reasons = append(reasons, left.Why)
		}
		paths[left.Why] = append(paths[left.Why], fromHere(left.Path))
	}
	for _, why := range reasons {
		names := paths[why]
		if why == timeline.OwnState {
			lines = append(lines, ownStateLine(names))
			continue
		}
		if len(names) > screenful {
			names = append(names[:screenful], fmt.Sprintf("and %d more (--json lists them)", len(names)-screenful))
		}
		lines = append(lines, fmt.Sprintf("left %s: %s.", plain.Line(strings.Join(names, ", ")), why))
	}
	if slices.ContainsFunc(reasons, func(why string) bool { return strings.Contains(why, "someone else") }) && !insideSession() {
		lines = append(lines, "--force replaces what someone else has changed, and keeps it first.")
	}
	for _, what := range plan.Beyond {
		lines = append(lines, "cannot take back: "+plain.Line(what))
	}
	return lines
}

// ownStateLine gives no count, since a running agent would change it between the plan and the result.
func ownStateLine(paths []string) string {
	name := plain.Line(sessionreport.Homeless(paths[0]))
	if len(paths) > 1 {
		name += " and more"
	}
	return "left an agent's or a tool's own state: " + name + ". Give a path to take it back."
}

func writeScreenful(rows [][]string) error {
	if outputWidth() > 0 && len(rows) > screenful+1 {
		defer fmt.Printf("and %d more; --json or a pipe gets them all\n", len(rows)-screenful)
		rows = rows[:screenful]
	}
	return writeColumns(rows)
}

func writeEachAsJSON[T any](values []T) error {
	for _, value := range values {
		if err := writeJSONLine(os.Stdout, value); err != nil {
			return err
		}
	}
	return nil
}
