package main

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/launch"
	"wicket/internal/plain"
	"wicket/internal/timeline"
	sessionreport "wicket/internal/ui/report"
)

func init() { register(newUndo) }

// screenful is how many steps or changes a terminal is shown.
const screenful = 20

func newUndo() *cobra.Command {
	cmd := &cobra.Command{
		Use: "undo [ID | --since WHEN] [PATH…]", Short: "List the steps that agents took, or take them back", GroupID: groupLook,
		Long: "With no argument, list this project's steps. With an ID, take that step back wholly. With --since, take back every step from then on. " +
			"A PATH narrows either; by itself it restores the newest kept version of all beneath it.\n\n" +
			"Your own later edits are merged. Where they overlap the file is left, and the exit status is 1. Whatever is replaced is kept first.",
		Example: "  wicket undo r_7Q2KM4XA\n  wicket undo --since 20m\n  wicket undo --since start src/\n  wicket undo notes/ideas.md",
	}
	var sel timeline.Selection
	selectionFlags(cmd, &sel)
	cmd.Flags().BoolVar(&sel.All, "all", false, "list every project; with --since, take sessions that overlapped together")
	cmd.Flags().BoolVar(&sel.Force, "force", false, "also replace what someone else has changed since")
	yes := cmd.Flags().Bool("yes", false, "restore without asking")
	asJSON := cmd.Flags().Bool("json", false, "print one object a line; without --yes, restore nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inside := insideSession()
		if inside && sel.Force {
			return refuse(action.ExitDenied, "--force is for the person, and is refused inside a guarded session.")
		}
		if err := completeSelection(cmd, &sel, args); err != nil {
			return err
		}
		history, err := launch.OpenHistory(inside)
		if err != nil {
			return err
		}
		defer history.Close()
		if sel.ID == "" && sel.Since == "" && sel.Paths == nil {
			return listSteps(history.Steps(sel.All, sel.Session), noSteps(inside, sel.All), *asJSON)
		}
		return explainNotKept(takeBack(history, sel, *yes || inside && !*asJSON, *asJSON))
	}
	return cmd
}

func selectionFlags(cmd *cobra.Command, sel *timeline.Selection) {
	cmd.Flags().StringVar(&sel.Since, "since", "", "every step from `WHEN` on: an id, 14:00, 20m, start, or an RFC 3339 time")
	cmd.Flags().StringVar(&sel.Session, "session", "", "only the steps of this `SESSION`")
}

// completeSelection reads an optional id and then paths.
func completeSelection(cmd *cobra.Command, sel *timeline.Selection, args []string) error {
	if len(args) > 0 && timeline.IsID(args[0]) {
		sel.ID, args = args[0], args[1:]
	}
	switch {
	case cmd.Flags().Changed("since") && sel.Since == "":
		return errors.New("--since needs a time. Give a step's id, 14:00, 20m or start")
	case sel.ID != "" && sel.Since != "":
		return errors.New("give an id or --since, not both")
	}
	for _, arg := range args {
		if timeline.IsID(arg) || arg == "" {
			return fmt.Errorf("give one id at most, and then paths; %q is no path", arg)
		}
		path, err := filepath.Abs(arg)
		if err != nil {
			return err
		}
		// The name itself may be a link that was recorded, or one that leads to what was.
		sel.Paths = slices.Compact(append(sel.Paths, files.Join(files.Real(filepath.Dir(path)), filepath.Base(path)), files.Real(path)))
	}
	return nil
}

func explainNotKept(err error) error {
	if errors.Is(err, timeline.ErrNotKept) {
		return fmt.Errorf("%w. `wicket undo` lists what is; for a committed file, use `git restore`", err)
	}
	return err
}

func noSteps(inside, everyProject bool) string {
	switch {
	case inside:
		return "nothing is kept of this session. The person's `wicket undo` lists the others."
	case everyProject:
		return "nothing is kept."
	}
	return "nothing is kept of this project. --all lists every project's steps."
}

func listSteps(steps iter.Seq2[timeline.Record, error], ifNone string, asJSON bool) error {
	rows := [][]string{{"ID", "AGE", "SESSION", "CHANGED", "COMMAND"}}
	for record, err := range steps {
		if err == nil && asJSON {
			err = writeJSONLine(os.Stdout, record)
		}
		if err != nil {
			return err
		}
		if outputWidth() > 0 && len(rows) > screenful && !asJSON {
			defer fmt.Println("and earlier ones; --json or a pipe gets them all")
			break
		}
		command := record.Command
		if outputWidth() > 0 {
			command = strings.ReplaceAll(command, " "+workingDir()+"/", " ")
		}
		rows = append(rows, []string{record.ID, roughly(time.Since(record.Time)), cmp.Or(record.Session, "you"), changedBy(record), command})
	}
	switch {
	case asJSON:
	case len(rows) > 1:
		return writeColumns(rows)
	default:
		say("%s", ifNone)
	}
	return nil
}

// changedBy names one thing that a step changed, and counts the rest. On a terminal it leaves the command half of the room.
func changedBy(record timeline.Record) string {
	const otherColumns, leastName = 32, 12
	// A file says more than the folder that holds it.
	name := itemName(record.Items[max(slices.IndexFunc(record.Items, func(item timeline.Item) bool { return item.Bytes > 0 }), 0)])
	more := ""
	if len(record.Items) > 1 {
		more = fmt.Sprintf(" and %d more", len(record.Items)-1)
	}
	if width := outputWidth(); width > 0 {
		name = plain.Line(sessionreport.Homeless(name))
		if over := ansi.StringWidth(name) - max((width-otherColumns)/2-len(more), leastName); over > 0 {
			name = ansi.TruncateLeft(name, over+1, "…")
		}
	}
	return name + more
}

func itemName(item timeline.Item) string {
	switch item.Kind {
	case timeline.Ref:
		return item.Ref
	case timeline.Stash, timeline.Commit:
		return fmt.Sprintf("%s %.12s", item.Kind, item.Commit)
	case timeline.Index:
		return "what is staged in " + fromHere(item.Path)
	case timeline.Folder:
		return fromHere(item.Path) + "/"
	}
	return fromHere(item.Path)
}

var workingDir = sync.OnceValue(func() string {
	here, _ := os.Getwd()
	return files.Real(here)
})

func fromHere(path string) string { return strings.TrimPrefix(path, workingDir()+"/") }
