package session

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// AgentEnv returns the session's environment without the credentials that are only lent.
func (s *Session) AgentEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(s.withheld, name)
	})
}

// LentVariables returns the variables that are lent to a program, or with "" to any.
func (s *Session) LentVariables(program string) (names []string) {
	if program != "" && s.withheld == nil {
		return nil
	}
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
