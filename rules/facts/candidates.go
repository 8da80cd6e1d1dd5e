package facts

import (
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/dotenv"
	"wicket/internal/files"
)

// SecretFiles returns the files that hold secrets, for masking their values.
func (m *Machine) SecretFiles() []string {
	view := m.View(&action.Action{}, false)
	// One outside the project waits until it is opened: a shell's history changes all the time.
	found := slices.DeleteFunc(m.secretCandidates("/", Credential), func(path string) bool {
		p := view.locateThrough(path, &knownActor{view: view})
		s := view.fileAt(p.path)
		return !s.stamp.IsRegular() || view.secrecyOf(s, &p, Loads) == 0
	})
	return append(found, m.gitConfigs()...) // a remote's URL may have a token
}

func (m *Machine) gitConfigs() []string {
	paths := []string{m.Home() + "/.gitconfig", m.Home() + "/.config/git/config"}
	for _, root := range m.roots() {
		if found := m.repos.At(root); found != nil {
			paths = append(paths, found.Common+"/config")
		}
	}
	return paths
}

// secretCandidates returns files below dir that have a secret's name: in home,
// beside each package of the workspace, and wherever one was opened or copied to.
func (m *Machine) secretCandidates(dir string, marked Tags) (paths []string) {
	folders := slices.Concat(m.Workspaces(), m.packages(), m.searchedFolders())
	if dir != "/" {
		folders = append(folders, dir)
	}
	mayExist := m.existenceInHome()
	for _, mark := range m.knowledge().landmarks {
		if mark.tag.Any(marked) && files.Within(mark.pattern, dir) && !files.Within(mark.pattern, "/proc") && mayExist(mark.pattern) {
			found, _ := filepath.Glob(mark.pattern)
			paths, folders = append(paths, found...), append(folders, found...)
		}
	}
	for _, folder := range folders {
		if files.Within(folder, dir) {
			paths = append(paths, m.secretsIn(folder)...)
		}
	}
	paths = slices.Concat(paths, m.subjects(openedSecrets), m.subjects(secretCopies))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == dir || !files.Within(path, dir) })
}

// existenceInHome returns a test that rules out the files of tools that the user does not have, by one look at each folder on the way.
func (m *Machine) existenceInHome() func(pattern string) bool {
	looked := map[string]map[string]bool{}
	return func(pattern string) bool {
		rest, inHome := strings.CutPrefix(pattern, m.Home()+"/")
		for folder := m.Home(); inHome; {
			var name string
			name, rest, inHome = strings.Cut(rest, "/")
			names, isKnown := looked[folder]
			if !isKnown {
				names = m.namesIn.Get(folder, foldedNames)
				looked[folder] = names
			}
			if names == nil || strings.ContainsAny(name, `*?[\`) {
				return true
			} else if !names[strings.ToLower(name)] {
				return false
			}
			folder = pattern[:len(folder)+1+len(name)]
		}
		return true
	}
}

// foldedNames is nil for a folder that cannot be listed.
func foldedNames(folder string) map[string]bool {
	entries, err := files.ReadDir(folder)
	if err != nil {
		return nil
	}
	names := map[string]bool{}
	for _, entry := range entries {
		names[strings.ToLower(entry.Name())] = true
	}
	return names
}

// A listing is what matters of a folder when looking for secrets.
type listing struct{ secrets, folders []string }

func (m *Machine) secretsIn(folder string) []string { return m.list(folder).secrets }

func (m *Machine) list(folder string) listing {
	return m.listings.Get(folder, func(folder string) (found listing) {
		if stamp, _ := files.Stat(folder); !stamp.IsDir() {
			return found
		}
		entries, _ := files.ReadDir(folder)
		view := m.View(&action.Action{}, false)
		for _, entry := range entries {
			switch path := files.Join(folder, entry.Name()); {
			case !entry.IsDir() && m.MayBeSecret(path):
				found.secrets = append(found.secrets, path)
			case entry.IsDir() && entry.Name() != ".git" && !view.byName(path).tags.Any(Rebuildable|Cache|buildOutput):
				found.folders = append(found.folders, path)
			}
		}
		return found
	})
}

// searchedFolders returns the workspaces' folders, from the top down, after SearchForSecrets.
func (m *Machine) searchedFolders() []string {
	const most = 1000
	if !m.searches.Load() {
		return nil
	}
	folders := slices.Clone(m.roots())
	for i := 0; i < len(folders) && len(folders) < most; i++ {
		folders = append(folders, m.list(folders[i]).folders...)
	}
	return folders[:min(len(folders), most)]
}

// findPackages returns the folders of a monorepo that may have a .env of their own.
func (m *Machine) findPackages() (folders []string) {
	const most, deepest = 64, 3
	for _, root := range m.roots() {
		found := m.repos.At(root)
		if found == nil {
			continue
		}
		for _, entry := range found.Index().All() {
			name, depth := files.Base(entry.Name), strings.Count(entry.Name, "/")
			isPackage := strings.HasPrefix(name, ".env") || slices.Contains([]string{"package.json", "pyproject.toml", "Gemfile", "composer.json", "Dockerfile", "main.tf"}, name)
			if isPackage && depth > 0 && depth <= deepest && len(folders) < most {
				folders = append(folders, files.Parent(found.Path(entry.Name)))
			}
		}
	}
	return slices.Compact(folders)
}

func (m *Machine) dotenvAt(path string) dotenv.File {
	return m.dotenvs.Get(path, func(path string) dotenv.File {
		file, _ := dotenv.Read(path)
		return file
	})
}

// Dotenv returns the NAME=value settings of a .env file, for a script that sources it.
func (v *View) Dotenv(path string) []string {
	var env []string
	for _, entry := range v.dotenvAt(v.fileAt(v.Resolve(path, true)).disk) {
		env = append(env, entry.Key+"="+entry.Value)
	}
	return env
}
