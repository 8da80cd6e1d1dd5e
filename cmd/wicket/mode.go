package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

func init() { register(newMode, newClear) }

// usualRelaxation is how long relaxed mode lasts without --for: it never lasts for good.
const usualRelaxation = period(30 * time.Minute)

func newMode() *cobra.Command {
	cmd := &cobra.Command{
		Use: "mode [MODE]", Short: "Change the mode of a live session, or list the sessions", GroupID: groupDecide, Args: cobra.MaximumNArgs(1),
		ValidArgs: []cobra.Completion{string(action.Interactive), string(action.Unattended), string(action.Background), string(action.Relaxed)},
	}
	var length period
	cmd.Flags().Var(&length, "for", "go back to the present mode after so long (30m for relaxed, unless given)")
	asJSON := cmd.Flags().Bool("json", false, "list the sessions, one object a line")
	choice := addSessionChoice(cmd)
	return ledgerVerb(cmd, func(book *ledger.Ledger, args []string) error {
		if len(args) == 0 {
			return listSessions(book, *asJSON)
		}
		if !slices.Contains(cmd.ValidArgs, args[0]) {
			return fmt.Errorf("%q is not a mode; use one of %s", args[0], strings.Join(cmd.ValidArgs, ", "))
		}
		mode := action.Mode(args[0])
		floor, _ := administrators() // with a broken file, each session still holds to its last good rules
		if !floor.Settings.Allows(mode) {
			return fmt.Errorf("the administrator's rules allow no mode looser than %s", floor.Settings.LoosestMode)
		}
		if mode == action.Relaxed && length == 0 {
			length = usualRelaxation
		}
		return choice.each(book, func(id, by string) error {
			s, err := book.SetMode(id, mode, time.Duration(length), by)
			if err == nil {
				say("%s in %s is now %s.", s.Agent, s.Dir, describeMode(s))
			}
			return err
		})
	})
}

func newClear() *cobra.Command {
	cmd := &cobra.Command{Use: "clear", Short: "End the caution that follows suspect output", GroupID: groupDecide, Args: cobra.NoArgs}
	choice := addSessionChoice(cmd)
	return ledgerVerb(cmd, func(book *ledger.Ledger, _ []string) error {
		return choice.each(book, func(id, by string) error {
			s, err := book.Clear(id, by)
			if err == nil {
				say("%s in %s is cleared, and its grants count again.", s.Agent, s.Dir)
			}
			return err
		})
	})
}

func describeMode(s ledger.Session) string {
	if left := time.Until(s.ModeUntil); left > 0 {
		return fmt.Sprintf("%s for %s, then %s", s.Mode, roughly(left), s.ModeAfter)
	}
	return string(s.ModeAt(time.Now()))
}

func listSessions(book *ledger.Ledger, asJSON bool) error {
	live, err := book.Sessions()
	if err != nil {
		return err
	}
	floor, _ := administrators()
	rows := [][]string{{"SESSION", "AGE", "AGENT", "MODE", "FOLDER"}}
	for _, s := range live {
		if !floor.Settings.Allows(s.ModeAt(time.Now())) {
			s.Mode, s.ModeUntil = floor.Settings.LoosestMode, time.Time{}
		}
		if asJSON {
			s.Mode = s.ModeAt(time.Now())
			err = errors.Join(err, writeJSONLine(os.Stdout, s))
		}
		rows = append(rows, []string{s.ID, roughly(time.Since(s.Started)), s.Agent, describeMode(s), s.Dir})
	}
	switch {
	case asJSON:
		return err
	case len(live) == 0:
		say("no session is running.")
		return nil
	}
	return writeColumns(rows)
}

// A sessionChoice is the flags that say which live sessions a verb acts on.
type sessionChoice struct {
	id  string
	all bool
}

func addSessionChoice(cmd *cobra.Command) *sessionChoice {
	var choice sessionChoice
	cmd.Flags().StringVar(&choice.id, "session", "", "the session; without this, the only one, or the only one in this folder")
	cmd.Flags().BoolVar(&choice.all, "all", false, "every live session")
	cmd.MarkFlagsMutuallyExclusive("session", "all")
	return &choice
}

func (c *sessionChoice) each(book *ledger.Ledger, change func(id, by string) error) error {
	chosen, err := book.Sessions()
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		return errors.New("no session is running; to start one in a mode, use `wicket --mode MODE AGENT`")
	}
	if c.id != "" || !c.all && len(chosen) > 1 {
		chosen = slices.DeleteFunc(chosen, func(s ledger.Session) bool { return !c.means(s) })
		if len(chosen) != 1 {
			return errors.New("name one live session with --session, or use --all; `wicket mode` lists them")
		}
	}
	for _, s := range chosen {
		err = errors.Join(err, change(s.ID, ledger.Person(ledger.ViaCLI).By))
	}
	return err
}

func (c *sessionChoice) means(s ledger.Session) bool {
	if c.id != "" {
		return strings.EqualFold(s.ID, c.id)
	}
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	there, _ := filepath.EvalSymlinks(s.Dir)
	return there != "" && (strings.HasPrefix(here+"/", there+"/") || strings.HasPrefix(there+"/", here+"/"))
}
