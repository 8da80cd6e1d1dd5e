package policy

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"wicket/internal/action"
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
}

func (s Sources) admin() admin.Folder { return cmp.Or(s.Admin, admin.System) }

// UserFile returns where the user's rules are, or would be.
func (s Sources) UserFile() string { return filepath.Join(places.ConfigIn(s.Env), "rules.toml") }

// ProjectFile returns where the project's rules are, or would be.
func (s Sources) ProjectFile() string { return filepath.Join(s.Project, ProjectFile) }

// Load reads the rules. An error names the file, the line and the cause.
func (s Sources) Load() (*Policy, error) {
	layers, notices, err := s.adminLayers()
	if err != nil {
		return nil, err
	}
	origins := []Origin{User, Project}
	for i, path := range append([]string{s.UserFile(), s.ProjectFile()}, s.Files...) {
		origin := CommandLine
		if i < len(origins) {
			origin = origins[i]
		}
		content, err := readFile(path)
		if errors.Is(err, fs.ErrNotExist) && origin != CommandLine {
			continue
		} else if err != nil {
			return nil, err
		}
		layer, err := decode(path, origin, content)
		if err != nil {
			return nil, err
		}
		if origin == Project {
			notices = append(notices, s.weighTrust(layer, content, layers)...)
		}
		layers = append(layers, layer)
	}
	p := newPolicy(layers)
	p.Notices = notices
	return p, nil
}

// LoadFloor is Load for the administrator's files alone.
func (s Sources) LoadFloor() (*Policy, error) {
	layers, _, err := s.adminLayers()
	return newPolicy(layers), err
}

func (s Sources) adminLayers() (layers []*file, ignored []string, err error) {
	paths, ignored, err := s.admin().RuleFiles()
	if err != nil {
		return nil, nil, err
	}
	for _, path := range paths {
		content, err := readFile(path)
		if errors.Is(err, fs.ErrPermission) {
			err = admin.Unreadable(err)
		}
		if err != nil {
			return nil, nil, err
		}
		layer, err := decode(path, Administrator, content)
		if err != nil {
			return nil, nil, err
		}
		layer.anchorHome(action.Getenv(s.Env, "HOME"))
		layers = append(layers, layer)
	}
	return layers, ignored, nil
}
