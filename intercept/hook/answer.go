package hook

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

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
	event := d.Events.Before
	if e != nil {
		event = e.Name
	}
	fill := func(template, text string, more ...string) string {
		return strings.NewReplacer(append(more, "$text", encode(text), "$event", encode(event))...).Replace(template) + "\n"
	}
	switch {
	case answer.Deny != "":
		return fill(d.Answers.Deny, answer.Deny)
	case answer.Ask != "":
		return fill(d.Answers.Ask, answer.Ask)
	}
	whole, isText := e.response.(string)
	replaces := answer.Texts != nil && e.response != nil && d.Answers.Replace != "" && (isText || !d.Answers.OnlyText)
	// An older agent ignores the replacement, so only wicket's own plugin can do without the mark.
	if !replaces || d.Plugin == "" {
		answer.Notes = append(answer.Notes, answer.Mark)
	}
	if replaces && d.Answers.Longest > 0 && len(utf16.Encode([]rune(whole))) >= d.Answers.Longest {
		answer.Notes = append(answer.Notes, fmt.Sprintf("wicket: only the first %d characters are shown. Ask for the rest in smaller parts.", d.Answers.Longest))
	}
	context := strings.TrimSpace(strings.Join(answer.Notes, "\n"))
	if replaces {
		next := 0
		result := mapTexts(e.response, func(string) string { next++; return answer.Texts[next-1] })
		return fill(d.Answers.Replace, context, "$result", encode(result))
	} else if context != "" {
		return fill(d.Answers.Context, context)
	}
	return ""
}
