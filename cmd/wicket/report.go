package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wicket/internal/launch"
	"wicket/internal/ledger"
	"wicket/internal/session"
	sessionreport "wicket/internal/ui/report"
)

func init() { register(newReport) }

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report [SESSION]", Short: "Show what an agent did while you were away", GroupID: groupLook, Args: cobra.MaximumNArgs(1), PreRunE: personOnly,
		Long: "Sum up a session on one screen, by default this project's latest: what waits for you, what changed, what was discarded, " +
			"committed, pushed and reached, and what cannot be undone. Each line names the command that shows more.",
		Example: "  wicket report\n  wicket report --list\n  wicket report s_7Q2KM4XA --full",
	}
	asJSON := cmd.Flags().Bool("json", false, "print all of it as one object; with --list, one session a line")
	full := cmd.Flags().Bool("full", false, "show every line, in place of one screen")
	list := cmd.Flags().Bool("list", false, "list this project's sessions")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		here, err := launch.OpenProject("")
		if err != nil {
			return err
		}
		defer here.Close()
		if *list {
			return listRuns(here, *asJSON)
		}
		summed, err := reportOn(here, args)
		switch {
		case errors.Is(err, ledger.ErrNotFound) && len(args) == 0:
			say("no agent has worked in %s yet. To start one: wicket claude", here.Project())
			return nil
		case err != nil:
			return err
		case *asJSON:
			return writeJSONLine(os.Stdout, summed)
		}
		_, err = fmt.Print(summed.Render(reportScreen(*full)))
		return err
	}
	return cmd
}

func reportOn(here *session.Session, args []string) (*sessionreport.Report, error) {
	var run ledger.Run
	var err error
	if len(args) > 0 {
		run, err = here.Ledger.Run(args[0])
	} else {
		run, err = sessionreport.Latest(here.Ledger, here.Project())
	}
	if err == nil && run.Project != here.Project() {
		here, err = launch.OpenProject(run.Project)
		if err == nil {
			defer here.Close()
			run.Project = here.Project() // format 1 of the ledger knew only a session's folder
		}
	}
	if err != nil {
		return nil, err
	}
	return sessionreport.Of(here, run, sessionreport.Thorough)
}

// reportScreen leaves room for the command and the next prompt. A pipe counts as 80 by 24.
func reportScreen(full bool) sessionreport.Screen {
	const widest = 110
	columns, rows, err := term.GetSize(int(os.Stdout.Fd()))
	screen := sessionreport.Screen{Columns: min(cmp.Or(max(columns, 0), 80), widest), Colour: err == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	if !full {
		screen.Rows = max(cmp.Or(max(rows, 0), 24)-2, 1)
	}
	return screen
}

func listRuns(here *session.Session, asJSON bool) error {
	runs, err := here.Ledger.Runs(ledger.RunQuery{Project: here.Project(), Within: true})
	switch {
	case err != nil:
		return err
	case asJSON:
		return writeEachAsJSON(runs)
	case len(runs) == 0:
		say("no agent has worked in %s yet.", here.Project())
		return nil
	}
	rows := [][]string{{"SESSION", "BEGAN", "LASTED", "CALLS", "AGENT", "PROJECT"}}
	for _, run := range runs {
		rows = append(rows, []string{run.ID, localTime(run.First), roughly(run.Last.Sub(run.First)), fmt.Sprint(run.Calls), run.Agent, filepath.Base(run.Project)})
	}
	return writeScreenful(rows)
}
