package facts

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

// A View is the machine as one action sees it: each effect applied changes
// what later ones mean. It is for one goroutine.
type View struct {
	*Machine
	*moment
	Action *action.Action
	// Git is where the git package notes what a script did to repositories.
	Git any
	// These are for the verdict.
	Changes []action.Change
	Notes   []action.Note
	Covers  []action.Reach
	Takes   []action.Secret
	noting  sync.Mutex // a walk has several goroutines
	repos   *repo.Reader

	known      func() *compiled
	quick      bool
	gaveUp     atomic.Bool
	spaces     []string // the workspaces, found on first need
	project    *repo.Repo
	spacesSure bool
	named      [2]namedPath
	walks      bool   // several goroutines share it
	lastJunk   string // the path that isJunk last said yes to
	overlay    *node
	wasRead    map[string]bool
	contexts   map[string]string
	swept      map[string]int // how many entries of home or the root the script deleted
}

// View starts a judgement of a. A quick view gives up rather than start git or walk a large tree.
func (m *Machine) View(a *action.Action, quick bool) *View {
	v := &View{Machine: m, Action: a, known: *m.known.Load(), quick: quick}
	v.moment = &m.lately
	if !v.observed() {
		v.moment = &moment{}
	}
	v.repos = m.repos.Asking(v.Slow, &v.folders)
	if a.Depth == action.AtScript {
		v.Notes = []action.Note{{Topic: readFiles}, {Topic: sweptSecrets}}
	}
	return v
}

// Repos returns the reader of git repositories.
func (v *View) Repos() *repo.Reader { return v.repos }

// GaveUp reports whether a quick view left something out. Its outcomes are then void.
func (v *View) GaveUp() bool { return v.gaveUp.Load() }

// Slow asks leave to do slow work. A quick view gives up instead.
func (v *View) Slow() bool {
	if v.quick {
		v.gaveUp.Store(true)
	}
	return !v.quick
}

// observed reports whether effects come from system calls, with their folders resolved.
func (v *View) observed() bool { return v.Action.Depth == action.AtEffect }

// spoken reports whether effects come from the model's own words.
func (v *View) spoken() bool {
	return v.Action.Depth != action.AtEffect && v.Action.Depth != action.AtProgram
}

func (v *View) env() []string {
	if v.Action.Env != nil {
		return v.Action.Env
	}
	return v.config.Env
}

// Short returns a path as a person would write it: from the workspace, or from ~.
func (m *Machine) Short(path string) string {
	if roots := m.roots(); len(roots) > 0 && files.Within(path, roots[0]) {
		if path == roots[0] {
			return files.Base(path)
		}
		return path[len(roots[0])+1:]
	}
	if files.Within(path, m.Home()) {
		return "~" + path[len(m.Home()):]
	}
	return path
}

// Cover adds files to what the verdict covers, at L2 unless the reach says more.
func (v *View) Cover(r action.Reach) {
	r.Kind, r.Level = action.Path, max(r.Level, action.L2)
	if v.Action.Depth != action.AtScript && !slices.ContainsFunc(v.Covers[max(len(v.Covers)-2, 0):], func(last action.Reach) bool { return reflect.DeepEqual(last, r) }) {
		v.Covers = append(v.Covers, r)
	}
}

// A moment holds what was just found out about folders. System calls share one, and any other action has its own.
type moment struct {
	marked, outDirs files.Recent[bool]
	folders         repo.Folders
}
