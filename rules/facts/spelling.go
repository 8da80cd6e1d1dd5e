package facts

import (
	"slices"
	"strings"
	"unicode"

	"wicket/internal/action"
	"wicket/internal/files"
)

// IgnoresCase reports whether home or the project is on a disk that takes .ENV for .env, as macOS does by default.
func (m *Machine) IgnoresCase() bool { return m.ignoresCase() }

func (m *Machine) findIgnoresCase() bool {
	return slices.ContainsFunc(append([]string{m.config.Dir, action.Getenv(m.config.Env, "HOME")}, m.config.Workspaces...), func(dir string) bool {
		// Asking for the folder itself is cheapest. A project may also be the top of a disk.
		return dir != "" && (hasTwin(m.absolute(dir)) || dir == m.config.Dir && hasTwin(dir+"/.git"))
	})
}

// hasTwin reports whether the last name with letters in a path also leads there in the other case.
func hasTwin(path string) bool {
	for ; len(path) > 1 && path[0] == '/'; path = files.Parent(path) {
		name := files.Base(path)
		if twin := strings.Map(otherCase, name); twin != name {
			_, found := files.Lstat(files.Join(files.Parent(path), twin))
			return found && len(listSpellings(files.Parent(path))[folded(name)]) < 2
		}
	}
	return false
}

func otherCase(letter rune) rune {
	if unicode.IsUpper(letter) {
		return unicode.ToLower(letter)
	}
	return unicode.ToUpper(letter)
}

// folded goes by way of capitals, since the disks take ſ for s.
func folded(name string) string {
	return strings.Map(func(letter rune) rune { return unicode.ToLower(unicode.ToUpper(letter)) }, name)
}

// asOnDisk spells as much of a resolved path as exists in the way that its folders list it.
func (m *Machine) asOnDisk(path string) string {
	if !m.ignoresCase() || len(path) < 2 || path[0] != '/' {
		return path
	}
	done := ""
	for at := 0; at < len(path); at = nameEnd(path, at) {
		name := path[at+1 : nameEnd(path, at)]
		listed := m.spellings.Get(done+"/.", listSpellings)[folded(name)]
		if listed != nil && !slices.Contains(listed, name) {
			// A folder on the way may be on a disk that does tell them apart.
			if _, found := files.Lstat(done + "/" + name); found {
				name = listed[0]
			}
		}
		done += "/" + name
	}
	return done
}

func listSpellings(dir string) map[string][]string {
	entries, _ := files.ReadDir(dir)
	spellings := make(map[string][]string, len(entries))
	for _, entry := range entries {
		key := folded(entry.Name())
		spellings[key] = append(spellings[key], entry.Name())
	}
	return spellings
}
