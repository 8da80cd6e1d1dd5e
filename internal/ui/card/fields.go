package card

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/plain"
	"wicket/internal/statement"
)

// The most advice that can be taken in at a glance.
const (
	mostSafer     = 3
	mostQuestions = 2
	// longestName is the most that a person is asked to type, in columns.
	longestName = 40
)

// A field is a label and its values, which are not yet escaped.
type field struct {
	label  string
	values []string
	style  style
}

// asked returns the findings that a card is about, with the deciding one first.
func asked(verdict action.Verdict) []action.Finding {
	findings := verdict.Asking()
	if len(findings) == 0 {
		return []action.Finding{verdict.Top()}
	}
	slices.SortStableFunc(findings, func(a, b action.Finding) int { return strictness(b) - strictness(a) })
	return findings
}

func strictness(f action.Finding) int {
	if f.Block {
		return 2*int(f.Level) + 1
	}
	return 2 * int(f.Level)
}

// gather collects the distinct values that the findings have for one field.
func gather(findings []action.Finding, values func(action.Finding) []string) []string {
	var all []string
	seen := map[string]bool{"": true}
	for _, finding := range findings {
		for _, value := range values(finding) {
			if !seen[value] {
				seen[value] = true
				all = append(all, value)
			}
		}
	}
	return all
}

func firstOr(values []string, most int, fallback string) []string {
	if len(values) == 0 {
		return []string{fallback}
	}
	return values[:min(len(values), most)]
}

// measured returns the fields that wicket itself vouches for.
func measured(request action.Request, findings []action.Finding) []field {
	impact := gather(findings, func(f action.Finding) []string { return []string{f.Impact} })
	safer := gather(findings, func(f action.Finding) []string { return f.Safer })
	questions := gather(findings, func(f action.Finding) []string { return f.Questions })
	warnings := []field{{"Caution", cautions(request, findings), warning}, {"Note", []string{request.Note}, warning}}
	return slices.Concat(warnings, ownLines(findings), []field{
		{"Also", gather(findings, func(f action.Finding) []string { return also(f, findings[0]) }), bold},
		{"Impact", impact, bold},
		{"Target", gather(findings, targets), bold},
		{"Reason", gather(findings, func(f action.Finding) []string { return []string{f.Reason} }), bold},
		{"Rule from", gather(findings, origin), bold},
		{"Reversible", reversible(request.ID, findings), bold},
		{"Safer", firstOr(safer, mostSafer, "Answer no, and say what to do instead."), bold},
		{"Check", firstOr(questions, mostQuestions, "Is this what you asked for?"), bold},
		{"Part of", []string{enclosingCall(request)}, bold},
		{"Folder", []string{request.Dir}, bold},
		{"Reviewer", []string{request.Opinion}, bold},
	})
}

// ownLines returns the lines that the findings bring with them, one field to a label.
func ownLines(findings []action.Finding) []field {
	var fields []field
	for _, finding := range findings {
		for _, line := range finding.Lines {
			label := clip(plain.Line(line.Label), labelWidth-1)
			i := slices.IndexFunc(fields, func(f field) bool { return f.label == label })
			if i < 0 {
				fields = append(fields, field{label, []string{line.Text}, warning})
			} else if !slices.Contains(fields[i].values, line.Text) {
				fields[i].values = append(fields[i].values, line.Text)
			}
		}
	}
	return fields
}

func cautions(request action.Request, findings []action.Finding) []string {
	var all []string
	if request.Suspect != "" {
		all = append(all, "This follows suspect output, shown below.")
	}
	if slices.ContainsFunc(findings, func(f action.Finding) bool { return f.Elevates }) {
		all = append(all, "It runs with raised privileges, and its effects are unwatched.")
	} else if slices.ContainsFunc(findings, func(f action.Finding) bool { return f.Unwatched }) {
		all = append(all, "Another process does the work, so its effects are unwatched.")
	}
	if slices.ContainsFunc(findings, func(f action.Finding) bool { return f.Partial }) {
		all = append(all, "Part of the command cannot be known until it runs.")
	}
	return all
}

