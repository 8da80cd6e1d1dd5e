package insight

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/plain"
)

// How many like answers, with none against, make a habit.
const (
	habitOfApproval = 5
	habitOfDenial   = 3
)

// A Suggestion is a rule that would give the answer that a person always gives.
type Suggestion struct {
	Project string `json:"project"`
	Command string `json:"command"`
	Rule    string `json:"rule"`  // the one that asks now
	Block   bool   `json:"block"` // otherwise it lets the command run

	// Changes are the past requests that would not have been asked, newest first.
	Changes []Change `json:"changes"`
	TOML    string   `json:"toml"`
}

// A Change is a past request that a suggestion would have settled.
type Change struct {
	ID     string    `json:"id"`
	At     time.Time `json:"at"`
	Status string    `json:"status"`
	Text   string    `json:"command"`
}

type subject struct{ project, rule, command string }

// A habit is how a person has answered one rule about one command.
type habit struct {
	approved, denied int // answers that count towards a rule
	anyYes, anyNo    bool
	weighty          bool // never to be loosened
	alone, among     []Change
}

// Suggest finds the commands that were always approved, or always denied, since a time.
func Suggest(book *ledger.Ledger, since time.Time, matches Matcher) ([]Suggestion, error) {
	habits, err := readHabits(book, since)
	var all []Suggestion
	// In order, so that of two spellings of one command the same one is kept each time.
	subjects := slices.SortedFunc(maps.Keys(habits), func(a, b subject) int { return cmp.Compare(a.command, b.command) })
	settled := map[subject]bool{}
	for _, s := range subjects {
		own := habits[s]
		if settled[s] || own.approved < habitOfApproval && own.denied < habitOfDenial {
			continue
		}
		pattern, ok := spell(s.command, matches)
		if !ok {
			continue
		}
		// The pattern also takes the same words with other flags, so those answers count too.
		var h habit
		for _, other := range subjects {
			if other.project == s.project && other.rule == s.rule && hasWordsOf(other.command, s.command) && matches(pattern, other.command) {
				h.merge(habits[other])
				settled[other] = true
			}
		}
		suggestion := Suggestion{Project: s.project, Command: s.command, Rule: s.rule, Changes: h.alone}
		switch {
		case !h.anyYes:
			suggestion.Block, suggestion.Changes = true, slices.Concat(h.alone, h.among)
			suggestion.TOML = suggestion.rule(pattern, h.denied)
		case !h.anyNo && !h.weighty && len(h.alone) > 0:
			suggestion.TOML = suggestion.rule(pattern, h.approved)
		default:
			continue
		}
		slices.SortFunc(suggestion.Changes, func(a, b Change) int { return b.At.Compare(a.At) })
		all = append(all, suggestion)
	}
	slices.SortFunc(all, func(a, b Suggestion) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), len(b.Changes)-len(a.Changes), cmp.Compare(a.TOML, b.TOML))
	})
	return all, err
}

func readHabits(book *ledger.Ledger, since time.Time) (map[subject]*habit, error) {
	habits := map[subject]*habit{}
	return habits, book.Each(ledger.Query{Commands: true, Since: since}, func(r *ledger.Record) {
		// No command rule sees an action that was met only as an effect or a tool.
		if r.Depth != action.AtScript && r.Depth != action.AtProgram {
			return
		}
		subjects := map[subject]bool{}
		for _, finding := range r.Verdict.Asking() {
			s := subject{r.Project, finding.Rule, finding.Command}
			subjects[s] = true
			if habits[s] == nil {
				habits[s] = &habit{}
			}
			habits[s].weighty = habits[s].weighty || finding.Level > action.L2 || finding.Elevates || finding.Administrator
		}
		for s := range subjects {
			habits[s].add(r, len(subjects) == 1)
		}
	})
}

func (h *habit) merge(other *habit) {
	h.approved, h.denied = h.approved+other.approved, h.denied+other.denied
	h.anyYes, h.anyNo, h.weighty = h.anyYes || other.anyYes, h.anyNo || other.anyNo, h.weighty || other.weighty
	h.alone, h.among = append(h.alone, other.alone...), append(h.among, other.among...)
}

// add counts a request. alone says that nothing else in it asked.
func (h *habit) add(r *ledger.Record, alone bool) {
	change := Change{r.ID, r.Created, r.Status(time.Now()), r.Command}
	if alone {
		h.alone = append(h.alone, change)
	} else {
		h.among = append(h.among, change)
	}
	// An answer after suspect output says little about the command on an ordinary day.
	telling := answeredByPerson(r) && r.Suspect == ""
	switch {
	case denied(r), r.Revoked != nil:
		h.anyNo = true
		if telling && alone && denied(r) {
			h.denied++
		}
	case r.Approved():
		h.anyYes = true
		if telling {
			h.approved++
		}
	}
}

func (s *Suggestion) rule(pattern string, answers int) string {
	name, digest := strings.ToLower(strings.Fields(pattern)[0]), sha256.Sum256([]byte(s.Rule+" "+pattern))
	var text strings.Builder
	fmt.Fprintf(&text, "[[rule]]\nid       = \"learned.%s-%x\"\nmatch    = %q\n", name, digest[:3], pattern)
	if s.Block {
		fmt.Fprintf(&text, "level    = \"L3\"\nblock    = true\nreason   = \"The user refused this %d times.\"\n", answers)
		text.WriteString("safer    = [\"Leave it to the user.\"]\n")
	} else {
		fmt.Fprintf(&text, "level    = \"L1\"\nrelaxes  = %q\nreason   = \"The user approved this %d times.\"\n", s.Rule, answers)
	}
	fmt.Fprintf(&text, "examples = { matches = [%q], passes = [%q] }\n", s.Command, s.Command+anotherOperand)
	return text.String()
}

// WriteTOML prints suggestions as a rule file, with what each would change in comments.
func WriteTOML(out io.Writer, suggestions []Suggestion) error {
	const mostChanges = 10
	var text strings.Builder
	comment := func(format string, args ...any) {
		text.WriteString("# " + plain.Line(fmt.Sprintf(format, args...)) + "\n")
	}
	for i, s := range suggestions {
		if i == 0 || s.Project != suggestions[i-1].Project {
			comment("For %s/.wicket.toml. A rule that loosens counts after `wicket trust`.", s.Project)
			text.WriteString("\n")
		}
		if s.Block {
			comment("These %d would have been refused without asking:", len(s.Changes))
		} else {
			comment("These %d would have run without asking:", len(s.Changes))
		}
		for _, change := range s.Changes[:min(len(s.Changes), mostChanges)] {
			comment("  %s  %s  %-9s  %.60s", change.ID, change.At.Local().Format(time.DateOnly), change.Status, change.Text)
		}
		if more := len(s.Changes) - mostChanges; more > 0 {
			comment("  and %d more, which --json lists", more)
		}
		text.WriteString(s.TOML + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}
