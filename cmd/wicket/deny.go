package main

import (
	"strings"

	"github.com/spf13/cobra"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

func init() { register(newDeny, newDiscard, newWithdraw, newRevoke) }

func newDeny() *cobra.Command {
	return endingVerb("deny", "Refuse a waiting request", func(book *ledger.Ledger, id, reason string, by ledger.Operator) (*ledger.Record, error) {
		return book.Answer(id, action.Answer{Word: action.No, Reason: reason}, by)
	})
}

func newDiscard() *cobra.Command {
	return endingVerb("discard", "Refuse a waiting request, and tell the agent to end its task", func(book *ledger.Ledger, id, reason string, by ledger.Operator) (*ledger.Record, error) {
		return book.Answer(id, action.Answer{Word: action.Stop, Reason: reason}, by)
	})
}

func newWithdraw() *cobra.Command {
	return endingVerb("withdraw", "Close a waiting request without an answer", (*ledger.Ledger).Withdraw)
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
	return ledgerVerb(cmd, func(book *ledger.Ledger, args []string) error {
		r, err := book.Get(args[0])
		if err != nil {
			return err
		}
		maskFor(book, r.Dir)
		r, err = end(book, r.ID, *reason, ledger.Person(ledger.ViaCLI))
		if err != nil {
			return err
		}
		return tellOutcome(r, *asJSON)
	})
}
