package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"wicket/internal/ledger"
	"wicket/internal/plain"
	"wicket/internal/ui/card"
)

func init() { register(newShow) }

func newShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a request, and what became of it", GroupID: groupDecide, Args: oneID, ValidArgsFunction: completePending}
	asJSON := cmd.Flags().Bool("json", false, "print the whole row")
	return ledgerVerb(cmd, func(book *ledger.Ledger, args []string) error {
		r, err := book.Get(args[0])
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
		return nil
	})
}

// showEvents shows an id that the log has and no request does: a tool call's, or a grant's.
func showEvents(book *ledger.Ledger, id string, asJSON bool, notFound error) error {
	_, err := book.Events(ledger.Filter{ID: id}, func(event ledger.Event) error {
		notFound = nil
		return writeEvent(os.Stdout, event, asJSON, 0)
	})
	return cmp.Or(err, notFound)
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
	if r.Revoked != nil {
		add(true, "Revoked", "%s by %s", localTime(r.Revoked.At), r.Revoked.By)
	}
	add(r.State == ledger.Pending && !r.IsReview(), "Next", "wicket approve %s, or wicket deny %[1]s", r.ID)
	return facts
}
