package card

import (
	"cmp"
	"slices"

	"wicket/internal/action"
	"wicket/internal/ui/patch"
)

// A Field is one labelled part of a card. Its text is not escaped.
type Field struct {
	Label   string   `json:"label"`
	Values  []string `json:"values"`
	Warning bool     `json:"warning,omitempty"`
}

// An Outline is what a card says, for a display that is not a terminal.
type Outline struct {
	Wants    string       `json:"wants"`
	Measured []Field      `json:"measured"`
	Claimed  []Field      `json:"claimed,omitempty"` // by the agent, if it made a statement
	Command  string       `json:"command"`
	Whole    string       `json:"whole,omitempty"`   // a tool's input, where the change is shown only in part
	Heading  string       `json:"heading,omitempty"` // of the change
	Change   []patch.File `json:"change,omitempty"`
	Choices  string       `json:"choices"`
	Lasting  bool         `json:"lasting,omitempty"` // an allow with no time holds until it is revoked
}

// OutlineOf returns the fields that Render lays out.
func OutlineOf(request action.Request) Outline {
	findings := asked(request.Verdict)
	outline := Outline{
		Wants:    cmp.Or(request.Agent, "the agent") + " wants to " + title(findings[0]),
		Measured: filled(measured(request, findings)),
		Choices:  choices(request.Verdict),
		Lasting:  lasts(request.Verdict),
	}
	outline.Command = request.Summary()
	if request.Preview != nil {
		outline.Heading, outline.Change = changeHeading(request.Preview), patch.Parse(request.Preview.Diff)
	}
	if hidesInput(request) {
		outline.Whole = request.Command
	}
	if request.Statement != nil {
		outline.Claimed = filled(claimed(request.Statement))
	}
	return outline
}

func filled(fields []field) (all []Field) {
	for _, f := range fields {
		if values := slices.DeleteFunc(f.values, func(value string) bool { return value == "" }); len(values) > 0 {
			all = append(all, Field{f.label, values, f.style == warning})
		}
	}
	return all
}
