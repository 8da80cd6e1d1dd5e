package policy

import (
	"errors"
	"io/fs"
	"path/filepath"

	"wicket/internal/places"
)

// ProjectFile is the name of a project's rules, at the top of its workspace.
const ProjectFile = ".wicket.toml"

// Sources say where a session's rule files are.
type Sources struct {
	Env     []string
	Project string   // the top of the workspace
	Files   []string // further rule files, the last on top
}

// UserFile returns where the user's rules are, or would be.
func (s Sources) UserFile() string { return filepath.Join(places.ConfigIn(s.Env), "rules.toml") }

// ProjectFile returns where the project's rules are, or would be.
func (s Sources) ProjectFile() string { return filepath.Join(s.Project, ProjectFile) }

func (s Sources) paths() []string { return append([]string{s.UserFile(), s.ProjectFile()}, s.Files...) }

// Load reads the rules. An error names the file, the line and the cause.
func (s Sources) Load() (*Policy, error) {
	var layers []*file
	for i, path := range s.paths() {
		content, err := readFile(path)
		if errors.Is(err, fs.ErrNotExist) && i < 2 {
			continue
		} else if err != nil {
			return nil, err
		}
		layer, err := decode(path, content)
		if err != nil {
			return nil, err
		}
		layer.project = i == 1
		layer.trusted = !layer.project || s.trusts(content)
		layers = append(layers, layer)
	}
	return newPolicy(layers), nil
}
