package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/rules/argv"
	"wicket/rules/facts"
)

// A Rule is one [[rule]] table.
type Rule struct {
	ID         string            `toml:"id"`
	MatchText  argv.Phrases      `toml:"match"`
	Effect     words             `toml:"effect"`
	Tool       words             `toml:"tool"`
	ExceptText argv.Phrases      `toml:"except"`
	Paths      argv.Phrases      `toml:"paths"`
	HostsText  words             `toml:"hosts"`
	InputText  map[string]string `toml:"input"`
	WhenText   words             `toml:"when"`
	UnlessText words             `toml:"unless"`

	// The levels are text, so that a fault in one is placed in its own rule.
	LevelText        string `toml:"level"`
	InProductionText string `toml:"in_production"`
	Block            bool   `toml:"block"`
	Relaxes          words  `toml:"relaxes"`
	Marks            words  `toml:"marks"`

	Title        string       `toml:"title"`
	Reason       string       `toml:"reason"`
	Safer        argv.Phrases `toml:"safer"`
	Questions    argv.Phrases `toml:"questions"`
	Irreversible string       `toml:"irreversible"`
	Examples     struct {
		Matches argv.Phrases `toml:"matches"`
		Passes  argv.Phrases `toml:"passes"`
	} `toml:"examples"`

	file                string
	Level, InProduction action.Level
	match, except       argv.Patterns
	Tools, ExceptTools  []argv.Glob
	Hosts               []argv.Glob
	Input               map[string]argv.Glob
	when, unless        [][]Condition // all of (any of); none of (all of)
	outlineOf           *builtInTable // set if this is only the outline of a built-in rule
	untrusted           bool
	Fallback            bool // it is for unlisted verbs
	NeedsText           bool // only a script's text shows its conditions
}

// A Condition is one word of `when` or `unless`.
type Condition struct {
	Name string
	Path string     // of exists:PATH
	Tags facts.Tags // for an effect rule, unless the engine itself answers it
}

func (r *Rule) compile() error {
	switch kinds := min(len(r.MatchText), 1) + min(len(r.Effect), 1) + min(len(r.Tool), 1); {
	case r.ID == "":
		return errors.New("a rule has no id; add one, such as id = \"team.no-deploy\"")
	case kinds != 1:
		return errors.New("give it exactly one of match, effect and tool")
	case r.LevelText == "":
		return errors.New("it has no level; add one of L0, L1, L2 and L3")
	case r.Reason == "":
		return errors.New("it has no reason; say in a sentence why it exists")
	case r.Effect == nil && len(r.Paths)+len(r.HostsText) > 0, r.Tool == nil && r.InputText != nil, r.MatchText == nil && r.Relaxes != nil:
		return errors.New("paths and hosts go with effect, input with tool, and relaxes with match")
	}
	if err := r.Level.UnmarshalText([]byte(r.LevelText)); err != nil {
		return err
	}
	if r.Block && r.Level != action.L3 {
		return errors.New("a rule that blocks must be L3")
	}
	r.InProduction = r.Level
	if r.InProductionText != "" {
		if err := r.InProduction.UnmarshalText([]byte(r.InProductionText)); err != nil {
			return err
		}
	}
	for _, mark := range r.Marks {
		if err := oneOf("mark", mark, "outbound", "reveals", "elevates", "background", "withhold", "migrates", "resets", "repeats", "lasting"); err != nil {
			return err
		}
	}
	var whenErr, unlessErr error
	r.when, whenErr = r.conditions(r.WhenText, "|")
	r.unless, unlessErr = r.conditions(r.UnlessText, "+")
	for _, c := range slices.Concat(r.when...) {
		r.Fallback = r.Fallback || c.Name == "unlisted"
		r.NeedsText = r.NeedsText || slices.Contains([]string{"runs-download", "secret-input", "sql-write", "sql-loss"}, c.Name)
	}
	return errors.Join(whenErr, unlessErr, r.compileSubject())
}

