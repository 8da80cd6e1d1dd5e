package session

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/ledger"
)

// AgentEnv returns the session's environment without the credentials that are only lent.
func (s *Session) AgentEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(s.withheld, name)
	})
}

func (s *Session) lentVariables(program string) (names []string) {
	for _, lent := range s.Rules.Settings().Lend {
		if (program == "" || slices.Contains(lent.Programs, filepath.Base(program))) && os.Getenv(lent.Variable) != "" {
			names = append(names, lent.Variable)
		}
	}
	return names
}

// Borrowers returns the programs that a withheld credential is lent to.
func (s *Session) Borrowers() (programs []string) {
	for _, lent := range s.Rules.Settings().Lend {
		if slices.Contains(s.withheld, lent.Variable) {
			programs = append(programs, lent.Programs...)
		}
	}
	return programs
}

func (s *Session) mayLend(a *action.Action) bool {
	return len(s.withheld) > 0 && a.Depth == action.AtProgram && len(s.lentVariables(a.Program)) > 0
}

// lend returns the credentials that a program gets, each under a grant.
func (sc *scope) lend(a *action.Action) (pairs []string) {
	s := sc.session
	if !s.mayLend(a) {
		return nil
	}
	for _, name := range s.lentVariables(a.Program) {
		if a.Getenv(name) != "" {
			continue
		}
		why := s.whyNotLent(a, name)
		if why == "" {
			pairs = append(pairs, name+"="+os.Getenv(name))
		} else if message := fmt.Sprintf("wicket: %s runs without %s: %s\n", filepath.Base(a.Program), name, why); !sc.Tell(message) {
			sc.TellLater(message)
		}
	}
	return pairs
}

func (s *Session) whyNotLent(a *action.Action, name string) string {
	// Else an agent could write a script of that name and print the token.
	if installed, err := exec.LookPath(filepath.Base(a.Program)); err != nil || !files.Same(installed, a.Program) {
		return "only the installed program of that name is lent it."
	}
	if a.Suspect {
		return "grants are suspended after suspect output, until the user runs `wicket clear`."
	}
	grant, err := s.Ledger.UseGrant(s.project(), s.ID, a.Text(), ledger.Need{Rule: ledger.LendRule, Targets: []string{name}})
	switch {
	case err != nil:
		return err.Error()
	case grant == nil:
		return fmt.Sprintf("no grant lends it. The user can run `wicket grant add %s %s`.", ledger.LendRule, name)
	}
	return ""
}
