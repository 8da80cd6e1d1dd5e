package timeline

import (
	"strings"

	"wicket/internal/action"
)

const onlyCopy = "it may hold the only copy of your work on a file that is left"

// keepCopiesOfWhatStays leaves the files to which a step moved or copied lines that cannot go back to where they came from.
func (p *Plan) keepCopiesOfWhatStays() {
	stranded := map[string]bool{}
	for _, t := range p.tracks {
		if !t.stuck || t.worth < action.Work {
			continue
		}
		kept := t.want.lines()
		if t.left != "" {
			kept = t.now.lines()
		}
		for _, v := range t.unapplied {
			for line := range v.lines() {
				stranded[line] = stranded[line] || !kept[line]
			}
		}
	}
	for _, t := range p.tracks {
		if len(stranded) == 0 || !t.changes() || t.left != "" {
			continue
		}
		kept := t.want.lines()
		for line := range t.now.lines() {
			if stranded[line] && !kept[line] {
				t.leave(onlyCopy, true)
			}
		}
	}
}

// lines returns those of a small file that are not blank.
func (v *version) lines() map[string]bool {
	if v.Kind != File || v.Size > smallFile || !v.readable() {
		return nil
	}
	content, _ := v.bytes() // a copy that cannot be read is named where it is needed
	lines := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" {
			lines[line] = true
		}
	}
	return lines
}