func (r *Rule) compileSubject() (err error) {
	var exceptErr error
	switch {
	case r.MatchText != nil:
		r.match, err = argv.CompileEach(r.MatchText, argv.CompileCommand)
		r.except, exceptErr = argv.CompileEach(r.ExceptText, argv.CompileCommand)
	case r.Tool != nil:
		lower := func(text string) (argv.Glob, error) { return argv.CompileGlob(strings.ToLower(text)) }
		r.Input = map[string]argv.Glob{}
		for field, text := range r.InputText {
			r.Input[field], err = lower(text)
			if err != nil {
				return err
			}
		}
		r.Tools, err = argv.CompileEach(r.Tool, lower)
		r.ExceptTools, exceptErr = argv.CompileEach(strings.Fields(strings.Join(r.ExceptText, " ")), lower)
	default:
		for _, op := range r.Effect {
			if ops := append(facts.Ops(), action.Overwrite, action.Copy, action.Link); !slices.Contains(ops, action.Op(op)) {
				return fmt.Errorf("effect %q is not one of %q", op, ops)
			}
		}
		for _, path := range slices.Concat(r.Paths, r.ExceptText) {
			if !doublestar.ValidatePattern(path) {
				return fmt.Errorf("path %q is not a valid glob; close its brackets", path)
			}
		}
		r.Hosts, err = argv.CompileEach(r.HostsText, func(host string) (argv.Glob, error) { return argv.CompileGlob(address.Canonical(host)) })
	}
	return errors.Join(err, exceptErr)
}

func (r *Rule) conditions(texts []string, joiner string) ([][]Condition, error) {
	return argv.CompileEach(texts, func(text string) ([]Condition, error) {
		return argv.CompileEach(strings.Split(text, joiner), r.condition)
	})
}

func (r *Rule) condition(name string) (c Condition, err error) {
	c.Name = name
	switch {
	case name == "":
		err = errors.New("a condition is empty; write a|b or a+b with no spaces")
	case slices.Contains([]string{"suspect", "agent", "helper", "shallow", "every-delete-asks"}, name):
	case r.Effect != nil && name == "recursive":
	case r.Effect != nil:
		c.Tags, err = facts.ParseTags(name)
	case r.Tool != nil:
		err = oneOf("condition", name, "suspect", "production")
	case strings.HasPrefix(name, "exists:"), strings.HasPrefix(name, "given:"):
		c.Name, c.Path, _ = strings.Cut(name, ":")
	default:
		err = oneOf("condition", name, "unlisted", "production", "local", "targeted", "sql-write", "sql-loss", "sql-unknown", "changes",
			"container", "remote", "unwatched", "given-production", "piped", "captured", "secret-input", "runs-download", "runs-unknown", "undescribed", "unknown-operand", "suspect", "shallow", "private-mounts", "persons-panes")
	}
	return c, err
}

// Applies reports whether the rule's `when` and `unless` allow it.
func (r *Rule) Applies(holds func(Condition) bool) bool {
	for _, alternatives := range r.when {
		if !slices.ContainsFunc(alternatives, holds) {
			return false
		}
	}
	for _, together := range r.unless {
		if !slices.ContainsFunc(together, func(c Condition) bool { return !holds(c) }) {
			return false
		}
	}
	return true
}

// Finding returns the rule's own words, at a level.
func (r *Rule) Finding(level action.Level) action.Finding {
	marked := func(mark string) bool { return slices.Contains(r.Marks, mark) }
	return action.Finding{
		Level: level, Block: r.Block, Rule: r.ID, RuleFile: r.file,
		Title: r.Title, Reason: r.Reason, Safer: r.Safer, Questions: r.Questions, Irreversible: r.Irreversible,
		Outbound: marked("outbound"), Reveals: marked("reveals"), Elevates: marked("elevates"),
		Background: marked("background"), Withhold: marked("withhold"), Repeats: marked("repeats"), Lasting: marked("lasting"),
	}
}

// A Summary is a rule in force, for listing.
type Summary struct {
	ID     string       `json:"id"`
	Level  action.Level `json:"level"`
	Block  bool         `json:"block,omitempty"`
	Kind   string       `json:"kind"` // "match", "effect" or "tool"
	On     []string     `json:"on"`   // its patterns, effects or tools
	Reason string       `json:"reason"`
	File   string       `json:"file"`
	Layer  Origin       `json:"layer"`
	// Administrator says that nobody else can loosen it: it is theirs, or they lock it.
	Administrator bool `json:"administrator,omitempty"`
}

func (r *Rule) summary() Summary {
	kind := "match"
	if r.Effect != nil {
		kind = "effect"
	} else if r.Tool != nil {
		kind = "tool"
	}
	return Summary{ID: r.ID, Level: r.Level, Block: r.Block, Kind: kind, On: slices.Concat([]string(r.MatchText), r.Effect, r.Tool), Reason: r.Reason, File: r.file}
}
