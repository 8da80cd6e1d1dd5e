package guard

import (
	"os"
	"slices"
	"sync"
	"time"

	"wicket/internal/action"
)

// loadTime is how long an agent may go on opening a file that it loads at start. Some do so again as they relaunch.
const loadTime = 5 * time.Second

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
	return err == nil && info.ModTime().Before(s.began) && time.Since(first.(time.Time)) < loadTime
}
