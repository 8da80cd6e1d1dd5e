package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"wicket/internal/timeline"
	"wicket/rules/facts"
)

// A Section is one topic of a report, in words.
type Section struct {
	Label   string `json:"label"`
	Lead    Line   `json:"lead"`
	Lines   []Line `json:"lines,omitempty"` // the most notable first
	Warning bool   `json:"warning,omitempty"`

	brief string // for the line at exit
	none  string // what to call it when there is nothing of it
}

// A Line is some text, and the command that shows more of it or acts on it.
type Line struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

func (s *Section) isEmpty() bool { return s.Lead.Text == "" }

// Sections returns the topics that have something to say, and a line that names the others.
func (r *Report) Sections() (sections []Section, nothing string) {
	var none []string
	for _, s := range []Section{
		r.waiting(), r.files(), r.undos(), r.discarded(), r.commits(), r.pushes(), r.outside(),
		r.hosts(), r.secrets(), r.suspect(), r.refused(), r.beyond(), r.daemons(), r.unseen(),
	} {
		if !s.isEmpty() {
			sections = append(sections, s)
		} else if s.none != "" {
			none = append(none, s.none)
		}
	}
	return sections, strings.Join(none, ", ")
}

// Headline says whose session it is, when it was, and how much ran.
func (r *Report) Headline() string {
	first, last := r.First.Local(), r.Last.Local()
	when := first.Format("2 Jan 15:04")
	switch {
	case r.Running:
		when += " and still running"
	case first.YearDay() != last.YearDay():
		when += " to " + last.Format("2 Jan 15:04")
	case first.Format("15:04") != last.Format("15:04"):
		when += " to " + last.Format("15:04")
	}
	calls := facts.Count(r.Calls, "call")
	if reads := r.Calls - r.Logged; reads > 0 {
		calls += fmt.Sprintf(", %d only read", reads)
	}
	if r.Failed > 0 {
		calls += fmt.Sprintf(", %d failed", r.Failed)
	}
	return when + ". " + calls
}

// log is the command for the session's events of a kind. Those of the latest are simply the log's last.
func (r *Report) log(kind string) string {
	if r.latest {
		return "wicket log --kind " + kind
	}
	return "wicket log --session " + r.ID + " --kind " + kind
}

func (r *Report) inFull() string {
	if r.latest {
		return "wicket report --full"
	}
	return "wicket report " + r.ID + " --full"
}

// listed makes a section of lines. One line needs no count above it.
func listed(s Section, count, more string, lines []Line) Section {
	switch len(lines) {
	case 0:
		return s
	case 1:
		s.Lead = Line{lines[0].Text, cmp.Or(lines[0].Command, more)}
	default:
		s.Lead, s.Lines = Line{count, more}, lines
	}
	s.brief = count
	return s
}

func linesOf[T any](values []T, line func(T) Line) (lines []Line) {
	for _, value := range values {
		lines = append(lines, line(value))
	}
	return lines
}

func newestFirst[T any](values []T) []T {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}

func withID(verb, id string) string {
	if id == "" {
		return ""
	}
	return "wicket " + verb + " " + id
}

// oneLine keeps all of a command's words, since its first line is often only a cd, and names the project's files in short.
func (r *Report) oneLine(text string) string {
	if r.Project != "/" {
		text = strings.ReplaceAll(text, " "+r.Project+"/", " ")
	}
	return strings.Join(strings.Fields(text), " ")
}

func (r *Report) waiting() Section {
	s := Section{Label: "Waiting", Warning: true, none: "requests waiting"}
	return listed(s, fmt.Sprint(len(r.Waiting), " waiting for you"), "wicket inbox", linesOf(r.Waiting, func(w Request) Line {
		switch {
		case w.Kind != "":
			return Line{"Review: " + r.oneLine(w.Summary), "wicket inbox"}
		case w.Runs:
			return Line{r.oneLine(w.Summary), withID("approve", w.ID) + " --run"}
		}
		return Line{r.oneLine(w.Summary), withID("approve", w.ID)}
	}))
}

func (r *Report) files() Section {
	s := Section{Label: "Files", none: "files changed"}
	if r.Gap != "" {
		s.Lead, s.Warning = Line{"Not known: " + r.Gap, "wicket undo"}, true
		return s
	}
	largest := slices.Clone(r.Files)
	slices.SortStableFunc(largest, func(a, b timeline.FileChange) int { return b.Added + b.Removed - a.Added - a.Removed })
	count, added, removed := facts.Count(len(r.Files), "file")+" changed", 0, 0
	for _, file := range r.Files {
		added, removed = added+file.Added, removed+file.Removed
	}
	if r.Counted {
		count += fmt.Sprintf(" (+%d -%d)", added, removed)
	}
	return listed(s, count, "wicket diff --session "+r.ID, linesOf(largest, func(file timeline.FileChange) Line { return Line{Text: FileText(file)} }))
}

// FileText words one file's change.
func FileText(file timeline.FileChange) string {
	words := []string{abridged(file.Path)}
	switch {
	case file.Binary:
		words = append(words, "binary")
	case file.Unkept:
		words = append(words, "not compared")
	case file.Added+file.Removed > 0:
		words = append(words, fmt.Sprintf("+%d -%d", file.Added, file.Removed))
	}
	switch file.Change {
	case "added":
		words = append(words, "new")
	case "deleted":
		words = append(words, "deleted")
	case "moved":
		words = append(words, "from "+abridged(file.From))
	}
	return strings.Join(words, "  ")
}

// abridged leaves the folders out of a path that is so deep that they would hide the file's name.
func abridged(path string) string {
	const longest = 500
	if len(path) <= longest {
		return path
	}
	return ansi.Truncate(path, 12, "") + "…/" + filepath.Base(path)
}

