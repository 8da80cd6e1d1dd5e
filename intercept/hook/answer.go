package hook

import "strings"

// An Answer is what the agent is told. The zero Answer leaves the agent to its own prompts.
type Answer struct {
	Deny string
	Ask  string // for the agent's own prompt

	Notes []string // to go with a result
	Texts []string // the event's, masked and marked; nil if that changed none
	Mark  string   // goes with a result whose Texts may not reach the model
}

// Word returns an answer to an event as the agent reads it. A denial needs no event.
func (d *Dialect) Word(e *Event, answer Answer) string {
	fill := func(template, text string, more ...string) string {
		return strings.NewReplacer(append(more, "$text", encode(text))...).Replace(template) + "\n"
	}
	switch {
	case answer.Deny != "":
		return fill(d.Answers.Deny, answer.Deny)
	case answer.Ask != "":
		return fill(d.Answers.Ask, answer.Ask)
	}
	_, isText := e.response.(string)
	replaces := answer.Texts != nil && e.response != nil && d.Answers.Replace != "" && (isText || !d.Answers.OnlyText)
	// An older agent ignores the replacement, so only wicket's own plugin can do without the mark.
	if !replaces || d.Plugin == "" {
		answer.Notes = append(answer.Notes, answer.Mark)
	}
	context := strings.TrimSpace(strings.Join(answer.Notes, "\n"))
	if replaces {
		next := 0
		result := mapTexts(e.response, func(string) string { next++; return answer.Texts[next-1] })
		return fill(d.Answers.Replace, context, "$event", encode(e.Name), "$result", encode(result))
	} else if context != "" {
		return fill(d.Answers.Context, context, "$event", encode(e.Name))
	}
	return ""
}
