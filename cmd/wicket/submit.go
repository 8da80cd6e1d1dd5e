package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"wicket/intercept/wire"
	"wicket/internal/ledger"
	"wicket/internal/places"
	"wicket/internal/ui/review"
	"wicket/rules/facts"
)

func init() { register(newSubmit, newWait, newDecide) }

func newSubmit() *cobra.Command {
	cmd := &cobra.Command{
		Use: "submit KIND --title T --data FILE", Short: "Ask a person to review a list, a diff, a plan, questions or images", GroupID: groupDecide,
		Long: "Ask a person for a decision, and print it. `wicket instructions` lists the kinds, each with an example.\n" +
			"Exit status: 0 decided, 73 pending, 74 withdrawn, 75 expired, 78 discarded.",
		Example: `  echo '{"items":[{"id":"1","title":"Delete old-ui"}]}' | wicket submit list --title Branches --data - --wait
  wicket submit markdown --title "Migration plan" --data plan.md --wait`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return review.Names(), cobra.ShellCompDirectiveNoFileComp
		},
	}
	title := cmd.Flags().String("title", "", "what the person sees in the inbox")
	data := cmd.Flags().String("data", "", "the payload's file, or - for standard input")
	wait := cmd.Flags().Bool("wait", false, "wait for the decision")
	asJSON := cmd.Flags().Bool("json", false, "print JSON in place of Markdown")
	var expiry period
	cmd.Flags().Var(&expiry, "expires", "how long it may wait for an answer")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || *title == "" || *data == "" {
			return errors.New("`wicket submit` takes a kind, --title and --data; `wicket instructions` has an example of each kind")
		}
		kind, err := review.Load(args[0])
		if err != nil {
			return err
		}
		submission := review.Submission{Kind: kind.Name, Title: *title, Expiry: time.Duration(expiry)}
		submission.Payload, err = kind.ReadPayload(*data)
		if err != nil {
			return err
		}
		submission.Dir, err = os.Getwd()
		if err != nil {
			return err
		}
		return atDesk(*asJSON, func(desk review.Desk) (*review.Outcome, error) {
			outcome, err := desk.Submit(cmd.Context(), submission)
			if err != nil || !*wait {
				return outcome, err
			}
			say("%s waits in `wicket inbox`. If this is cut short, `wicket wait %[1]s` picks it up again.", outcome.ID)
			return desk.Wait(cmd.Context(), outcome.ID, 0)
		})
	}
	return cmd
}

func newWait() *cobra.Command {
	cmd := &cobra.Command{Use: "wait ID", Short: "Wait for a review or a queued command to be decided, and print how", GroupID: groupDecide, Args: oneID, ValidArgsFunction: completePending}
	asJSON := cmd.Flags().Bool("json", false, "print JSON in place of Markdown")
	withdraw := cmd.Flags().Bool("withdraw", false, "take the review back in place of waiting")
	var timeout period
	cmd.Flags().Var(&timeout, "timeout", "give up after so long, and leave it pending")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return atDesk(*asJSON, func(desk review.Desk) (*review.Outcome, error) {
			if *withdraw {
				return desk.Withdraw(cmd.Context(), args[0])
			}
			return desk.Wait(cmd.Context(), args[0], time.Duration(timeout))
		})
	}
	return cmd
}

func newDecide() *cobra.Command {
	cmd := &cobra.Command{
		Use: "decide ID --data FILE", Short: "Answer a review from a file", GroupID: groupDecide, Args: oneID, ValidArgsFunction: completePending,
		Example: `  echo '{"items":[{"id":"1","verdict":"rejected","note":"still in use"}]}' | wicket decide r_7Q2K --data -`,
	}
	data := cmd.Flags().String("data", "", "the decision's file, or - for standard input")
	asJSON := cmd.Flags().Bool("json", false, "print JSON in place of Markdown")
	return ledgerVerb(cmd, func(book *ledger.Ledger, args []string) error {
		if *data == "" {
			return errors.New("give the decision with --data FILE, or answer in `wicket inbox`")
		}
		r, err := book.Get(args[0])
		if err != nil {
			return err
		}
		opened, err := review.Open(book, r)
		if err != nil {
			return err
		}
		decision, err := review.ReadDocument(*data)
		if err != nil {
			return err
		}
		maskFor(book, r.Dir)
		r, err = opened.Decide(decision, ledger.Person(ledger.ViaCLI))
		if err != nil {
			return err
		}
		outcome, err := review.OutcomeOf(book, r)
		if err != nil {
			return err
		}
		return writeReviewOutcome(outcome, *asJSON)
	})
}

// atDesk does some business through the enclosing session or, outside one, on the ledger.
func atDesk(asJSON bool, business func(review.Desk) (*review.Outcome, error)) error {
	outcome, err := business(review.SessionDesk{})
	if errors.Is(err, wire.ErrNoSession) {
		book := ledger.Open(places.State())
		defer book.Close()
		outcome, err = business(personsDesk(book))
	}
	if err != nil {
		return err
	}
	return writeReviewOutcome(outcome, asJSON)
}

func personsDesk(book *ledger.Ledger) review.Desk {
	project, _ := os.Getwd()
	maskFor(book, project)
	if workspaces := facts.New(facts.Config{Dir: project, Env: os.Environ()}).Workspaces(); len(workspaces) > 0 {
		project = workspaces[0]
	}
	return review.NewDesk(book, review.Origin{Project: project}, nil)
}

func writeReviewOutcome(outcome *review.Outcome, asJSON bool) (err error) {
	if asJSON {
		err = writeJSONLine(os.Stdout, outcome)
	} else {
		_, err = fmt.Print(outcome.Markdown())
	}
	if err != nil {
		return err
	}
	return exitStatus(outcome.Exit)
}
