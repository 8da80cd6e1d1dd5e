package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/action"
	"wicket/rules/facts"
)

// A rule is one [[rule]] table.
type rule struct {
	ID     string            `toml:"id"`
	Match  phrases           `toml:"match"`
	Effect words             `toml:"effect"`
	Tool   words             `toml:"tool"`
	Except phrases           `toml:"except"`
	Paths  phrases           `toml:"paths"`
	Hosts  words             `toml:"hosts"`
	Input  map[string]string `toml:"input"`
	When   words             `toml:"when"`
	Unless words             `toml:"unless"`

	// The levels are text, so that a fault in one is placed in its own rule.
	Level        string `toml:"level"`
	InProduction string `toml:"in_production"`
	Block        bool   `toml:"block"`
	Relaxes      words  `toml:"relaxes"`
	Marks        words  `toml:"marks"`

	Title        string  `toml:"title"`
	Reason       string  `toml:"reason"`
	Safer        phrases `toml:"safer"`
	Questions    phrases `toml:"questions"`
	Irreversible string  `toml:"irreversible"`
	Examples     struct {
		Matches phrases `toml:"matches"`
		Passes  phrases `toml:"passes"`
	} `toml:"examples"`

	file                string
	level, inProduction action.Level
	match, except       patterns
	tools, exceptTools  []glob
	hosts               []glob
	input               map[string]glob
	when, unless        [][]condition // all of (any of); none of (all of)
	whole               *block        // set if this is only the outline of a built-in rule
	untrusted           bool
	fallback            bool // it is for unlisted verbs
	needsText           bool // only a script's text shows its conditions
}

// A condition is one word of `when` or `unless`.
type condition struct {
	name string
	path string     // of exists:PATH
	tags facts.Tags // for an effect rule, unless the engine itself answers it
}

func (r *rule) compile() error {
	switch kinds := min(len(r.Match), 1) + min(len(r.Effect), 1) + min(len(r.Tool), 1); {
	case r.ID == "":
		return errors.New("a rule has no id; add one, such as id = \"team.no-deploy\"")
	case kinds != 1:
		return errors.New("give it exactly one of match, effect and tool")
	case r.Level == "":
		return errors.New("it has no level; add one of L0, L1, L2 and L3")
	case r.Reason == "":
		return errors.New("it has no reason; say in a sentence why it exists")
	case r.Effect == nil && len(r.Paths)+len(r.Hosts) > 0, r.Tool == nil && r.Input != nil, r.Match == nil && r.Relaxes != nil:
		return errors.New("paths and hosts go with effect, input with tool, and relaxes with match")
	}
	if err := r.level.UnmarshalText([]byte(r.Level)); err != nil {
		return err
	}
	if r.Block && r.level != action.L3 {
		return errors.New("a rule that blocks must be L3")
	}
	if r.inProduction = r.level; r.InProduction != "" {
		if err := r.inProduction.UnmarshalText([]byte(r.InProduction)); err != nil {
			return err
		}
	}
	for _, mark := range r.Marks {
		if err := oneOf("mark", mark, "outbound", "reveals", "elevates", "background", "withhold"); err != nil {
			return err
		}
	}
	var whenErr, unlessErr error
	r.when, whenErr = r.conditions(r.When, "|")
	r.unless, unlessErr = r.conditions(r.Unless, "+")
	for _, c := range slices.Concat(r.when...) {
		r.fallback = r.fallback || c.name == "unlisted"
		r.needsText = r.needsText || slices.Contains([]string{"runs-download", "secret-input", "sql-write", "sql-loss"}, c.name)
	}
	return errors.Join(whenErr, unlessErr, r.compileSubject())
}

