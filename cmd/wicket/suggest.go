package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"wicket/internal/insight"
	"wicket/internal/ledger"
)

func init() { rulesVerbs = append(rulesVerbs, suggestCommand) }

func suggestCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "suggest", Short: "Print rules for what you always approve or always deny; applies nothing", Args: cobra.NoArgs}
	since := period(90 * oneDay)
	cmd.Flags().Var(&since, "since", "how far back to look")
	asJSON := cmd.Flags().Bool("json", false, "print one suggestion a line")
	return ledgerVerb(cmd, func(book *ledger.Ledger, _ []string) error {
		scratch, err := os.MkdirTemp("", "wicket-suggest-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		suggestions, err := insight.Suggest(book, since.ago(), insight.TryRules(scratch))
		switch {
		case err != nil:
			return err
		case *asJSON:
			for _, suggestion := range suggestions {
				err = errors.Join(err, writeJSONLine(os.Stdout, suggestion))
			}
			return err
		case len(suggestions) == 0:
			say("nothing to suggest: no command was answered the same way often enough.")
		}
		return insight.WriteTOML(os.Stdout, suggestions)
	})
}
