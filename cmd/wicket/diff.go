package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wicket/internal/launch"
	"wicket/internal/plain"
	"wicket/internal/secrets"
	"wicket/internal/timeline"
	"wicket/rules/facts"
)

func init() { register(newDiff) }

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff [ID | --since WHEN] [PATH…]", Short: "Show what agents changed, as a patch", GroupID: groupLook,
		Long: "Print the changes of one step, of all since a time, or by default of this project's latest session, as a patch that `git apply` accepts. " +
			"Secrets are masked. Build output and files outside the project are shown only if you name them.",
		Example: "  wicket diff --stat\n  wicket diff --since 20m src/\n  wicket diff r_7Q2KM4XA",
	}
	var sel timeline.Selection
	selectionFlags(cmd, &sel)
	stat := cmd.Flags().Bool("stat", false, "print each file's count of changed lines")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := completeSelection(cmd, &sel, args); err != nil {
			return err
		}
		history, err := launch.OpenHistory(insideSession())
		if err != nil {
			return err
		}
		defer history.Close()
		patch, err := history.Diff(sel, *stat)
		if err != nil {
			return err
		}
		if term.IsTerminal(int(os.Stdout.Fd())) {
			patch.Text = []byte(plain.Text(string(patch.Text)))
		}
		_, err = os.Stdout.Write(patch.Text)
		for _, left := range patch.Left {
			say("not shown: %s: %s.", plain.Line(fromHere(left.Path)), left.Why)
		}
		if patch.Outside != nil {
			say("also changed, outside the project: %s. Name a path to see it.", plain.Line(facts.List(patch.Outside)))
		}
		if !*stat && secrets.HasMask(patch.Text) {
			say("secrets are masked, so the files that hold them will not apply. Leave those out with `git apply --exclude`.")
		}
		if err == nil && patch.Left != nil {
			return exitStatus(exitIncomplete)
		}
		return err
	}
	return cmd
}
