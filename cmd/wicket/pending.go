package main

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"wicket/internal/guard"
	"wicket/internal/ledger"
)

func init() { register(newPending) }

func newPending() *cobra.Command {
	cmd := &cobra.Command{Use: "pending", Short: "List the requests that wait for you", GroupID: groupDecide, Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print one object a line")
	return ledgerVerb(cmd, func(book *ledger.Ledger, _ []string) error {
		waiting, err := guard.CloseMoot(book)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return writeRecords(waiting...)
		case len(waiting) == 0:
			say("nothing is waiting.")
			return nil
		}
		rows := [][]string{{"ID", "KIND", "AGE", "AGENT", "PROJECT", "REQUEST"}}
		for _, r := range waiting {
			kind := cmp.Or(r.Kind, r.Verdict.Level().String())
			rows = append(rows, []string{r.ID, kind, roughly(time.Since(r.Created)), r.Agent, filepath.Base(cmp.Or(r.Project, r.Dir)), r.Summary()})
		}
		return writeColumns(rows)
	})
}

// writeRecords prints requests as JSON, with the fields that a script wants first brought to the top level.
func writeRecords(records ...*ledger.Record) error {
	for _, r := range records {
		row := struct {
			*ledger.Record
			Status string `json:"status"`
			Level  string `json:"level,omitempty"`
			Rule   string `json:"rule,omitempty"`
		}{Record: r, Status: r.Status(time.Now())}
		if top := r.Verdict.Top(); !r.IsReview() {
			row.Level, row.Rule = top.Level.String(), top.Rule
		}
		if err := writeJSONLine(os.Stdout, row); err != nil {
			return err
		}
	}
	return nil
}
