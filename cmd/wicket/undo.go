package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wicket/internal/files"
	"wicket/internal/places"
	"wicket/internal/undo"
)

func init() { register(newUndo) }

// screenful is how many requests or steps a terminal is shown.
const screenful = 20

func newUndo() *cobra.Command {
	cmd := &cobra.Command{
		Use: "undo [ID] [PATH]", Short: "List what wicket kept, or restore it", GroupID: groupLook,
		Long: "With no argument, list what wicket kept. With an ID, put things back as that request found them. " +
			"With a PATH, restore the newest kept version of it and of all beneath it. Whatever is replaced is kept first.",
		Args: cobra.MaximumNArgs(2), PreRunE: personOnly,
	}
	yes := cmd.Flags().Bool("yes", false, "restore without asking")
	asJSON := cmd.Flags().Bool("json", false, "print one object a line; without --yes, restore nothing")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		store := undo.Open(places.State(), undo.Limits{})
		records, err := store.List()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return listKept(records, *asJSON)
		}
		selection, err := selectKept(records, args)
		if err == nil {
			err = restoreKept(store, selection, *yes, *asJSON)
		}
		if errors.Is(err, undo.ErrNotKept) {
			return fmt.Errorf("%w. `wicket undo` lists what is; for a committed file, use `git restore`", err)
		}
		return err
	}
	return cmd
}

func listKept(records []undo.Record, asJSON bool) error {
	if asJSON {
		return writeEachAsJSON(records)
	}
	if len(records) == 0 {
		say("nothing is kept.")
		return nil
	}
	rows := [][]string{{"ID", "AGE", "KEPT", "COMMAND"}}
	for _, record := range records {
		// A file says more than the folder that holds it.
		first := record.Items[max(slices.IndexFunc(record.Items, func(item undo.Item) bool { return item.Bytes > 0 }), 0)]
		kept := keptName(first)
		if len(record.Items) > 1 {
			kept += fmt.Sprintf(" and %d more", len(record.Items)-1)
		}
		rows = append(rows, []string{record.ID, roughly(time.Since(record.Time)), kept, record.Command})
	}
	return writeScreenful(rows)
}

func selectKept(records []undo.Record, args []string) (selection undo.Selection, err error) {
	if i := slices.IndexFunc(records, func(r undo.Record) bool { return strings.EqualFold(r.ID, args[0]) }); i >= 0 {
		selection.Request, args = records[i].ID, args[1:]
	}
	switch {
	case len(args) == 2:
		return selection, fmt.Errorf("%s is not a kept request. Give one ID, one PATH, or an ID and then a PATH", args[0])
	case len(args) == 1:
		selection.Path, err = filepath.Abs(args[0])
		if err != nil {
			return selection, err
		}
		// The name itself may be a link that was kept, or one that leads to what was.
		selection.Path = filepath.Join(files.Real(filepath.Dir(selection.Path)), filepath.Base(selection.Path))
		if !slices.ContainsFunc(records, func(r undo.Record) bool {
			return slices.ContainsFunc(r.Items, func(item undo.Item) bool { return item.Path == selection.Path })
		}) {
			selection.Path = files.Real(selection.Path)
		}
	}
	return selection, nil
}

func restoreKept(store *undo.Store, selection undo.Selection, yes, asJSON bool) error {
	if !yes {
		steps, err := store.Plan(selection)
		if asJSON || err != nil {
			return errors.Join(err, writeEachAsJSON(steps))
		}
		if len(steps) > 0 {
			if err := confirmSteps(steps); err != nil {
				return err
			}
		}
	}
	result, err := store.Restore(selection)
	if result.Replaced != "" {
		defer say("what was there is kept: wicket undo %s", result.Replaced)
	}
	switch {
	case err != nil:
		return err
	case asJSON:
		return writeJSONLine(os.Stdout, result)
	case len(result.Steps) == 0:
		say("all is already as it was kept.")
		return nil
	case yes:
		err = writeSteps(result.Steps)
	}
	say("restored.")
	for _, item := range result.Unnamed {
		say("no branch holds commit %.12s. To name it: git branch NAME %.12s", item.Commit, item.Commit)
	}
	return err
}

func confirmSteps(steps []undo.Step) error {
	if err := writeSteps(steps); err != nil {
		return err
	}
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

func writeSteps(steps []undo.Step) error {
	var rows [][]string
	for _, step := range steps {
		rows = append(rows, []string{string(step.Change), keptName(step.Item)})
	}
	// What touches present work matters most, and sorts first.
	slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	return writeScreenful(rows)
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

func keptName(item undo.Item) string {
	switch item.Kind {
	case undo.Ref:
		return item.Ref
	case undo.Stash, undo.Commit:
		return fmt.Sprintf("%s %.12s", item.Kind, item.Commit)
	}
	name := item.Path
	if here, err := os.Getwd(); err == nil {
		name = strings.TrimPrefix(name, files.Real(here)+"/")
	}
	if item.Kind == undo.Folder {
		name += "/"
	}
	return name
}
