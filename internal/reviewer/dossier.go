package reviewer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"wicket/internal/action"
)

// What one request may hold, in bytes and entries.
const (
	longestAction  = 8000
	longestMessage = 4000
	longestCall    = 300
	longestFact    = 400
	mostFindings   = 12
	mostFacts      = 12
)

// A Dossier is all that the model is shown. It is built field by field, so
// that nothing added to an action or a finding later can slip into it.
type Dossier struct {
	Messages []string      `json:"user_messages"`
	Earlier  []EarlierCall `json:"earlier_calls"`
	Dir      string        `json:"directory,omitempty"`
	Action   string        `json:"action"`
	Measured []Measurement `json:"measured"`

	partial bool // some of the action, or of what was measured, is left out
}

// An EarlierCall is a tool call without its output.
type EarlierCall struct {
	Call    string `json:"call"`
	Outcome string `json:"outcome"`
}

// A Measurement is one of the rules' findings.
type Measurement struct {
	Level action.Level `json:"level"`
	Step  string       `json:"step,omitempty"`
	Facts []string     `json:"facts"`
}

// Sufficient reports whether an approval could rest on the dossier: it shows
// the whole action, and something that the user said.
func (d *Dossier) Sufficient() bool { return !d.partial && len(d.Messages) > 0 }

// encode uses JSON so that no text of the agent's can pass for another field.
func (d *Dossier) encode() (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(d)
	return text.String(), err
}

// measure adds the findings, the strictest first.
func (d *Dossier) measure(a *action.Action, verdict action.Verdict, mask func(string) string) {
	findings := slices.Clone(verdict.Findings)
	slices.SortStableFunc(findings, func(a, b action.Finding) int { return cmp.Compare(b.Level, a.Level) })
	for i, f := range findings {
		if asks := f.Level >= action.L2; asks && (i >= mostFindings || f.Partial) {
			d.partial = true
		}
		if i >= mostFindings || f.Level == action.L0 {
			continue
		}
		step, _ := withoutComments(f.Command, a.Shell)
		m := Measurement{Level: f.Level, Facts: factsOf(&f)}
		m.Step, _ = clip(mask(step), longestFact)
		if more := len(m.Facts) - mostFacts; more > 0 {
			m.Facts = append(m.Facts[:mostFacts], fmt.Sprintf("[wicket: %d more are left out]", more))
		}
		for i, fact := range m.Facts {
			m.Facts[i], _ = clip(mask(fact), longestFact)
		}
		d.Measured = append(d.Measured, m)
	}
}

func factsOf(f *action.Finding) []string {
	when := func(holds bool, fact string) string {
		if holds {
			return fact
		}
		return ""
	}
	facts := []string{
		f.Title, f.Reason, f.Impact, f.Irreversible, when(f.Undoable, "The guard keeps a copy."),
		when(f.Unknown, "No rule knows this program."), when(f.Outbound, "It reaches another machine."),
		when(f.Elevates, "It runs with raised privileges."),
	}
	for _, target := range f.Targets {
		facts = append(facts, fmt.Sprintf("target: %s %s", target.Kind, target.Identity))
	}
	for _, effect := range f.Effects {
		facts = append(facts, "effect: "+effect.String())
	}
	// A fact may quote the command that it is about, comments and all.
	return slices.DeleteFunc(append(facts, f.Facts...), func(fact string) bool {
		return fact == "" || strings.Contains(f.Command, "#") && strings.Contains(fact, "#")
	})
}

// shown returns an action without the agent's own account of it, and whether that is all of the action.
func shown(a *action.Action, mask func(string) string, limit int) (text string, whole bool) {
	switch a.Depth {
	case action.AtTool:
		text, whole = shownInput(a.Input, mask)
		text = a.Tool + " " + text
	case action.AtEffect:
		bare := action.Action{Depth: a.Depth, Effects: a.Effects}
		text, whole = "", true
		if !a.Actor.Agent {
			text, whole = withoutComments(action.Quote(a.Actor.Argv), "")
		}
		text = strings.TrimSpace(text + "\n" + bare.Text())
	default:
		text, whole = withoutComments(a.Text(), a.Shell)
	}
	text, fits := clip(mask(text), limit) // masked first: half a secret would not be found
	return text, whole && fits
}

// shownInput drops the fields in which tools have a model explain itself.
func shownInput(input string, mask func(string) string) (text string, whole bool) {
	var fields map[string]any
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(input, "{}")))
	decoder.UseNumber()
	if decoder.Decode(&fields) != nil {
		return "[wicket: input that could not be parsed is left out]", false
	}
	whole = true
	for name, value := range fields {
		switch script, isText := value.(string); strings.ToLower(name) {
		case "description", "justification", "explanation", "reason", "reasoning", "rationale", "thought":
			fields[name], whole = "[wicket: left out]", false
		case "command", "cmd", "script":
			if isText {
				bare, all := withoutComments(script, "")
				fields[name], whole = bare, whole && all
			}
		}
	}
	encoded, err := json.Marshal(maskTree(fields, mask))
	return string(encoded), whole && err == nil
}

// maskTree masks strings as they are decoded, since JSON's escapes would hide a secret.
func maskTree(value any, mask func(string) string) any {
	switch value := value.(type) {
	case string:
		return mask(value)
	case []any:
		for i := range value {
			value[i] = maskTree(value[i], mask)
		}
	case map[string]any:
		for name := range value {
			value[name] = maskTree(value[name], mask)
		}
	}
	return value
}

// clip keeps both ends of a long text, and reports whether it fits as it is.
func clip(text string, limit int) (string, bool) {
	if len(text) <= limit {
		return text, true
	}
	head, tail := text[:limit/2], text[len(text)-limit/2:]
	return strings.ToValidUTF8(fmt.Sprintf("%s[wicket: %d bytes left out]%s", head, len(text)-limit, tail), ""), false
}
