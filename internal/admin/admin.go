// Package admin finds the administrator's files, and says which of them count.
package admin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

// A File is one of the administrator's rule files. It counts if it has neither a doubt nor an error.
type File struct {
	Path  string
	Doubt string // how someone other than root could have decided what it says
	Err   error
}

// RuleFiles returns the files, the last on top, and why there may be more.
// A file that counted earlier stays in the list unless root is known to have removed it.
func (f Folder) RuleFiles(earlier ...string) (list []File, err error) {
	_, err = os.Lstat(string(f))
	if files.Missing(err) && earlier == nil {
		return nil, nil
	}
	dropIns, err := f.listDropIns()
	dropIns = slices.DeleteFunc(append(dropIns, earlier...), func(path string) bool { return path == f.MainFile() })
	slices.Sort(dropIns)
	for _, path := range slices.Insert(slices.Compact(dropIns), 0, f.MainFile()) {
		file, isThere := examine(path)
		if !isThere && slices.Contains(earlier, path) {
			file.Doubt = doubtOfRemoval(path)
		}
		if isThere || file.Doubt != "" {
			list = append(list, file)
		}
	}
	return list, err
}

func (f Folder) listDropIns() (paths []string, err error) {
	entries, err := os.ReadDir(f.DropIns())
	if err != nil {
		return nil, faultAt(f.DropIns(), err)
	}
	for _, entry := range entries {
		if isDropIn(entry.Name()) {
			paths = append(paths, filepath.Join(f.DropIns(), entry.Name()))
		}
	}
	return paths, nil
}

// isDropIn is false of hidden names, under which editors and configuration managers keep their drafts.
func isDropIn(name string) bool {
	return strings.HasSuffix(name, ".toml") && !strings.HasPrefix(name, ".")
}

func examine(path string) (file File, isThere bool) {
	doubt, err := Doubt(path)
	if err == nil {
		return File{Path: path, Doubt: doubt}, true
	}
	err = faultAt(path, err)
	return File{Path: path, Err: err}, err != nil
}

// faultAt words a failed look at a path. It returns nil if nothing is there.
func faultAt(path string, err error) error {
	if !files.Missing(err) {
		return Unreadable(err)
	}
	if link := files.Dangling(path); link != "" {
		return fmt.Errorf("the administrator's rules cannot be read: the link %s leads nowhere; ask for it to be mended or removed", link)
	}
	return nil
}

// doubtOfRemoval says how someone other than root could have removed a file, or returns "".
func doubtOfRemoval(path string) string {
	for {
		path = files.Parent(path)
		doubt, err := Doubt(path)
		if !files.Missing(err) {
			return doubt
		}
	}
}

// Strays says what looks like a rules file here, and is not read.
func (f Folder) Strays() (remarks []string) {
	for _, dir := range []string{string(f), f.DropIns()} {
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			remarks = append(remarks, dir+" is ignored: it is not a folder")
		}
		entries, _ := os.ReadDir(dir) // RuleFiles reports the fault
		for _, entry := range entries {
			name := entry.Name()
			path := filepath.Join(dir, name)
			isRead := path == f.MainFile() || dir == f.DropIns() && isDropIn(name)
			if !isRead && !strings.HasPrefix(name, ".") && (dir == f.DropIns() || strings.EqualFold(filepath.Ext(name), ".toml")) {
				remarks = append(remarks, fmt.Sprintf("%s is ignored: only %s and %s/*.toml are read", path, f.MainFile(), f.DropIns()))
			}
		}
	}
	return remarks
}

// InForce reports whether there are rules of an administrator. Those that cannot be read count.
func (f Folder) InForce() bool {
	list, err := f.RuleFiles()
	return err != nil || slices.ContainsFunc(list, func(file File) bool { return file.Doubt == "" })
}

// Unreadable words a failure to read the administrator's rules, without which nothing may start.
func Unreadable(err error) error {
	return fmt.Errorf("the administrator's rules cannot be read: %w; ask for them to be made readable by everyone", err)
}
