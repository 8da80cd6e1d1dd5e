package policy

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"wicket/internal/files"
)

// settleTime lets an editor finish saving: many empty the file first, or rename it away.
const settleTime = 100 * time.Millisecond

// Watch calls reload when a file is saved, until ctx ends, and reports each change and each new fault. It returns at once.
func (s Sources) Watch(ctx context.Context, reload func() (changed bool, faults []error), report func(faults []error)) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		report([]error{fmt.Errorf("changes to rule files will not apply in this session: %w", err)})
		return
	}
	watched := s.watchFolders(watcher)
	go func() {
		defer watcher.Close()
		settled := time.NewTimer(settleTime) // a file may have changed since Open
		defer settled.Stop()
		var lastFaults []error
		for {
			select {
			case <-ctx.Done():
				return
			case event := <-watcher.Events:
				if slices.ContainsFunc(watched, func(path string) bool { return files.Within(path, event.Name) }) || files.Within(event.Name, string(s.admin())) {
					settled.Reset(settleTime)
				}
			case <-watcher.Errors: //nolint:errcheck // events were lost, whatever the cause
				settled.Reset(settleTime)
			case <-settled.C:
				watched = s.watchFolders(watcher)
				changed, faults := reload()
				if changed || fmt.Sprint(faults) != fmt.Sprint(lastFaults) {
					report(faults)
				}
				lastFaults = faults
			}
		}
	}()
}

// watchFolders watches the nearest existing folder of each file, since a save
// may replace the file itself, and returns the files.
func (s Sources) watchFolders(watcher *fsnotify.Watcher) []string {
	list, _ := s.admin().RuleFiles() // a reload reports the fault
	var admins []string
	for _, f := range list {
		admins = append(admins, f.Path)
	}
	anyDropIn := filepath.Join(s.admin().DropIns(), "*")
	paths := slices.Concat(admins, []string{s.admin().MainFile(), anyDropIn, s.UserFile(), s.ProjectFile(), s.signatureFile(), s.trustFile()}, s.Files)
	for _, path := range paths {
		if actual := files.Real(path); actual != path {
			paths = append(paths, actual)
		}
	}
	for _, path := range paths {
		dir := filepath.Dir(path)
		for watcher.Add(dir) != nil && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
	return paths
}