func (r *rule) compileSubject() (err error) {
	var exceptErr error
	switch {
	case r.Match != nil:
		r.match, err = compileEach(r.Match, compileCommand)
		r.except, exceptErr = compileEach(r.Except, compileCommand)
	case r.Tool != nil:
		lower := func(text string) (glob, error) { return compileGlob(strings.ToLower(text)) }
		r.input = map[string]glob{}
		for field, text := range r.Input {
			if r.input[field], err = lower(text); err != nil {
				return err
			}
		}
		r.tools, err = compileEach(r.Tool, lower)
		r.exceptTools, exceptErr = compileEach(strings.Fields(strings.Join(r.Except, " ")), lower)
	default:
		for _, op := range r.Effect {
			if ops := append(facts.Ops(), action.Overwrite, action.Copy, action.Link); !slices.Contains(ops, action.Op(op)) {
				return fmt.Errorf("effect %q is not one of %q", op, ops)
			}
		}
		for _, path := range slices.Concat(r.Paths, r.Except) {
			if !doublestar.ValidatePattern(path) {
				return fmt.Errorf("path %q is not a valid glob; close its brackets", path)
			}
		}
		r.hosts, err = compileEach(r.Hosts, compileGlob)
	}
	return errors.Join(err, exceptErr)
}

func (r *rule) conditions(texts []string, joiner string) ([][]condition, error) {
	return compileEach(texts, func(text string) ([]condition, error) {
		return compileEach(strings.Split(text, joiner), r.condition)
	})
}

func (r *rule) condition(name string) (c condition, err error) {
	c.name = name
	switch {
	case name == "":
		err = errors.New("a condition is empty; write a|b or a+b with no spaces")
	case slices.Contains([]string{"suspect", "agent", "helper", "shallow", "every-delete-asks"}, name):
	case r.Effect != nil && name == "recursive":
	case r.Effect != nil:
		c.tags, err = facts.ParseTags(name)
	case r.Tool != nil:
		err = oneOf("condition", name, "suspect", "production")
	case strings.HasPrefix(name, "exists:"):
		c.name, c.path, _ = strings.Cut(name, ":")
	default:
		err = oneOf("condition", name, "unlisted", "production", "local", "targeted", "sql-write", "sql-loss", "sql-unknown", "changes",
			"container", "remote", "unwatched", "given-production", "piped", "captured", "secret-input", "runs-download", "runs-unknown", "undescribed", "unknown-operand", "suspect")
	}
	return c, err
}

// applies reports whether the rule's `when` and `unless` allow it.
func (r *rule) applies(holds func(condition) bool) bool {
	for _, alternatives := range r.when {
		if !slices.ContainsFunc(alternatives, holds) {
			return false
		}
	}
	for _, together := range r.unless {
		if !slices.ContainsFunc(together, func(c condition) bool { return !holds(c) }) {
			return false
		}
	}
	return true
}

func (r *rule) finding(level action.Level) action.Finding {
	marked := func(mark string) bool { return slices.Contains(r.Marks, mark) }
	return action.Finding{
		Level: level, Block: r.Block, Rule: r.ID, RuleFile: r.file,
		Title: r.Title, Reason: r.Reason, Safer: r.Safer, Questions: r.Questions, Irreversible: r.Irreversible,
		Outbound: marked("outbound"), Reveals: marked("reveals"), Elevates: marked("elevates"),
		Background: marked("background"), Withhold: marked("withhold"),
	}
}

// A Rule is a rule in force, for listing.
type Rule struct {
	ID     string       `json:"id"`
	Level  action.Level `json:"level"`
	Block  bool         `json:"block,omitempty"`
	Kind   string       `json:"kind"` // "match", "effect" or "tool"
	On     []string     `json:"on"`   // its patterns, effects or tools
	Reason string       `json:"reason"`
	File   string       `json:"file"`
}

func (r *rule) summary() Rule {
	kind := "match"
	if r.Effect != nil {
		kind = "effect"
	} else if r.Tool != nil {
		kind = "tool"
	}
	return Rule{r.ID, r.level, r.Block, kind, slices.Concat([]string(r.Match), r.Effect, r.Tool), r.Reason, r.file}
}
