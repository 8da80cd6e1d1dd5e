package rules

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

// Watch reloads the rules when a file is saved, until ctx ends. It returns at
// once. After each reload it calls report with nil, or with the reason that the
// last good rules stay.
func (e *Engine) Watch(ctx context.Context, report func(error)) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		report(fmt.Errorf("changes to rule files will not apply in this session: %w", err))
		return
	}
	watched := e.watchFolders(watcher)
	go func() {
		defer watcher.Close()
		settled := time.NewTimer(settleTime) // a file may have changed since Open
		defer settled.Stop()
		lastFault := ""
		for {
			select {
			case <-ctx.Done():
				return
			case event := <-watcher.Events:
				if slices.ContainsFunc(watched, func(path string) bool { return files.Within(path, event.Name) }) {
					settled.Reset(settleTime)
				}
			case <-watcher.Errors: //nolint:errcheck // events were lost, whatever the cause
				settled.Reset(settleTime)
			case <-settled.C:
				watched = e.watchFolders(watcher)
				changed, err := e.reload()
				if fault := fmt.Sprint(err); changed || fault != lastFault && (err != nil || lastFault != "") {
					report(err)
					lastFault = fault
				}
			}
		}
	}()
}

// watchFolders watches the nearest existing folder of each file, since a save
// may replace the file itself, and returns the files.
func (e *Engine) watchFolders(watcher *fsnotify.Watcher) []string {
	files := append(e.paths(), e.trustFile())
	for _, path := range files {
		if actual, err := filepath.EvalSymlinks(path); err == nil && actual != path {
			files = append(files, actual)
		}
	}
	for _, path := range files {
		dir := filepath.Dir(path)
		for watcher.Add(dir) != nil && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
	return files
}

func (e *Engine) reload() (changed bool, err error) {
	p, err := e.load()
	if err != nil || p.version == e.Version() {
		return false, err
	}
	if err := e.checkPatterns(p); err != nil {
		return false, err
	}
	e.machine.Learn(p.knowledge)
	e.policy.Store(p)
	return true, nil
}
