// Package preview works out the change that a request would make, as a diff for its card.
package preview

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/secrets"
)

// What one preview holds at most.
const (
	mostFiles   = 20
	mostBytes   = 64 << 10
	largestFile = 1 << 20
)

// A Maker makes previews for one project.
type Maker struct {
	Short func(path string) string
	Mask  func(path string, before, after []byte) (_, _ []byte)
}

// A draft is a preview that is being written.
type draft struct {
	Maker
	diff    strings.Builder
	partial bool
}

// Of returns the preview of what a verdict asks about an action, or nil if wicket does not know the change.
func (m Maker) Of(a *action.Action, verdict action.Verdict) *action.Preview {
	d, call := &draft{Maker: m}, ""
	if a.Depth == action.AtTool {
		call = d.edit(a)
	}
	if call == "" {
		d.losses(verdict)
	}
	if d.diff.Len() == 0 {
		return nil
	}
	return &action.Preview{Diff: d.diff.String(), Call: call, Partial: d.partial || call != "" && secrets.HasMask([]byte(d.diff.String()))}
}

// losses compares each file that would go with what git has of it.
func (d *draft) losses(verdict action.Verdict) {
	shown := map[string]bool{}
	for _, finding := range verdict.Asking() {
		for _, loss := range finding.Losses {
			if shown[loss.Path] || loss.Path == "" {
				continue
			}
			if loss.Committed == nil || len(shown) == mostFiles {
				d.partial = true
				continue
			}
			shown[loss.Path] = true
			if stamp, _ := files.Lstat(loss.Path); stamp.IsRegular() {
				now, _ := files.ReadStart(loss.Path, largestFile+1)
				d.compare(loss.Path, now, []byte(loss.Committed()))
			}
		}
	}
}

func (d *draft) compare(path string, before, after []byte) {
	if bytes.Equal(before, after) {
		return
	}
	if max(len(before), len(after)) > largestFile || bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		d.partial = true
		return
	}
	before, after = d.Mask(path, before, after)
	old, changed := d.name(path), d.name(path)
	if len(before) == 0 {
		old = ""
	} else if len(after) == 0 {
		changed = ""
	}
	d.write(udiff.Unified(cmp.Or(old, "/dev/null"), cmp.Or(changed, "/dev/null"), string(before), string(after)))
}

// name is a file's name for a header, where a line break would let it pass for part of the diff.
func (d *draft) name(path string) string {
	if name := d.Short(path); !strings.ContainsAny(name, "\n\t") {
		return name
	}
	return fmt.Sprintf("%q", d.Short(path))
}

// write adds as many whole lines as there is room for.
func (d *draft) write(text string) {
	if room := mostBytes - d.diff.Len(); len(text) > room {
		text, d.partial = text[:strings.LastIndexByte(text[:room], '\n')+1], true
	}
	d.diff.WriteString(text)
}
