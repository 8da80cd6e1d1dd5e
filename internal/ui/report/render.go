package report

import (
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"wicket/internal/plain"
	"wicket/rules/facts"
)

const (
	labelWidth = 11
	// leastText is the fewest columns that a line's text gets beside its command.
	leastText = 20
)

// A Screen is the room that a report has. With no Rows it is shown in full.
type Screen struct {
	Columns, Rows int
	Colour        bool
}

// Render lays the report out. Only wicket's own labels start in the first column, and all other text is escaped.
func (r *Report) Render(screen Screen) string {
	sections, nothing := r.Sections()
	head := screen.wrapped("", fmt.Sprintf("%s in %s, session %s", plain.Line(r.Agent), plain.Line(Homeless(r.Project)), r.ID))
	head = append(head, screen.wrapped("", r.Headline()+".")...)
	var foot []string
	if nothing != "" {
		foot = screen.wrapped("None", nothing)
	}
	if len(r.Files)+len(r.Outside)+len(r.Commits) > 0 {
		foot = append(foot, screen.wrapped("Go back", "wicket undo --since start --session "+r.ID)...)
	}
	room := screen.Rows - len(head) - len(foot)
	for _, s := range sections {
		room -= len(screen.line(s.Label, s.Lead))
	}
	if screen.Rows == 0 || room > len(sections) {
		head, room = append(head, ""), room-1
	}
	rows := head
	for i, shown := range share(sections, room, screen) {
		s := sections[i]
		lead := screen.line(s.Label, s.Lead)
		lead[0] = screen.paint(s.Warning, s.Label) + lead[0][len(s.Label):]
		rows = append(rows, lead...)
		for _, line := range s.Lines[:shown] {
			rows = append(rows, screen.line("", Line{"  " + line.Text, line.Command})...)
		}
	}
	return strings.Join(append(rows, foot...), "\n") + "\n"
}

// share deals the spare rows out among the sections, a line at a time, and returns how many lines each shows.
func share(sections []Section, room int, screen Screen) []int {
	shown := make([]int, len(sections))
	for dealt := true; dealt; {
		dealt = false
		for i, s := range sections {
			if shown[i] == len(s.Lines) {
				continue
			}
			next := s.Lines[shown[i]]
			if rows := len(screen.line("", Line{"  " + next.Text, next.Command})); rows <= room || screen.Rows == 0 {
				shown[i], room, dealt = shown[i]+1, room-rows, true
			}
		}
	}
	return shown
}

// line puts a command at the right, whole, and cuts the text to fit. In full, or with no room, the command gets a row of its own.
func (s Screen) line(label string, line Line) []string {
	margin, text := fmt.Sprintf("%-*s", labelWidth, label), plain.Line(line.Text)
	room := s.Columns - labelWidth
	beside := room - len(line.Command) - 2
	switch width := ansi.StringWidth(text); {
	case line.Command != "" && (width <= beside || beside >= leastText && s.Rows > 0):
		text = ansi.Truncate(text, beside, "…")
		return []string{margin + text + strings.Repeat(" ", beside-ansi.StringWidth(text)+2) + line.Command}
	case s.Rows > 0:
		text = ansi.Truncate(text, room, "…")
	}
	if line.Command == "" {
		return []string{margin + text}
	}
	return []string{margin + text, strings.Repeat(" ", max(s.Columns-len(line.Command), 2)) + line.Command}
}

func (s Screen) wrapped(label, text string) []string {
	indent := 0
	if label != "" {
		indent = labelWidth
	}
	rows := strings.Split(ansi.Wrap(text, max(s.Columns-indent, leastText), ""), "\n")
	for i := range rows {
		rows[i], label = fmt.Sprintf("%-*s", indent, label)+rows[i], ""
	}
	return rows
}

func (s Screen) paint(warning bool, label string) string {
	switch {
	case !s.Colour:
		return label
	case warning:
		return "\x1b[1;33m" + label + "\x1b[m"
	}
	return "\x1b[1m" + label + "\x1b[m"
}

// Homeless writes the home folder at the start of a path as ~.
func Homeless(path string) string {
	home, err := os.UserHomeDir()
	if rest, within := strings.CutPrefix(path, home+"/"); err == nil && within {
		return "~/" + rest
	}
	return path
}

// Brief is the report in one line of counts, which holds no text of the agent's.
func (r *Report) Brief() string {
	parts := []string{facts.Count(r.Calls, "call")}
	if r.Asked > 0 {
		parts = append(parts, fmt.Sprint(r.Asked, " asked"))
	}
	sections, _ := r.Sections()
	for _, s := range sections {
		if s.brief != "" {
			parts = append(parts, s.brief)
		}
	}
	return strings.Join(parts, ", ")
}
