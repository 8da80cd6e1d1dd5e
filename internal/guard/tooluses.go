package guard

import (
	"slices"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A toolUse is one use of a tool, from the hook before it to the hook after it.
type toolUse struct {
	call         *toolCall // nil for a quiet tool
	key          string
	conversation string
	script, dir  string // of a shell command
	effects      []action.Effect
	until        time.Time
	relayed      bool // a shim has taken the call over, and ends it
	ended        bool
}

// toolUses are the tools that are running, oldest first. Not every agent reports one that failed, so they also expire.
type toolUses struct {
	mu     sync.Mutex
	open   []*toolUse
	hooked bool // the session's own hooks have been heard from, so they report every tool
}

// change runs f on the uses, once the expired ones have ended.
func (u *toolUses) change(now time.Time, f func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.open = slices.DeleteFunc(u.open, func(old *toolUse) bool {
		expired := now.After(old.until)
		if expired {
			old.end()
		}
		return expired
	})
	f()
}

func (u *toolUses) newest(test func(*toolUse) bool) *toolUse {
	for _, open := range slices.Backward(u.open) {
		if test(open) {
			return open
		}
	}
	return nil
}

func (u *toolUses) endAll() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, open := range u.open {
		open.end()
	}
	u.open = nil
}

func (u *toolUse) end() {
	if !u.ended && !u.relayed && u.call != nil {
		u.call.End()
	}
	u.ended = true
}

// atWork returns the calls of the tools that the agent is carrying out by itself. What the kernel
// sees the agent do meanwhile is their work, so it is neither asked about nor logged a second time.
func (u *toolUses) atWork() (calls []*toolCall) {
	now := time.Now()
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, open := range u.open {
		if open.call != nil && open.script == "" && !open.ended && now.Before(open.until) {
			calls = append(calls, open.call)
		}
	}
	return calls
}

// readsForItself is true of the agent's own read of a file that no running tool could be after. Agents look at
// a file before they call the hook about it, and load their settings again. The hook judges what the model asks for.
func (u *toolUses) readsForItself(a *action.Action) bool {
	if a.Depth != action.AtEffect || !a.Actor.Agent || len(a.Effects) != 1 || a.Effects[0].Op != action.Read {
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.hooked && u.newest(func(open *toolUse) bool {
		leadsThere := func(e action.Effect) bool { return files.Within(a.Effects[0].Target, e.Target) }
		return !open.ended && (len(open.effects) == 0 || slices.ContainsFunc(open.effects, leadsThere))
	}) == nil
}
