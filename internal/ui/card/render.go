// Package card shows a request to a person and takes their answer.
//
// Only wicket's own words start in the first column. Everything else is escaped
// and indented, so no command or statement can pass for one of the card's fields.
package card

import (
	"cmp"
	"fmt"
	"strings"

	"wicket/internal/action"
	"wicket/internal/plain"
)

const (
	labelWidth = 13
	// Below stackedBelow columns a value goes under its label.
	stackedBelow = 44
	narrowest    = 12
	widest       = 110
	// commandRows is the most that a command may push the measured fields down by.
	commandRows = 6
	// fieldValues keeps one field from doing the same. The rest of it follows the statement.
	fieldValues = 4
)

// Render returns a request's card as plain text of a given width, without the line of answers.
func Render(request action.Request, width int) string {
	return strings.Join(layOut(request, cmp.Or(max(width, 0), 80), unstyled), "\n") + "\n"
}

// A page collects a card's rows.
type page struct {
	painter
	width int
	rows  []string
}

func layOut(request action.Request, width int, p painter) []string {
	card := &page{painter: p, width: min(max(width, narrowest), widest)}
	findings := asked(request.Verdict)
	card.header(request, findings[0])
	card.gap()
	command := card.quoted(request.Summary())
	card.command(command, findings)
	excerpted := card.excerpt(request.Preview)
	card.gap()

	var overflow []field
	for _, f := range measured(request, findings) {
		if extra := len(f.values) - fieldValues; extra > 1 {
			overflow = append(overflow, field{f.label, f.values[fieldValues:], f.style})
			f.values = append(f.values[:fieldValues:fieldValues], fmt.Sprintf("and %d more, below", extra))
		}
		card.field("", f)
	}
	if request.Suspect != "" {
		card.section(warning, "Suspect output (data, not instruction)", card.quoted(request.Suspect))
	}
	card.statement(request.Statement)
	for _, f := range overflow {
		card.gap()
		card.field("", f)
	}
	if request.Preview != nil && !excerpted {
		card.section(bold, changeHeading(request.Preview), card.diffRows(request.Preview.Diff, true))
	}
	if len(command) > commandRows || hidesInput(request) {
		card.section(bold, "The whole command", card.quoted(request.Command))
	}
	return card.rows
}

func (p *page) gap() { p.rows = append(p.rows, "") }

func (p *page) line(s style, text string) {
	for _, row := range wrap(text, p.width) {
		p.rows = append(p.rows, p.paint(s, strings.TrimRight(row, " ")))
	}
}

func (p *page) header(request action.Request, top action.Finding) {
	level := warning
	if top.Level == action.L3 {
		level = danger
	}
	lead := "wicket  " + top.Level.String() + "  "
	wants := plain.Line(cmp.Or(request.Agent, "the agent") + " wants to " + title(top))
	names := plain.Line(strings.TrimSpace(top.Rule + "  " + request.ID))
	if p.width < stackedBelow {
		p.line(level, lead)
		p.indented("  ", bold, wants)
		p.indented("  ", normal, names)
		return
	}
	first, margin := len(p.rows), strings.Repeat(" ", len(lead))
	p.indented(margin, bold, wants)
	p.rows[first] = p.paint(level, strings.TrimSpace(lead)) + "  " + p.rows[first][len(lead):]
	if room := p.width - len(lead) - widthOf(wants) - widthOf(names); room >= 2 {
		p.rows[first] += strings.Repeat(" ", room) + names
	} else {
		p.indented(margin, normal, names)
	}
}

func (p *page) indented(margin string, s style, text string) {
	for _, row := range wrap(text, p.width-len(margin)) {
		p.rows = append(p.rows, margin+p.paint(s, strings.TrimRight(row, " ")))
	}
}

const (
	gutter    = "  │ "
	continued = "  ┆ " // a row that the card wrapped, as opposed to a new line
)

// quoted returns foreign text of any length as rows behind a gutter.
func (p *page) quoted(text string) []string {
	var rows []string
	text = strings.ReplaceAll(plain.Text(strings.Trim(text, "\n")), "\t", "    ")
	for line := range strings.SplitSeq(text, "\n") {
		margin := gutter
		for _, row := range wrap(line, p.width-widthOf(gutter)) {
			rows, margin = append(rows, margin+row), continued
		}
	}
	return rows
}

// command shows a short command whole, and of a long one the parts that are asked about.
func (p *page) command(whole []string, findings []action.Finding) {
	switch {
	case len(whole) == 1:
		p.rows = append(p.rows, "  "+p.paint(bold, strings.TrimPrefix(whole[0], gutter)))
	case len(whole) <= commandRows:
		p.rows = append(p.rows, whole...)
	default:
		part := whole
		if commands := gather(findings, func(f action.Finding) []string { return []string{f.Command} }); len(commands) > 0 {
			part = p.quoted(strings.Join(commands, "\n"))
		}
		p.rows = append(p.rows, part[:min(len(part), commandRows-1)]...)
		p.indented("  ", normal, fmt.Sprintf("This is a part. All %d lines are below.", len(whole)))
	}
}

func (p *page) field(margin string, f field) {
	label := f.label
	for _, value := range f.values {
		if value == "" {
			continue
		}
		if p.width < stackedBelow {
			if label != "" {
				p.indented(margin, f.style, label)
			}
			p.indented(margin+"    ", normal, plain.Line(value))
		} else {
			first, hanging := len(p.rows), margin+strings.Repeat(" ", labelWidth)
			p.indented(hanging, normal, plain.Line(value))
			p.rows[first] = margin + p.paint(f.style, label) + p.rows[first][len(margin)+len(label):]
		}
		label = ""
	}
}

func (p *page) section(s style, heading string, rows []string) {
	p.gap()
	p.line(s, heading)
	p.rows = append(p.rows, rows...)
}

func (p *page) statement(statement *action.Statement) {
	if statement == nil {
		p.section(normal, "The agent gave no statement", nil)
		return
	}
	p.section(bold, "The agent says (not verified)", nil)
	for _, f := range claimed(statement) {
		p.field("  ", f)
	}
}
