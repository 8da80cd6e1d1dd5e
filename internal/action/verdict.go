package action

import (
	"fmt"
	"slices"
)

// Level is how much an action could cost.
type Level int8

// The levels.
const (
	L0 Level = iota // reads only: runs
	L1              // reversible, small reach: runs, logged
	L2              // irreversible, or crosses a boundary: asks
	L3              // production, secrets, outbound writes: asks twice
)

func (l Level) String() string { return "L" + string(rune('0'+l)) }

// MarshalText writes a level as "L2".
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads "L0" to "L3", in either case.
func (l *Level) UnmarshalText(text []byte) error {
	if len(text) != 2 || text[0]|0x20 != 'l' || text[1] < '0' || text[1] > '3' {
		return fmt.Errorf("level %q is not one of L0, L1, L2 and L3", text)
	}
	*l = Level(text[1] - '0')
	return nil
}

// A Finding is one rule's word on one command or effect of an action.
type Finding struct {
	Level    Level  `json:"level"`
	Block    bool   `json:"block,omitempty"` // never runs, whoever approves
	Rule     string `json:"rule"`
	RuleFile string `json:"rule_file,omitempty"`
	// Administrator says that the finding is the administrator's, so only a person's answer to it lets it run.
	Administrator bool `json:"administrator,omitempty"`

	Title     string   `json:"title,omitempty"` // completes "claude wants to": "delete files"
	Reason    string   `json:"reason,omitempty"`
	Safer     []string `json:"safer,omitempty"`
	Questions []string `json:"questions,omitempty"` // yes/no questions for the person

	Command string   `json:"command,omitempty"` // the simple command, as found
	Effects []Effect `json:"effects,omitempty"`
	Targets []Target `json:"targets,omitempty"`
	Facts   []string `json:"facts,omitempty"`  // what was looked up, in words
	Impact  string   `json:"impact,omitempty"` // "3 files, 14 KB, in notes/. 1 was never committed: ideas.md"
	Lines   []Line   `json:"lines,omitempty"`  // further lines for the card

	Migration Migration `json:"-"` // what the program and its children are part of

	Losses       []Loss   `json:"-"`                      // the work that it would take, where it asks
	Kept         []string `json:"-"`                      // names the agent's own work that it discards
	Undoable     bool     `json:"undoable,omitempty"`     // the timeline can take all of it back
	Irreversible string   `json:"irreversible,omitempty"` // otherwise, what cannot be undone

	Unknown    bool `json:"unknown,omitempty"`    // no rule knows the program
	Outbound   bool `json:"outbound,omitempty"`   // it reaches another machine
	Background bool `json:"background,omitempty"` // an L1 that background mode allows: a GET, a temporary file
	Reveals    bool `json:"reveals,omitempty"`    // it shows a secret, so approving it lifts masking
	Withhold   bool `json:"withhold,omitempty"`   // a search passing a secret: it reads the file masked, or as empty
	Elevates   bool `json:"elevates,omitempty"`   // sudo and its kind: the effects are unwatched
	Unwatched  bool `json:"unwatched,omitempty"`  // a daemon does the work, where no deeper level sees it
	Repeats    bool `json:"-"`                    // an approval also covers further edits to its files
	Lasting    bool `json:"lasting,omitempty"`    // an `allow` holds for the project until it is revoked
	Beyond     bool `json:"-"`                    // it changes what the timeline cannot see: a remote, a server, a daemon's files
	Pushes     bool `json:"-"`                    // it is a git push
	Partial    bool `json:"partial,omitempty"`    // some word of Command could not be known
}

// A Line is a labelled line of a card. Its label is wicket's own, of at most 12 columns; its text may be anyone's.
type Line struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Stricter reports whether f outranks other.
func (f *Finding) Stricter(other *Finding) bool {
	return f.Level > other.Level || f.Level == other.Level && f.Block && !other.Block
}

// A Verdict is what the rules make of an action. With no findings it is L0.
type Verdict struct {
	Findings     []Finding `json:"findings,omitempty"`
	RulesVersion string    `json:"rules_version,omitempty"`

	// Covers is what the rules really modelled of a program's or a tool's work. It is
	// empty for one that they do not know, whose every effect is then judged alone.
	Covers []Reach `json:"-"`
	// Changes are the paths that it alters, for the timeline.
	Changes []Change `json:"-"`
	// Notes are for later judgements, and count only if the action runs.
	Notes []Note `json:"-"`
	// Takes are the secrets that its process holds, once it has run.
	Takes []Secret `json:"-"`
	// Passwords stand in its words, and are kept out of the log.
	Passwords []Password `json:"-"`
}

// Top returns the finding that decides: the first of the strictest.
func (v Verdict) Top() Finding {
	if len(v.Findings) == 0 {
		return Finding{}
	}
	top := &v.Findings[0]
	for i := range v.Findings {
		if v.Findings[i].Stricter(top) {
			top = &v.Findings[i]
		}
	}
	return *top
}

// Level returns the level of the strictest finding.
func (v Verdict) Level() Level {
	level := L0
	for i := range v.Findings {
		level = max(level, v.Findings[i].Level)
	}
	return level
}

// Asking returns the findings that need a person: those of L2 and above.
func (v Verdict) Asking() []Finding {
	var asking []Finding
	for i := range v.Findings {
		if v.Findings[i].Level >= L2 {
			asking = append(asking, v.Findings[i])
		}
	}
	return asking
}

// Waivable reports whether a grant, a mode or the reviewer may stand in for a person's answer.
func (v Verdict) Waivable() bool {
	return v.Level() == L2 && !slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Administrator && f.Level == L2 })
}

// Undoable reports whether kept copies can take back all that needs a person.
func (v Verdict) Undoable() bool {
	return !slices.ContainsFunc(v.Asking(), func(f Finding) bool { return !f.Undoable })
}

// A Note is one thing for the rules to remember.
type Note struct {
	Topic   string
	Subject string // with none, the whole topic is forgotten
	Value   any    // with none, the subject is
}

// Consequential is false of reading, and of work on temporary files, caches and the agent's own state.
func (v Verdict) Consequential() bool {
	return slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Level > L0 && !f.Background })
}
