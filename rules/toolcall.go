package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"wicket/internal/action"
)

// toolCall judges a tool that never touches a shell, by its name and its input.
func (j *judgement) toolCall() {
	a := j.action
	var input any
	_ = json.Unmarshal([]byte(a.Input), &input) // input that is not JSON has no fields
	fields := map[string][]string{}
	flatten(input, "*", fields)
	names := []string{strings.ToLower(a.Tool), snakeCase(a.Tool)}
	named := func(globs []glob) bool { return matchAny(globs, names[0]) || matchAny(globs, names[1]) }
	production := func() bool {
		return j.machine.IsProduction(a.Tool) || slices.ContainsFunc(fields["*"], func(value string) bool {
			return !strings.ContainsAny(value, " \n") && j.machine.IsProduction(value)
		})
	}
	holds := func(c condition) bool {
		return c.name == "production" && production() || (&scope{judgement: j}).circumstance(c.name)
	}
	for _, r := range j.policy.toolRules() {
		if !named(r.tools) || named(r.exceptTools) || !r.takes(fields) || !r.applies(holds) {
			continue
		}
		j.noteMatch(r)
		f := r.finding(r.level)
		if r.inProduction != r.level && production() {
			f.Level = r.inProduction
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

func (r *rule) takes(fields map[string][]string) bool {
	for key, pattern := range r.input {
		if !slices.ContainsFunc(fields[key], pattern.match) {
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
