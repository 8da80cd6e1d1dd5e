package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"wicket/internal/action"
	"wicket/rules/argv"
	"wicket/rules/policy"
)

// toolCall judges a tool that never touches a shell, by its name and its input.
func (j *judgement) toolCall() {
	a := j.action
	var input any
	_ = json.Unmarshal([]byte(a.Input), &input) // input that is not JSON has no fields
	fields := map[string][]string{}
	flatten(input, "*", fields)
	names := []string{strings.ToLower(a.Tool), snakeCase(a.Tool)}
	named := func(globs []argv.Glob) bool { return argv.MatchAny(globs, names[0]) || argv.MatchAny(globs, names[1]) }
	production := func() bool {
		return j.machine.IsProduction(a.Tool) || slices.ContainsFunc(fields["*"], func(value string) bool {
			return !strings.ContainsAny(value, " \n") && j.machine.IsProduction(value)
		})
	}
	holds := func(c policy.Condition) bool {
		return c.Name == "production" && production() || (&site{judgement: j}).circumstance(c.Name)
	}
	for _, r := range j.policy.ToolRules() {
		if !named(r.Tools) || named(r.ExceptTools) || !takesInput(r, fields) || !r.Applies(holds) {
			continue
		}
		j.noteMatch(r)
		f := r.Finding(r.Level)
		if r.InProduction != r.Level && production() {
			f.Level = r.InProduction
		}
		f.Command, f.Impact = a.Tool, "Calls "+a.Tool+"."
		f.Targets = []action.Target{{Kind: action.Resource, Name: a.Tool[strings.LastIndex("__"+a.Tool, "__"):], Identity: a.Tool}}
		j.findings = append(j.findings, f)
	}
	if len(j.findings) == 0 && len(a.Effects) == 0 {
		j.findings = append(j.findings, action.Finding{Level: action.L1, Command: a.Tool, Unknown: true})
	}
}

// flatten files each value of some JSON, in lower case, under its key and under "*".
func flatten(value any, key string, fields map[string][]string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			flatten(inner, key, fields)
		}
	case []any:
		for _, inner := range value {
			flatten(inner, key, fields)
		}
	case nil:
	default:
		text := strings.ToLower(fmt.Sprint(value))
		fields[key], fields["*"] = append(fields[key], text), append(fields["*"], text)
	}
}

func takesInput(r *policy.Rule, fields map[string][]string) bool {
	for key, pattern := range r.Input {
		if !slices.ContainsFunc(fields[key], pattern.Match) {
			return false
		}
	}
	return true
}

// snakeCase turns deleteRepo and delete-repo into delete_repo.
func snakeCase(name string) string {
	var out strings.Builder
	afterLower := false
	for _, r := range strings.ReplaceAll(name, "-", "_") {
		if afterLower && unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
		afterLower = unicode.IsLower(r)
	}
	return out.String()
}
