package guard

import (
	"os"
	"slices"
	"sync"
	"time"

	"wicket/internal/action"
)

const (
	startTime = time.Minute     // how soon an agent opens a file that it loads at start
	loadTime  = 5 * time.Second // and for how long it may go on opening it: some do so again as they relaunch
)

// startup tells an agent's loading of its own keys, from a file such as .env, from the model's reading of that file.
type startup struct {
	began  time.Time
	opened sync.Map // when each file was first opened
}

// loads is true of the agent's first opens of one of these files, if it was there to load when the session began.
func (s *startup) loads(a *action.Action, paths []string) bool {
	if a.Depth != action.AtEffect || !a.Actor.Agent || len(a.Effects) != 1 || a.Effects[0].Op != action.Read || !slices.Contains(paths, a.Effects[0].Target) {
		return false
	}
	info, err := os.Stat(a.Effects[0].Target)
	first, _ := s.opened.LoadOrStore(a.Effects[0].Target, time.Now())
	return err == nil && info.ModTime().Before(s.began) && first.(time.Time).Sub(s.began) < startTime && time.Since(first.(time.Time)) < loadTime
}
