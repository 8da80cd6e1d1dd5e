package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"wicket/intercept/terminal"
	"wicket/internal/action"
	"wicket/internal/guard"
	"wicket/internal/ledger"
	"wicket/internal/ui/card"
)

func init() { register(newApprove) }

func newApprove() *cobra.Command {
	cmd := &cobra.Command{
		Use: "approve ID", Short: "Show a waiting request's card and answer it", GroupID: groupDecide, Args: oneID, ValidArgsFunction: completePending,
		Long: "Show a waiting request's card and answer it. Once approved, the identical command passes once, within the window, if its targets are unchanged.",
	}
	yes := cmd.Flags().Bool("yes", false, "approve without showing the card")
	asJSON := cmd.Flags().Bool("json", false, "print the request as it now stands")
	run := cmd.Flags().Bool("run", false, "then run its tool call here, guarded, and exit as that does")
	cmd.MarkFlagsMutuallyExclusive("run", "json")
	var grantFor period
	cmd.Flags().Var(&grantFor, "for", "with --yes: also grant this rule on these targets for so long (L2 only)")
	return ledgerVerb(cmd, func(book *ledger.Ledger, args []string) error {
		r, err := currentRecord(book, args[0])
		if err == nil && *run {
			err = checkRunnable(r)
		}
		if err != nil {
			return err
		}
		maskFor(book, r.Dir)
		answer := action.Answer{Word: action.Confirm}
		if grantFor > 0 {
			answer = action.Answer{Word: action.Allow, For: time.Duration(grantFor)}
		}
		switch {
		case *run && r.Status(time.Now()) == "approved":
		case *yes || r.State != ledger.Pending || r.IsReview(): // the ledger says why those take no approval
			r, err = book.Answer(r.ID, answer, ledger.Person(ledger.ViaCLI))
		case grantFor > 0:
			err = errors.New("--for goes with --yes; on the card, type allow and the time")
		default:
			r, err = answerOnCard(cmd.Context(), book, r)
		}
		if err == nil && *run && r.Approved() {
			return runApproved(book, r)
		}
		if err == nil {
			err = tellOutcome(r, *asJSON)
		}
		if err == nil && !*asJSON && r.Approved() && r.Retry != nil && !book.HasAgent(r.Session) {
			say("its session has ended. To run it now: wicket approve %s --run", r.ID)
		}
		if err == nil && !r.Approved() {
			return exitStatus(r.Exit())
		}
		return err
	})
}

func answerOnCard(ctx context.Context, book *ledger.Ledger, r *ledger.Record) (*ledger.Record, error) {
	ask := func(ctx context.Context, request action.Request) (answer action.Answer, err error) {
		err = terminal.BorrowControlling(ctx, func(ctx context.Context, loan *terminal.Loan) (err error) {
			answer, err = card.Review(ctx, loan, request)
			return err
		})
		return answer, err
	}
	answered, err := guard.AskUntilAnswered(ctx, book, r.Request, ask, ledger.Person(ledger.ViaCard))
	switch {
	case errors.Is(err, terminal.ErrNoTerminal):
		return nil, fmt.Errorf("there is no terminal to show the card on; read it with `wicket show %s`, then add --yes", r.ID)
	case errors.Is(err, card.ErrLeft), errors.Is(err, context.Canceled):
		return nil, refuse(action.ExitPending, "%s is still pending.", r.ID)
	}
	return answered, err
}

// tellOutcome confirms what a verb did to a request.
func tellOutcome(r *ledger.Record, asJSON bool) error {
	if asJSON {
		return writeRecords(r)
	}
	switch status := r.Status(time.Now()); {
	case r.Used != nil && r.Approved() && r.Decision.Word == action.Allow, status == "lapsed", status == "refused":
		say("%s is %s. Its grants are revoked.", r.ID, status)
	case r.Revoked != nil && r.Decision.Word == action.Allow:
		say("%s is revoked, and so are its grants.", r.ID)
	case r.Revoked != nil || !r.Approved():
		say("%s is %s.", r.ID, status)
	case r.Decision.Word == action.Allow:
		say("%s is approved. `wicket grant list` shows what now passes without asking.", r.ID)
	default:
		say("%s is approved: the identical command passes once in the next %s.", r.ID, roughly(r.Window()))
	}
	return nil
}
