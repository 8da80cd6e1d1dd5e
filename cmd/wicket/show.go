package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wicket/internal/launch"
	"wicket/internal/ledger"
	"wicket/internal/plain"
	"wicket/internal/timeline"
	"wicket/internal/ui/card"
	sessionreport "wicket/internal/ui/report"
)

func init() { register(newShow) }

func newShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a request and what became of it, or a tool call and its files", GroupID: groupDecide, Args: oneID, ValidArgsFunction: completePending}
	asJSON := cmd.Flags().Bool("json", false, "print the whole row")
	return ledgerVerb(cmd, func(book *ledger.Ledger, args []string) error {
		r, err := currentRecord(book, args[0])
		switch {
		case errors.Is(err, ledger.ErrNotFound):
			return showEvents(book, args[0], *asJSON, err)
		case err != nil:
			return err
		case *asJSON:
			return writeRecords(r)
		case r.IsReview():
			fmt.Printf("wicket  %s  %s  %s\n", plain.Line(r.Kind), plain.Line(r.Title), r.ID)
		default:
			fmt.Print(card.Render(r.Request, outputWidth()))
		}
		fmt.Println()
		for _, fact := range recordFacts(r) {
			fmt.Printf("%-12s %s\n", fact[0], plain.Line(fact[1]))
		}
		if r.Used != nil && r.Approved() {
			return showFiles(r.ID, r.Project)
		}
		return nil
	})
}

// showEvents shows an id that no request has: a tool call's, a step's or a grant's.
func showEvents(book *ledger.Ledger, id string, asJSON bool, notFound error) error {
	var events []ledger.Event
	_, err := book.Events(ledger.Filter{ID: id}, func(event ledger.Event) error {
		events = append(events, event)
		return nil
	})
	if err != nil {
		return err
	}
	var changes *timeline.Summary
	if len(events) == 0 || !strings.HasPrefix(events[0].ID, "g_") {
		first := append(events, ledger.Event{ID: id})[0]
		id = first.ID
		changes, err = changesOf(id, cmp.Or(first.Project, first.Dir))
	}
	if len(events) == 0 && (changes == nil || len(changes.Files)+len(changes.Outside)+len(changes.Beyond) == 0) {
		return notFound
	}
	for _, event := range events {
		if asJSON && event.Kind == ledger.EventCall {
			err = errors.Join(err, writeJSONLine(os.Stdout, struct {
				ledger.Event
				*timeline.Summary
			}{event, changes}))
		} else {
			err = errors.Join(err, writeEvent(os.Stdout, event, asJSON, 0))
		}
	}
	if asJSON && len(events) == 0 {
		return writeJSONLine(os.Stdout, changes)
	} else if !asJSON && changes != nil {
		writeChanges(id, changes)
	}
	return err
}

func changesOf(id, dir string) (*timeline.Summary, error) {
	project, err := launch.OpenProject(dir)
	if err != nil {
		return nil, err
	}
	defer project.Close()
	changes, err := project.Timeline.Summarise(timeline.Selection{ID: id, Project: project.Project()}, sessionreport.Thorough)
	for i := range changes.Commits {
		changes.Commits[i].Subject = project.Secrets.Mask(changes.Commits[i].Subject)
	}
	return &changes, err
}

func showFiles(id, dir string) error {
	changes, err := changesOf(id, dir)
	if err == nil {
		writeChanges(id, changes)
	}
	return err
}

// writeChanges names what a step changed: on a terminal a screenful of each kind, and in a pipe all.
func writeChanges(id string, changes *timeline.Summary) {
	var files, commits, beyond []string
	for _, file := range changes.Files {
		files = append(files, sessionreport.FileText(file))
	}
	for _, commit := range changes.Commits {
		commits = append(commits, fmt.Sprintf("%.8s %s", commit.Hash, commit.Subject))
	}
	for _, unkept := range changes.Beyond {
		beyond = append(beyond, unkept.What)
	}
	write := func(label string, lines ...string) {
		if outputWidth() > 0 && len(lines) > screenful+1 {
			lines = append(lines[:screenful], fmt.Sprintf("and %d more; --json or a pipe gets them all", len(lines)-screenful))
		}
		for _, line := range lines {
			fmt.Printf("%-12s %s\n", label, plain.Line(line))
			label = ""
		}
	}
	write("Files", files...)
	write("Outside", changes.Outside...)
	write("Commits", commits...)
	write("No undo", beyond...)
	if len(files)+len(changes.Outside) > 0 {
		write("Next", fmt.Sprintf("wicket diff %s, or wicket undo %[1]s", id))
	}
}

// recordFacts returns the labelled lines that follow a request's card.
func recordFacts(r *ledger.Record) (facts [][2]string) {
	add := func(when bool, label, format string, args ...any) {
		if when {
			facts = append(facts, [2]string{label, fmt.Sprintf(format, args...)})
		}
	}
	status := r.Status(time.Now())
	add(status == string(r.State), "State", "%s", r.State)
	add(status != string(r.State), "State", "%s: %s", r.State, status)
	add(true, "Asked", "%s in %s", localTime(r.Created), r.Dir)
	add(!r.IsReview(), "Session", "%s, %s mode, rules %s", r.Session, r.Mode, r.Verdict.RulesVersion)
	label := "Bound to"
	for _, finding := range r.Verdict.Asking() {
		for _, target := range finding.Targets {
			add(true, label, "%s %s", target.Kind, target.Identity)
			label = ""
		}
	}
	add(r.Decision == nil && !r.Expires.IsZero(), "Expiry", "%s", localTime(r.Expires))
	if d := r.Decision; d != nil {
		add(d.Via == "", "Ended", "%s by %s", localTime(d.At), d.By)
		add(d.Via != "", "Answered", "%s by %s (%s)", localTime(d.At), d.By, d.Via)
		add(d.Reason != "", "Reason", "%s", d.Reason)
		add(r.Approved(), "Window", "%s, until %s", roughly(r.Window()), localTime(d.Until))
	}
	if r.Used != nil && r.Approved() {
		add(true, "Used", "%s by session %s", localTime(r.Used.At), r.Used.By)
	}
	add(r.Refused != "", "Refused", "%s", r.Refused)
	if r.Revoked != nil {
		add(true, "Revoked", "%s by %s", localTime(r.Revoked.At), r.Revoked.By)
	}
	add(r.State == ledger.Pending && !r.IsReview(), "Next", "wicket approve %s, or wicket deny %[1]s", r.ID)
	return facts
}