func (r *Report) undos() Section {
	if len(r.Undos) == 0 {
		return Section{}
	}
	latest := r.Undos[len(r.Undos)-1]
	return Section{Label: "Undone", Lead: Line{"You have since run " + latest.Command, withID("diff", latest.ID)}}
}

// watched is what to call a topic that has nothing, if its absence would have been noticed.
func (r *Report) watched(none string) string {
	if r.Shallow {
		return ""
	}
	return none
}

func (r *Report) unseen() Section {
	if !r.Shallow {
		return Section{}
	}
	return Section{Label: "Not seen", Lead: Line{Text: "Hosts, secrets opened, and changes outside that no command named"}}
}

// doubt warns that what was let run may not have happened.
func (h Happening) doubt() string {
	if h.Failed {
		return "In a call that failed: "
	}
	return ""
}

func (r *Report) discarded() Section {
	s := Section{Label: "Discarded", Warning: true, none: "discarded work"}
	return listed(s, facts.Count(len(r.Discarded), "discard"), r.log("dropped"), linesOf(newestFirst(r.Discarded), func(h Happening) Line {
		return Line{h.doubt() + facts.List(strings.Split(h.Detail, "\n")) + ", by " + r.oneLine(h.Command), withID("undo", h.ID)}
	}))
}

func (r *Report) commits() Section {
	s := Section{Label: "Commits", none: "commits"}
	return listed(s, facts.Count(len(r.Commits), "commit"), "git log", linesOf(newestFirst(r.Commits), func(c timeline.NewCommit) Line {
		return Line{c.Subject, fmt.Sprintf("git show %.8s", c.Hash)}
	}))
}

func (r *Report) pushes() Section {
	count := fmt.Sprint(len(r.Pushes), " pushes")
	if len(r.Pushes) == 1 {
		count = "1 push"
	}
	return listed(Section{Label: "Pushes", none: "pushes"}, count, r.log("pushed"), linesOf(newestFirst(r.Pushes), func(h Happening) Line {
		return Line{h.doubt() + r.oneLine(h.Command), withID("show", h.ID)}
	}))
}

func (r *Report) outside() Section {
	s := Section{Label: "Outside", Warning: true, none: r.watched("changes outside the project")}
	return listed(s, facts.Count(len(r.Outside), "file")+" outside", "wicket diff --session "+r.ID+" PATH", linesOf(r.Outside, func(path string) Line {
		return Line{Text: r.short(path)}
	}))
}

func programsOf(c Contact) string {
	names := make([]string, len(c.Programs))
	for i, program := range c.Programs {
		names[i] = filepath.Base(program)
	}
	return facts.List(slices.Compact(names))
}

func (r *Report) hosts() Section {
	return listed(Section{Label: "Hosts", none: r.watched("hosts")}, facts.Count(len(r.Hosts), "host"), r.log("reached"), linesOf(r.Hosts, func(c Contact) Line {
		if c.Sent > 0 {
			return Line{Text: c.Name + ", by " + programsOf(c) + ": " + size(c.Sent) + " sent"}
		}
		return Line{Text: c.Name + ", by " + programsOf(c)}
	}))
}

func size(bytes int64) string {
	switch {
	case bytes < 1e3:
		return fmt.Sprint(bytes, " B")
	case bytes < 1e6:
		return fmt.Sprintf("%.1f KB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

func (r *Report) secrets() Section {
	s := Section{Label: "Secrets", none: r.watched("secrets opened")}
	return listed(s, facts.Count(len(r.Secrets), "secret file"), r.log("opened"), linesOf(r.Secrets, func(c Contact) Line {
		return Line{Text: r.short(c.Name) + ", by " + programsOf(c)}
	}))
}

func (r *Report) suspect() Section {
	s := Section{Label: "Suspect", Warning: true, none: "suspect output"}
	return listed(s, fmt.Sprint(len(r.Suspect), " marked as suspect"), r.log("probe"), linesOf(newestFirst(r.Suspect), func(h Happening) Line {
		return Line{Text: r.oneLine(h.Command) + ": " + `"` + r.oneLine(h.Detail) + `"`}
	}))
}

func (r *Report) refused() Section {
	return listed(Section{Label: "Refused"}, fmt.Sprint(len(r.Refused), " refused"), r.inFull(), linesOf(newestFirst(r.Refused), func(h Happening) Line {
		return Line{r.oneLine(h.Command), withID("show", h.ID)}
	}))
}

func (r *Report) beyond() Section {
	var lines []Line
	listedOnce := map[string]bool{}
	for _, unkept := range newestFirst(r.Beyond) {
		if !listedOnce[unkept.What] {
			listedOnce[unkept.What], lines = true, append(lines, Line{r.oneLine(unkept.What), withID("show", unkept.Step)})
		}
	}
	s := Section{Label: "No undo", Warning: true, none: "steps beyond undo"}
	return listed(s, fmt.Sprint(len(lines), " that cannot be undone"), r.inFull(), lines)
}

func (r *Report) daemons() Section {
	s := Section{Label: "Daemons", Warning: true, none: r.watched("daemons")}
	var names []string
	s = listed(s, fmt.Sprint(len(r.Daemons), " still running"), r.inFull(), linesOf(r.Daemons, func(d Daemon) Line {
		if name := r.oneLine(d.name); !slices.Contains(names, name) {
			names = append(names, name)
		}
		return Line{r.oneLine(d.Command), fmt.Sprint("kill ", d.PID)}
	}))
	if names != nil {
		s.brief = facts.List(names) + " still running"
	}
	return s
}
