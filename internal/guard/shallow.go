package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"wicket/internal/action"
)

// making is what a call has said that it writes, where no deeper level will see it do so.
type making struct {
	Since time.Time
	Paths []string // absent then, or made already
}

// expect notes the effects of a shallow action that is being released.
func (c *toolCall) expect(verdict action.Verdict) {
	// File times come from a clock that lags by up to a tick.
	const tick = 10 * time.Millisecond
	g := c.guard
	c.state.Lock()
	defer c.state.Unlock()
	if c.making.Since.IsZero() {
		c.making.Since = time.Now().Add(-tick)
	}
	for i := range verdict.Findings {
		for _, effect := range verdict.Findings[i].Effects {
			path := effect.Target
			switch effect.Op {
			case action.Create, action.Edit, action.Append, action.Overwrite:
			case action.Rename:
				g.noteMade(effect, false)
				fallthrough
			case action.Copy, action.Link:
				path = effect.To
			default:
				continue
			}
			if info, err := os.Lstat(path); !effect.Unknown && filepath.IsAbs(path) && (err != nil || !info.IsDir() && g.session.Made.Has(path, info)) {
				c.making.Paths = append(c.making.Paths, path)
			}
		}
	}
}

func (c *toolCall) expected() making {
	c.state.Lock()
	defer c.state.Unlock()
	return c.making
}

// noteMaking counts as made what has been written there since. A file that was only moved in is older.
func (g *Guard) noteMaking(m making) {
	left := 10_000
	for _, root := range m.Paths {
		folder, err := filepath.EvalSymlinks(filepath.Dir(root))
		if err != nil {
			continue
		}
		_ = filepath.WalkDir(filepath.Join(folder, filepath.Base(root)), func(path string, entry fs.DirEntry, err error) error {
			left--
			if err != nil || left < 0 {
				return fs.SkipAll
			}
			if info, err := entry.Info(); err == nil && info.ModTime().After(m.Since) {
				g.session.Made.Note(path)
			}
			return nil
		})
	}
}
