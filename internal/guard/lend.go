package guard

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/ledger"
)

func (g *Guard) mayLend(a *action.Action) bool {
	return a.Depth == action.AtProgram && !a.Routine && len(g.session.LentVariables(a.Program)) > 0
}

// lend returns the credentials that a program gets, each under a grant.
func (sc *scope) lend(a *action.Action) (pairs []string) {
	if !sc.guard.mayLend(a) {
		return nil
	}
	for _, name := range sc.guard.session.LentVariables(a.Program) {
		if a.Getenv(name) != "" {
			continue
		}
		why := sc.guard.whyNotLent(a, name)
		if why == "" {
			pairs = append(pairs, name+"="+os.Getenv(name))
		} else if message := fmt.Sprintf("wicket: %s runs without %s: %s\n", filepath.Base(a.Program), name, why); !sc.Tell(message) {
			sc.TellLater(message)
		}
	}
	return pairs
}

func (g *Guard) whyNotLent(a *action.Action, name string) string {
	// Else an agent could write a script of that name and print the token.
	if installed, err := exec.LookPath(filepath.Base(a.Program)); err != nil || !files.Same(installed, a.Program) {
		return "only the installed program of that name is lent it."
	}
	if a.Suspect {
		return "grants are suspended after suspect output, until the user runs `wicket clear`."
	}
	lent, err := g.session.Ledger.Lend(g.session.Project(), g.session.ID, a.Text(), name)
	switch {
	case err != nil:
		return err.Error()
	case !lent:
		return fmt.Sprintf("no grant lends it. The user can run `wicket grant add %s %s`.", ledger.LendRule, name)
	}
	return ""
}
