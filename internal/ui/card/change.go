package card

import (
	"fmt"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/ui/patch"
)

// excerptRows is the most that a change may push the measured fields down by.
const excerptRows = 6

func changeHeading(p *action.Preview) string {
	heading := "What would go, compared with the last commit"
	if p.Call != "" {
		heading = "The change"
	}
	if p.Partial {
		heading += " (in part)"
	}
	return heading
}

// hidesInput reports whether a tool's input holds more than the diff that stands for it.
func hidesInput(request action.Request) bool {
	return request.Preview != nil && request.Preview.Call != "" && request.Preview.Partial
}

// excerpt shows the start of a change under the command, and reports whether that is all of it.
// Files that only go whole get none: the impact names them.
func (p *page) excerpt(preview *action.Preview) (whole bool) {
	if preview == nil {
		return false
	}
	if preview.Call == "" && !slices.ContainsFunc(patch.Parse(preview.Diff), func(f patch.File) bool { return !f.Deleted }) {
		return false
	}
	rows := p.diffRows(preview.Diff, true)
	whole = len(rows) <= excerptRows && !preview.Partial
	if !whole {
		rows = p.diffRows(preview.Diff, false)
	}
	p.rows = append(p.rows, rows[:min(len(rows), excerptRows)]...)
	if more := len(rows) - excerptRows; more > 0 {
		p.indented("  ", normal, fmt.Sprintf("%d more lines. The whole diff is below.", more))
	}
	return whole
}

// diffRows returns a diff behind a gutter, with or without its unchanged lines.
func (p *page) diffRows(diff string, context bool) (rows []string) {
	add := func(s style, text string) {
		for _, row := range p.quoted(text) {
			rows = append(rows, row[:len(gutter)]+p.paint(s, row[len(gutter):]))
		}
	}
	for _, file := range patch.Parse(diff) {
		if file.Name != "" {
			add(bold, fmt.Sprintf("%s  +%d -%d", strings.ReplaceAll(file.Name, "\n", `\n`), file.Added, file.Removed))
		}
		for i, line := range file.Lines {
			switch {
			case line.Kind == patch.Added:
				add(added, "+ "+line.Text)
			case line.Kind == patch.Removed:
				add(removed, "- "+line.Text)
			case file.Name == "", context && line.Kind == patch.Same:
				add(normal, "  "+line.Text)
			case context && i > 0:
				add(normal, line.Text)
			}
		}
	}
	return rows
}
