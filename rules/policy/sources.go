package policy

import (
	"cmp"
	"path/filepath"

	"wicket/internal/admin"
	"wicket/internal/places"
)

// ProjectFile is the name of a project's rules, at the top of its workspace.
const ProjectFile = ".wicket.toml"

// An Origin is the layer that a file belongs to.
type Origin string

// The layers, from the bottom up.
const (
	BuiltIn       Origin = "built-in"
	Administrator Origin = "administrator"
	User          Origin = "user"
	Project       Origin = "project"
	CommandLine   Origin = "command-line"
)

// Sources say where a session's rule files are.
type Sources struct {
	Admin   admin.Folder // empty means the system's
	Env     []string
	Project string   // the top of the workspace
	Files   []string // further rule files, the last on top
	// Lenient is for trying Files: any other file that is broken is left out, and only their examples are tried.
	Lenient bool
}

func (s Sources) admin() admin.Folder { return cmp.Or(s.Admin, admin.System) }

// UserFile returns where the user's rules are, or would be.
func (s Sources) UserFile() string { return filepath.Join(places.ConfigIn(s.Env), "rules.toml") }

// ProjectFile returns where the project's rules are, or would be.
func (s Sources) ProjectFile() string { return filepath.Join(s.Project, ProjectFile) }
