package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"wicket/internal/ledger"
	"wicket/internal/plain"
)

func init() { register(newLog) }

// exitAltered is the status of a log that fails --verify, as opposed to one that could not be read.
const exitAltered = 1

func newLog() *cobra.Command {
	cmd := &cobra.Command{
		Use: "log", Short: "List tool calls above L0, decisions and probe hits", GroupID: groupLook, Args: cobra.NoArgs,
		Example: "  wicket log --level L2 --since 1d\n  wicket log --follow --dir .\n  wicket log --verify",
	}
	var filter ledger.Filter
	var since period
	flags := cmd.Flags()
	flags.Var(&since, "since", "only so far back, such as 2h or 7d")
	flags.TextVar(&filter.Level, "level", filter.Level, "only this `level` and above")
	kinds := flags.StringSlice("kind", nil, "only these `kinds` of event: "+joinKinds())
	flags.StringVar(&filter.ID, "id", "", "only this request or grant")
	flags.StringVar(&filter.Session, "session", "", "only this session")
	flags.StringVar(&filter.Agent, "agent", "", "only this agent")
	flags.StringVar(&filter.Rule, "rule", "", "only rules that match this `glob`")
	flags.StringVar(&filter.Dir, "dir", "", "only at or under this `folder`")
	flags.StringVar(&filter.Text, "grep", "", "only commands and reasons that hold this `text`")
	flags.IntVarP(&filter.Last, "last", "n", 0, "only the newest so many; on a terminal, 50 unless given")
	asJSON := flags.Bool("json", false, "print one object a line")
	follow := flags.BoolP("follow", "f", false, "keep printing events as they happen")
	verify := flags.Bool("verify", false, "check the whole hash chain, and exit 1 if anything was altered")
	cmd.MarkFlagsMutuallyExclusive("verify", "follow")
	return ledgerVerb(cmd, func(book *ledger.Ledger, _ []string) error {
		if *verify {
			return verifyLog(book, *asJSON)
		}
		for _, kind := range *kinds {
			filter.Kinds = append(filter.Kinds, ledger.EventKind(kind))
			if !slices.Contains(ledger.EventKinds(), ledger.EventKind(kind)) {
				return fmt.Errorf("%q is not a kind of event; use %s", kind, joinKinds())
			}
		}
		filter.Since = since.ago()
		if filter.Dir != "" {
			filter.Dir, _ = filepath.Abs(filter.Dir)
			resolved, _ := filepath.EvalSymlinks(filter.Dir)
			filter.Dir = cmp.Or(resolved, filter.Dir)
		}
		width := outputWidth()
		if width > 0 && !*asJSON && !flags.Changed("last") && since == 0 {
			filter.Last = 50
		}
		if *follow {
			return book.Follow(cmd.Context(), filter, func(event ledger.Event) error { return writeEvent(os.Stdout, event, *asJSON, width) })
		}
		out := bufio.NewWriter(os.Stdout)
		_, err := book.Events(filter, func(event ledger.Event) error { return writeEvent(out, event, *asJSON, width) })
		return cmp.Or(out.Flush(), err)
	})
}

func joinKinds() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(ledger.EventKinds()), "[]"), " ", ", ")
}

func writeEvent(out io.Writer, event ledger.Event, asJSON bool, width int) error {
	if asJSON {
		return writeJSONLine(out, event)
	}
	_, err := fmt.Fprintln(out, logLine(event, width))
	return err
}

// logLine is one event on one line, cut to a width unless that is 0.
func logLine(event ledger.Event, width int) string {
	level := event.Level.String()
	if event.Level == 0 {
		level = "-"
	}
	notes := []string{event.Detail}
	if event.Kind == ledger.EventAsked || event.Kind == ledger.EventRefused || event.Kind == ledger.EventGranted {
		notes = []string{event.Rule, event.Detail}
	}
	if event.Kind == ledger.EventDropped {
		notes = []string{strings.ReplaceAll(event.Detail, "\n", ", ")}
	}
	if by := cmp.Or(event.By, event.Program); by != "" {
		notes = append(notes, "by "+by)
	}
	if event.Sent > 0 {
		notes = append(notes, fmt.Sprint("bytes sent: ", event.Sent))
	}
	for _, name := range slices.Sorted(maps.Keys(event.Counts)) {
		notes = append(notes, fmt.Sprint(name, ": ", event.Counts[name]))
	}
	text := strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	subject := cmp.Or(event.Host, event.Path, event.Command)
	if subject != "" && text != "" {
		text = "  (" + text + ")"
	}
	if event.Kind == ledger.EventCall && event.Exit != nil { // first, since a long command is cut off
		subject = fmt.Sprintf("[exit %d] %s", *event.Exit, subject)
	}
	line := plain.Line(fmt.Sprintf("%s  %-2s  %-9s  %-10s  %s", localTime(event.Time), level, event.Kind, cmp.Or(event.ID, "-"), subject+text))
	if width > 0 {
		return ansi.Truncate(line, width, "…")
	}
	return line
}

func verifyLog(book *ledger.Ledger, asJSON bool) error {
	checked, err := book.Verify()
	if errors.Is(err, ledger.ErrAltered) {
		return refuse(exitAltered, "%v", err)
	} else if err != nil {
		return err
	}
	if asJSON {
		return writeJSONLine(os.Stdout, checked)
	}
	fmt.Printf("The chain is intact. Events: %d. Requests: %d. Grants: %d.", checked.Events, checked.Requests, checked.Grants)
	if checked.Pruned > 0 {
		fmt.Printf(" Older events removed by retention: %d.", checked.Pruned)
	}
	fmt.Println()
	return nil
}
