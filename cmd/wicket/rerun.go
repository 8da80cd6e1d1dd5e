package main

import (
	"cmp"
	"fmt"
	"os"

	"wicket/intercept/standin"
	"wicket/internal/action"
	"wicket/internal/launch"
	"wicket/internal/ledger"
	"wicket/internal/secrets"
	"wicket/internal/session"
	"wicket/internal/statement"
)

// checkRunnable says why `approve --run` cannot run a request, before anything is approved.
func checkRunnable(r *ledger.Record) error {
	const instead = "Approve it without --run, and have the agent try again"
	switch {
	case r.IsReview():
		return nil // the ledger says why it takes no approval
	case r.Retry == nil:
		return fmt.Errorf("%s has no shell command that wicket could run for it. %s", r.ID, instead)
	case secrets.HasMask([]byte(r.Retry.Script)):
		return fmt.Errorf("the command of %s holds a secret, which wicket did not store. %s", r.ID, instead)
	}
	return nil
}

// runApproved runs a request's tool call in a guarded session, which spends the approval as the agent's own retry would.
func runApproved(book *ledger.Ledger, r *ledger.Record) error {
	retry := *r.Retry
	if err := os.Chdir(retry.Dir); err != nil {
		return fmt.Errorf("%s is approved, but cannot run in its folder: %w", r.ID, err)
	}
	options := launch.Options{
		Options: session.Options{Dir: cmp.Or(r.Project, retry.Dir), Mode: action.Interactive, RuleFiles: retry.RuleFiles, Workspaces: retry.Workspaces},
		Argv:    []string{cmp.Or(retry.Program, retry.Shell, shellCommand(false)[0]), "-c", retry.Script},
		Enforce: launch.Auto, Quiet: true, Retry: retry,
	}
	if retry.Shallow {
		options.Enforce = launch.Portable
	}
	if !book.HasAgent(r.Session) {
		options.Continues = r.Session
	}
	command, _, _ := statement.Split(retry.Script)
	say("%s is approved. Running in %s: %s", r.ID, retry.Dir, command)
	if err := book.Close(); err != nil {
		return err
	}
	status, err := launch.Run(options, say)
	if err == nil {
		standin.EndAs(status)
	}
	return err
}
