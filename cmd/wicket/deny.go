package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/places"
	"wicket/rules/facts"
)

func init() { register(newDeny, newDiscard, newWithdraw, newRevoke) }

func newDeny() *cobra.Command {
	deny := func(book *ledger.Ledger, id, reason string, by ledger.Operator) (*ledger.Record, error) {
		return book.Answer(id, action.Answer{Word: action.No, Reason: reason}, by)
	}
	return withAll(endingVerb("deny", "Refuse a waiting request", deny), "every waiting command", func(r *ledger.Record) bool { return !r.IsReview() })
}

func newDiscard() *cobra.Command {
	return endingVerb("discard", "Refuse a waiting request, and tell the agent to end its task", func(book *ledger.Ledger, id, reason string, by ledger.Operator) (*ledger.Record, error) {
		return book.Answer(id, action.Answer{Word: action.Stop, Reason: reason}, by)
	})
}

func newWithdraw() *cobra.Command {
	cmd := endingVerb("withdraw", "Close a waiting request without an answer", (*ledger.Ledger).Withdraw)
	return withAll(cmd, "every waiting command and review", func(*ledger.Record) bool { return true })
}

func newRevoke() *cobra.Command {
	cmd := endingVerb("revoke", "Take back an unused approval, or a grant", func(book *ledger.Ledger, id, reason string, by ledger.Operator) (*ledger.Record, error) {
		return book.Revoke(id, reason, by.By)
	})
	revokeApproval := cmd.RunE
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if strings.HasPrefix(strings.ToLower(args[0]), "g_") {
			return newGrantRevoke().RunE(cmd, args)
		}
		return revokeApproval(cmd, args)
	}
	return cmd
}

// endingVerb builds a verb that keeps a request from running.
func endingVerb(name, short string, end func(book *ledger.Ledger, id, reason string, by ledger.Operator) (*ledger.Record, error)) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID", Short: short, GroupID: groupDecide, Args: oneID, ValidArgsFunction: completePending}
	reason := cmd.Flags().String("reason", "", "why, for the agent and the log")
	asJSON := cmd.Flags().Bool("json", false, "print the request as it now stands")
	return ledgerVerb(cmd, func(book *ledger.Ledger, ids []string) (failures error) {
		maskedFor := ""
		for _, id := range ids {
			r, err := book.Get(id)
			if err != nil {
				return err
			}
			if *reason != "" && r.Dir != maskedFor {
				maskFor(book, r.Dir)
				maskedFor = r.Dir
			}
			r, err = end(book, r.ID, *reason, ledger.Person(ledger.ViaCLI))
			if _, closed := errors.AsType[*ledger.ClosedError](err); closed && cmd.Flags().Changed("all") {
				continue // it was answered this instant
			} else if err == nil {
				err = tellOutcome(r, *asJSON)
			}
			failures = errors.Join(failures, err)
		}
		return failures
	})
}

// withAll lets an ending verb take, in place of an id, all the waiting requests that it applies to.
func withAll(cmd *cobra.Command, what string, applies func(*ledger.Record) bool) *cobra.Command {
	all := cmd.Flags().Bool("all", false, what+", in every project")
	session := cmd.Flags().String("session", "", "with --all: only those of this `SESSION`")
	cmd.Use += " | --all"
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *all && len(args) > 0 || !*all && *session != "" {
			return errors.New("give an id, or --all with or without --session")
		} else if *all {
			return nil
		}
		return oneID(cmd, args)
	}
	endEach := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if !*all {
			return endEach(cmd, ids)
		}
		book := ledger.Open(places.State())
		waiting, err := book.Pending()
		if err := errors.Join(err, book.Close()); err != nil {
			return err
		}
		waiting = slices.DeleteFunc(waiting, func(r *ledger.Record) bool { return *session != "" && !strings.EqualFold(r.Session, *session) })
		for _, r := range waiting {
			if applies(r) {
				ids = append(ids, r.ID)
			}
		}
		if len(waiting) == 0 {
			say("nothing is waiting.")
		} else if left := len(waiting) - len(ids); left > 0 {
			defer say("%s still waiting: answer with `wicket inbox`, or close with `wicket withdraw --all`.", facts.Count(left, "review"))
		}
		return endEach(cmd, ids)
	}
	return cmd
}
