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
				changed := filepath.Clean(event.Name) // an entry of / comes with two slashes
				if slices.ContainsFunc(watched, func(path string) bool { return concerns(changed, path) }) {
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

// anyName stands for every file of a folder.
const anyName = "*"

func concerns(changed, path string) bool {
	return files.Within(path, changed) || files.Base(path) == anyName && files.Parent(path) == files.Parent(changed)
}

// watchFolders watches the nearest existing folder of each file and of each link on the way
// to it, since a save or a switch replaces the entry itself. It returns those files and links.
func (s Sources) watchFolders(watcher *fsnotify.Watcher) []string {
	admins := slices.Concat(files.Trail(s.admin().MainFile()), files.Trail(filepath.Join(s.admin().DropIns(), anyName)))
	list, _ := s.admin().RuleFiles() // a reload reports the fault
	for _, f := range list {
		admins = append(admins, files.Trail(f.Path)...)
	}
	paths := slices.Clone(admins)
	for _, path := range append([]string{s.UserFile(), s.ProjectFile(), s.signatureFile(), s.trustFile()}, s.Files...) {
		paths = append(paths, files.Trail(path)...)
	}
	watching := map[string]bool{}
	for i, path := range paths {
		for dir := path; dir != "/"; {
			dir = files.Parent(dir)
			watching[dir] = watching[dir] || watcher.Add(dir) == nil
			// Any folder above an administrator's file may be swapped, or get another owner.
			if watching[dir] && i >= len(admins) {
				break
			}
		}
	}
	for _, dir := range watcher.WatchList() {
		if !watching[dir] {
			_ = watcher.Remove(dir) // it may have gone already
		}
	}
	return paths
}
