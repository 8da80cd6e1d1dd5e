package main

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"wicket/internal/guard"
	"wicket/internal/ledger"
	"wicket/internal/places"
	"wicket/internal/plain"
	"wicket/internal/secrets"
	"wicket/rules"
)

// ledgerVerb completes a verb that works on the ledger, which only the person may.
func ledgerVerb(cmd *cobra.Command, run func(book *ledger.Ledger, args []string) error) *cobra.Command {
	cmd.PreRunE = personOnly
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		book := ledger.Open(places.State())
		defer book.Close()
		err := run(book, args)
		// Whoever answers second learns from the status how the request ended.
		if closed, ok := errors.AsType[*ledger.ClosedError](err); ok && closed.Record.Exit() != 0 {
			return refuse(closed.Record.Exit(), "%v", err)
		}
		return err
	}
	return cmd
}

// currentRecord returns a request, which is closed first if it has become moot.
func currentRecord(book *ledger.Ledger, id string) (*ledger.Record, error) {
	r, err := book.Get(id)
	if err == nil && guard.CloseIfMoot(book, r) {
		return book.Get(id)
	}
	return r, err
}

// oneID is the Args of a verb that takes a request's id.
func oneID(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("`" + cmd.CommandPath() + "` takes one id; `wicket pending` and `wicket log` list them")
	}
	return nil
}

// completePending offers the ids of the requests that wait.
func completePending(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 && !insideSession() {
		book := ledger.Open(places.State())
		defer book.Close()
		waiting, _ := book.Pending()
		for _, r := range waiting {
			ids = append(ids, cobra.CompletionWithDesc(r.ID, plain.Line(fmt.Sprintf("%.60s", r.Summary()))))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// maskFor keeps the secrets of the project at dir out of what a person adds to the ledger.
func maskFor(book *ledger.Ledger, dir string) {
	known := sync.OnceValue(func() *secrets.Set {
		// A broken rule file must not keep a person from saying no.
		if engine, err := rules.Open(rules.Options{Dir: dir}); err == nil {
			return engine.Facts().Secrets().Current()
		}
		return secrets.NewFinder(os.Environ(), nil).Current()
	})
	book.MaskWith(func() func(string) string { return known().Mask })
}
