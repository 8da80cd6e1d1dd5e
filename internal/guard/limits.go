package guard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/action"
)

// An approval is a request that was released, while its action runs.
type approval struct {
	request      string
	dir          string
	started      time.Time
	promisesCopy bool // its card said that it could be undone

	mu      sync.Mutex
	limits  action.Limits
	touched map[string]bool
	bytes   int64
	stopped int // the exit status, once a person has said no to going on
}

func newApproval(request, dir string, limits action.Limits) *approval {
	return &approval{request: request, dir: dir, started: time.Now(), limits: limits, touched: map[string]bool{}}
}

// limited reports whether the approval has stop conditions.
func (a *approval) limited() bool {
	if a == nil {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.limits.MaxFiles > 0 || a.limits.MaxBytes > 0 || a.limits.MaxSeconds > 0 || len(a.limits.Only) > 0
}

// spend counts an action against the stop conditions, and names the one that it would pass.
func (a *approval) spend(j *judged) (reached string) {
	if !a.limited() {
		return ""
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	limits, files, bytes := a.limits, len(a.touched), a.bytes
	if j.Depth == action.AtEffect {
		for _, effect := range j.Effects {
			path := cmp.Or(effect.To, effect.Target)
			if info, err := os.Lstat(path); err == nil && !info.IsDir() && !a.touched[path] {
				if !a.allows(path) {
					return fmt.Sprintf("%s is outside `only %s`", path, action.Quote(limits.Only))
				}
				a.touched[path], a.bytes = true, a.bytes+info.Size()
			}
		}
		files, bytes = len(a.touched), a.bytes
	} else if unwatched(j.Action, j.verdict) { // its files cannot be counted as they go, so they are counted first
		for _, finding := range j.verdict.Asking() {
			for _, target := range finding.Targets {
				files, bytes = files+target.Files, bytes+target.Bytes
			}
		}
	}
	switch {
	case limits.MaxFiles > 0 && files > limits.MaxFiles:
		return fmt.Sprintf("this goes past `max_files %d`", limits.MaxFiles)
	case limits.MaxBytes > 0 && bytes > limits.MaxBytes:
		return fmt.Sprintf("this goes past `max_bytes %d`", limits.MaxBytes)
	case limits.MaxSeconds > 0 && time.Since(a.started) > time.Duration(limits.MaxSeconds)*time.Second:
		return fmt.Sprintf("it has run past `max_seconds %d`", limits.MaxSeconds)
	}
	return ""
}

// allows matches a path, or a folder above it, as written from the command's directory. A bare pattern matches any name.
func (a *approval) allows(path string) bool {
	return len(a.limits.Only) == 0 || slices.ContainsFunc(a.limits.Only, func(pattern string) bool {
		if doublestar.MatchUnvalidated(pattern, filepath.Base(path)) {
			return true
		}
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(a.dir, pattern)
		}
		return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
	})
}

// askAtLimit pauses an approved action that has reached a stop condition. A yes lifts the conditions.
func (sc *scope) askAtLimit(ctx context.Context, j *judged, reached string) action.Decision {
	a := j.approval
	a.mu.Lock()
	stopped := a.stopped
	a.mu.Unlock()
	if stopped != 0 {
		return action.Decision{Exit: stopped}
	}
	note := fmt.Sprintf("Paused at a stop condition of %s: %s.", a.request, reached)
	verdict := j.verdict
	verdict.Findings = append([]action.Finding{{
		Level: action.L2, Rule: "wicket.stop-condition", Title: "go past its own stop condition", Effects: j.Effects,
		Reason: note, Impact: "The rest of what was approved runs with no stop condition.", Undoable: j.verdict.Undoable(),
		Safer: []string{"Stop here, and look at what is left."}, Questions: []string{"Did you expect it to reach this far?"},
	}}, verdict.Findings...)
	q := sc.question(j, verdict)
	q.Note = note
	decision := sc.guard.asker.decide(ctx, q)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stopped = decision.Exit
	if decision.Run {
		a.limits = action.Limits{}
	}
	return decision
}
