package session

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A cover is a finding that was settled, so that deeper levels do not ask about what it names.
type cover struct {
	action.Finding
	depth       action.Depth
	until       time.Time
	approval    *approval // nil if it ran as L1, or was refused
	running     bool      // it is on the scope of the approved program itself, not of a script around it
	refusedWith int       // the exit status, if it was

	mu    sync.Mutex
	paths []string // real paths, each with all beneath it; one ending in /* is a folder's own files
}

func newCover(finding action.Finding, depth action.Depth, until time.Time) *cover {
	return &cover{Finding: finding, depth: depth, until: until, paths: pathsOf(&finding)}
}

// inherited is false of an answer about one process's effects.
func (c *cover) inherited() bool { return c.depth != action.AtEffect }

// pathsOf returns the files that a finding is about.
func pathsOf(f *action.Finding) (paths []string) {
	for _, target := range f.Targets {
		if target.Kind == action.Path {
			paths = append(paths, target.Identity)
		}
	}
	if len(f.Targets) > 0 {
		return paths
	}
	for _, effect := range f.Effects {
		if effect.To != "" && !effect.Unknown {
			paths = append(paths, effect.To)
		} else if filepath.IsAbs(effect.Target) && !effect.Unknown {
			paths = append(paths, effect.Target)
		}
	}
	return paths
}

// covers reports whether a finding at a deeper level is only what this one already said.
func (c *cover) covers(f *action.Finding, a *action.Action) bool {
	switch {
	case f.Block:
		return false
	case c.approval == nil && c.refusedWith == 0:
		return f.Level == action.L2 && c.coversFiles(f)
	case c.running && c.Elevates:
		return true // its card said that what it does is unwatched
	case f.Level > c.Level:
		return false
	case isConnect(a):
		return c.reaches(a.Effects[0].Target)
	}
	return c.sameRule(f) || c.coversFiles(f) || c.coversSystem(f)
}

// sameRule is true of the same rule's word on the same command and targets.
func (c *cover) sameRule(f *action.Finding) bool {
	if f.Rule != c.Rule || len(c.Effects) == 0 && f.Command != c.Command && !c.Partial {
		return false
	}
	for _, target := range f.Targets {
		same := func(t action.Target) bool { return t.Kind == target.Kind && t.Identity == target.Identity }
		if !slices.ContainsFunc(c.Targets, same) && (target.Kind != action.Path || !c.holds(target.Identity)) && (target.Kind != action.Resource || !c.Partial) {
			return false
		}
	}
	return true
}

// reaches is true of a host that the finding named, and of any for the program that was approved to work on production.
func (c *cover) reaches(host string) bool {
	return c.running && !c.Reveals || slices.ContainsFunc(c.Effects, func(e action.Effect) bool { return e.Target == host }) ||
		slices.ContainsFunc(c.Targets, func(t action.Target) bool { return t.Kind == action.Host && t.Name == host })
}

// coversFiles is true where this finding's effects on its files are carried out by the other's.
func (c *cover) coversFiles(f *action.Finding) bool {
	paths := pathsOf(f)
	if len(paths) == 0 || len(f.Effects) == 0 || c.depth == action.AtEffect && f.Rule != c.Rule {
		return false
	}
	for _, effect := range f.Effects {
		if !c.carriedOutBy(effect.Op) {
			return false
		}
	}
	for _, path := range paths {
		if !c.holds(path) && !c.adopts(path) {
			return false
		}
	}
	return true
}

// names reports whether one process's effects fall under this finding's paths, whatever their own verdict.
func (c *cover) names(effects []action.Effect) bool {
	last := effects[len(effects)-1]
	return c.carriedOutBy(last.Op) && c.holds(cmp.Or(last.To, last.Target))
}

func (c *cover) carriedOutBy(op action.Op) bool {
	return slices.ContainsFunc(c.Effects, func(named action.Effect) bool {
		switch named.Op {
		case action.Send:
			return op == action.Read || op == action.Send
		case action.Append:
			return op == action.Append || op == action.Create
		case action.Create, action.Edit, action.Overwrite, action.Copy, action.Rename, action.Link:
			// Programs replace a file in many ways: in place, by rename, or by deleting it first.
			return op != action.Read && op != action.Send || named.Op == action.Edit && op == action.Read
		}
		return op == named.Op
	})
}

func (c *cover) holds(path string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.paths, func(root string) bool {
		if folder, ownFiles := strings.CutSuffix(root, "/*"); ownFiles {
			return filepath.Dir(path) == folder
		}
		return files.Within(path, root)
	})
}

// adopts takes in the draft that an editor makes beside a file to rename over it, and a missing folder above the file.
func (c *cover) adopts(path string) bool {
	if _, err := os.Lstat(path); !os.IsNotExist(err) || !c.carriedOutBy(action.Create) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.paths, func(root string) bool { return files.Within(root, path) }) {
		return true
	}
	draftOf := func(root string) bool { return filepath.Dir(root) == filepath.Dir(path) && isDraftName(path, root) }
	if !slices.ContainsFunc(c.paths, draftOf) {
		return false
	}
	c.paths = append(c.paths, path)
	return true
}

// isDraftName tells .bashrc.tmp.41 and sedX4k2Qa from .zshrc, which an approval for .bashrc must not let anyone create.
func isDraftName(path, of string) bool {
	name := filepath.Base(path)
	return strings.Contains(name, filepath.Base(of)) || strings.Contains(name, "tmp") || !strings.Contains(name, ".")
}

// coversSystem is true of what an approved package manager or service command does to the system's own files.
// Such a command names none, and its card speaks of the system as a whole.
func (c *cover) coversSystem(f *action.Finding) bool {
	return c.running && len(c.Effects) == 0 && f.Level == action.L2 && c.approval.onSystem(f)
}
