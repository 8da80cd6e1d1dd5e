package facts

import (
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/files"
)

// Twin returns a Machine for the same session, with other knowledge, and without
// what the person's flags and variables say of the project's own folders.
func (m *Machine) Twin(knowledge func() Knowledge) *Machine {
	config := m.config
	config.Workspaces, config.distrusted = nil, m.namedByVariables()
	config.AgentPaths = slices.DeleteFunc(slices.Clone(config.AgentPaths), func(path string) bool {
		return config.distrusted != nil && files.WithinAny(files.Real(path), config.distrusted)
	})
	twin := New(config)
	twin.started, twin.repos, twin.memory, twin.secrets = m.started, m.repos, m.memory, m.secrets
	twin.ignoresCase, twin.firstCommits = m.ignoresCase, m.firstCommits
	twin.Learn(knowledge)
	return twin
}

// IsLikeItsTwin reports whether a Twin with the same knowledge would answer the same.
func (m *Machine) IsLikeItsTwin() bool {
	return len(m.config.Workspaces) == 0 && m.namedByVariables() == nil
}

// namedByVariables returns the places inside the project that the session's variables lead to.
func (m *Machine) namedByVariables() (places []string) {
	for _, entry := range m.config.Env {
		name, value, _ := strings.Cut(entry, "=")
		if !filepath.IsAbs(value) || slices.Contains([]string{"PWD", "OLDPWD", "PATH", "HOME", "SHELL", "_"}, name) {
			continue
		}
		if place := files.Real(value); files.WithinAny(files.Parent(place), m.roots()) {
			places = append(places, place)
		}
	}
	return places
}
