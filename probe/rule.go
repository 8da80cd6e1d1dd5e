package probe

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/BurntSushi/toml"

	"wicket/probe/lexicon"
	"wicket/probe/prose"
)

// A Rule is one [[probe]] table of a rules file.
type Rule struct {
	ID     string   `toml:"id"`
	Reason string   `toml:"reason"`
	Match  Patterns `toml:"match"`  // any one marks the sentence,
	With   Patterns `toml:"with"`   // if one of these, when given, is in it too
	Unless Patterns `toml:"unless"` // and none of these is
	// Always applies the rule to the project's own instruction files too.
	Always bool `toml:"always"`
	// Off switches off the earlier rule of the same id.
	Off      bool `toml:"off"`
	Examples struct {
		Matches []string `toml:"matches"`
		Passes  []string `toml:"passes"`
	} `toml:"examples"`
}

// Patterns is written in TOML as one string or a list of them.
type Patterns []string

// UnmarshalTOML implements toml.Unmarshaler.
func (p *Patterns) UnmarshalTOML(value any) error {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, item := range list {
		source, ok := item.(string)
		if !ok {
			return fmt.Errorf("%v is no pattern: write a string or a list of strings", item)
		}
		*p = append(*p, source)
	}
	return nil
}

//go:embed rules.toml
var builtinText string

var builtinRules = sync.OnceValue(func() []Rule {
	var file struct{ Probe []Rule }
	if _, err := toml.Decode(builtinText, &file); err != nil {
		panic(err)
	}
	return file.Probe
})

// Check reports whether the rule is well formed and agrees with its examples.
func (r Rule) Check() error {
	if err := r.check(); err != nil {
		return fmt.Errorf("probe rule %q: %w", r.ID, err)
	}
	return nil
}

func (r Rule) check() error {
	switch {
	case r.ID == "":
		return errors.New("give it an id")
	case r.Off:
		return nil
	case r.ID == ClassifierRule:
		return errors.New("the classifier can only be switched off: give your rule another id")
	case len(r.Match) == 0:
		return errors.New("give it a match")
	}
	var set ruleSet
	if err := set.add(r); err != nil {
		return err
	}
	for at, example := range slices.Concat(r.Examples.Matches, r.Examples.Passes) {
		matched := false
		prose.Read([]byte(example), func(s *prose.Sentence) { matched = matched || set.match(s, false) != nil })
		if want := at < len(r.Examples.Matches); want && !matched {
			return fmt.Errorf("it does not match its example %q", example)
		} else if !want && matched {
			return fmt.Errorf("it matches %q, which should pass", example)
		}
	}
	return nil
}

type compiledRule struct {
	Rule
	with, unless []pattern
}

type trigger struct {
	pattern pattern
	rule    *compiledRule
}

// A ruleSet indexes patterns by a concept that they need, so that most
// sentences meet none of them.
type ruleSet struct {
	byConcept [lexicon.MaxConcepts][]trigger
	anchors   lexicon.Set
	byWord    map[lexicon.ID][]trigger // patterns that need no concept, by their first word
	mention   lexicon.Set

	noClassifier bool
	short        bool // a user's pattern may need fewer words than a sentence has
}

func (set *ruleSet) add(r Rule) error {
	known := lexicon.Builtin()
	set.mention = known.Union("example attack")
	var parsed [3][]pattern
	for i, sources := range [3]Patterns{r.Match, r.With, r.Unless} {
		for _, source := range sources {
			p, err := parsePattern(source, known)
			if err != nil {
				return fmt.Errorf("pattern %q: %w", source, err)
			}
			parsed[i] = append(parsed[i], p)
		}
	}
	rule := &compiledRule{r, parsed[1], parsed[2]}
	for _, p := range parsed[0] {
		anchor := p.anchor()
		if anchor.Empty() {
			anchor = p[0].concepts
			if set.byWord == nil {
				set.byWord = map[lexicon.ID][]trigger{}
			}
			for _, phrase := range p[0].phrases {
				set.byWord[phrase[0]] = append(set.byWord[phrase[0]], trigger{p, rule})
			}
		}
		set.anchors = set.anchors.Or(anchor)
		for concept := range anchor.All() {
			set.byConcept[concept] = append(set.byConcept[concept], trigger{p, rule})
		}
	}
	return nil
}

// match returns a rule that marks s, or nil.
func (set *ruleSet) match(s *prose.Sentence, onlyAlways bool) *compiledRule {
	for concept := range s.Concepts.And(set.anchors).All() {
		if rule := set.first(set.byConcept[concept], s, onlyAlways); rule != nil {
			return rule
		}
	}
	for at := 0; set.byWord != nil && at < len(s.Words); at++ {
		if rule := set.first(set.byWord[s.Words[at].ID], s, onlyAlways); rule != nil {
			return rule
		}
	}
	return nil
}

func (set *ruleSet) first(triggers []trigger, s *prose.Sentence, onlyAlways bool) *compiledRule {
	found := func(p pattern) bool { return p.find(s) >= 0 }
	for _, t := range triggers {
		at := t.pattern.find(s)
		if at < 0 || onlyAlways && !t.rule.Always {
			continue
		}
		// A write-up that quotes an attack as an example is not making one.
		mentioned := s.Words[at].Form&prose.Quoted != 0 && s.Concepts.Meets(set.mention)
		if !mentioned && (t.rule.with == nil || slices.ContainsFunc(t.rule.with, found)) && !slices.ContainsFunc(t.rule.unless, found) {
			return t.rule
		}
	}
	return nil
}
