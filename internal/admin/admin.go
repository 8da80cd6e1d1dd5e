// Package admin finds the administrator's files, and says which of them count.
package admin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"wicket/internal/files"
)

// A Folder holds an administrator's files.
type Folder string

// System is the one that wicket reads. No variable or flag moves it.
const System Folder = "/etc/wicket"

// MainFile returns where the first rules are, or would be.
func (f Folder) MainFile() string { return filepath.Join(string(f), "rules.toml") }

// DropIns returns the folder of further rule files.
func (f Folder) DropIns() string { return filepath.Join(string(f), "rules.d") }

// Agents returns the folder of agent profiles.
func (f Folder) Agents() string { return filepath.Join(string(f), "agents") }

// RuleFiles returns the files that count, the last on top, and a sentence on each that is there and does not.
func (f Folder) RuleFiles() (honoured, ignored []string, err error) {
	_, err = os.Lstat(string(f))
	if files.Missing(err) {
		return nil, nil, nil
	}
	paths, err := f.candidates()
	if err != nil {
		return nil, nil, Unreadable(err)
	}
	for _, path := range paths {
		doubt, err := Doubt(path)
		switch {
		case err != nil:
			return nil, nil, Unreadable(err)
		case doubt != "":
			ignored = append(ignored, path+" is not in force: "+doubt)
		default:
			honoured = append(honoured, path)
		}
	}
	return honoured, ignored, nil
}

func (f Folder) candidates() (paths []string, err error) {
	_, err = os.Lstat(f.MainFile())
	if !files.Missing(err) {
		paths = append(paths, f.MainFile())
	}
	entries, err := os.ReadDir(f.DropIns())
	if err != nil && !files.Missing(err) {
		return nil, err
	}
	for _, entry := range entries {
		// Editors and configuration managers keep their drafts under hidden names.
		if strings.HasSuffix(entry.Name(), ".toml") && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(f.DropIns(), entry.Name()))
		}
	}
	return paths, nil
}

// InForce reports whether there are rules of an administrator. Those that cannot be read count.
func (f Folder) InForce() bool {
	honoured, _, err := f.RuleFiles()
	return honoured != nil || err != nil
}

// Unreadable words a failure to read the administrator's rules, without which nothing may start.
func Unreadable(err error) error {
	return fmt.Errorf("the administrator's rules cannot be read: %w; ask for them to be made readable by everyone", err)
}