// enclosingCall returns the start of the tool call that a step was found in, which `approve --run` would repeat.
func enclosingCall(request action.Request) string {
	const longest = 200
	if request.Retry == nil {
		return ""
	}
	call, _, _ := statement.Split(request.Retry.Script)
	if first, _, _ := strings.Cut(request.Command, "\n"); call == request.Command || call == first {
		return ""
	}
	return clip(call, longest)
}

// origin says whose rule asks, unless it is wicket's own.
func origin(f action.Finding) []string {
	switch ownFile := path.IsAbs(f.RuleFile); {
	case f.Administrator && ownFile:
		return []string{"Your administrator, in " + f.RuleFile}
	case f.Administrator:
		return []string{"Your administrator, through the built-in " + f.Rule}
	case ownFile:
		return []string{f.RuleFile}
	}
	return nil
}

func title(f action.Finding) string { return cmp.Or(f.Title, "run this") }

func also(f, top action.Finding) []string {
	if f.Rule == top.Rule {
		return nil
	}
	return []string{fmt.Sprintf("%s (%s, %s)", title(f), f.Level, f.Rule)}
}

// targets names what the impact does not, and where a name really leads.
func targets(f action.Finding) []string {
	var all []string
	for _, target := range f.Targets {
		switch {
		case target.Kind == action.Path && f.Impact != "":
		case !strings.HasSuffix(target.Identity, target.Name) && !strings.Contains(f.Impact, target.Identity):
			all = append(all, fmt.Sprintf("%s %s (%s)", target.Kind, target.Name, target.Identity))
		case !strings.Contains(f.Impact, target.Name):
			all = append(all, fmt.Sprintf("%s %s", target.Kind, target.Name))
		}
	}
	return all
}

func reversible(id string, findings []action.Finding) []string {
	lost := slices.DeleteFunc(slices.Clone(findings), func(f action.Finding) bool { return f.Undoable })
	undo := strings.TrimSpace("wicket undo " + id)
	if len(lost) == 0 {
		return []string{"Yes. wicket keeps a copy: " + undo}
	}
	values := gather(lost, func(f action.Finding) []string { return []string{f.Irreversible} })
	values = firstOr(values, len(values), "wicket cannot undo this.")
	if len(lost) == len(findings) {
		values[0] = "No. " + values[0]
		return values
	}
	values[0] = "In part. " + values[0]
	return append(values, "wicket keeps a copy of the rest: "+undo)
}

func claimed(stated *action.Statement) []field {
	return []field{
		{"Evidence", []string{stated.Evidence}, normal},
		{"Rejected", []string{stated.RejectedOptions}, normal},
		{"Not checked", []string{stated.MissingEvidence}, normal},
		{"Stop if", stopConditions(stated), normal},
	}
}

// stopConditions words the limits that wicket will enforce, rather than the agent's text for them.
func stopConditions(stated *action.Statement) []string {
	var parts []string
	over := func(n int64, unit string) {
		if n > 1 {
			unit += "s"
		}
		if n > 0 {
			parts = append(parts, fmt.Sprintf("more than %d %s", n, unit))
		}
	}
	limits := stated.Limits
	over(int64(limits.MaxFiles), "file")
	over(limits.MaxBytes, "byte")
	over(int64(limits.MaxSeconds), "second")
	if len(limits.Only) > 0 {
		parts = append(parts, "anything outside "+strings.Join(limits.Only, ", "))
	}
	return []string{cmp.Or(strings.Join(parts, "; "), stated.StopConditions)}
}

// TargetName returns what a person must type in the second step of an L3 card:
// the deciding finding's target, else its program, else the request's id.
func TargetName(request action.Request) string {
	top := request.Verdict.Top()
	var names []string
	for _, target := range top.Targets {
		names = append(names, target.Name, path.Base(target.Name))
	}
	program, _, _ := strings.Cut(cmp.Or(top.Command, request.Command), " ")
	for _, name := range append(names, path.Base(program)) {
		name = strings.TrimSpace(name)
		if name != "" && name != "." && name == plain.Line(name) && widthOf(name) <= longestName {
			return name
		}
	}
	return cmp.Or(request.ID, "this")
}
