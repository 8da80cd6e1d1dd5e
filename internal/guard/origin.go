package guard

import (
	"fmt"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
)

var dependencyFolders = []string{"node_modules/", "site-packages/", "vendor/", "/pkg/mod/", ".cargo/registry/", "/gems/"}

// readsFromOutside reports whether an action may bring the agent a stranger's text: a page, an issue or a dependency.
func (sc *scope) readsFromOutside(j *judged) bool {
	switch j.Depth {
	case action.AtEffect:
		return j.Effects[0].Op == action.Connect && !sc.guard.session.Rules.Facts().IsLocal(j.Effects[0].Target)
	case action.AtProgram:
		return false
	default:
		text := j.Text()
		return j.Depth == action.AtTool && j.Effects == nil || slices.ContainsFunc(j.verdict.Findings, func(f action.Finding) bool { return f.Outbound }) ||
			slices.ContainsFunc(dependencyFolders, func(folder string) bool { return strings.Contains(text, folder) })
	}
}

// withOrigins adds to each finding that asks where its command, host or path was read, if it was.
func (g *Guard) withOrigins(verdict action.Verdict) action.Verdict {
	const shortest, longestSource = 7, 60 // less would be anywhere
	verdict.Findings = slices.Clone(verdict.Findings)
	for i := range verdict.Findings {
		f := &verdict.Findings[i]
		if f.Level < action.L2 {
			continue
		}
		texts := []string{f.Command}
		for _, target := range f.Targets {
			switch target.Kind {
			case action.Host, action.Path:
				texts = append(texts, target.Name)
			case action.Remote:
				texts = append(texts, address.Host(target.Identity))
			default:
			}
		}
		source, passage := g.session.CopiedFrom(slices.DeleteFunc(texts, func(text string) bool { return len(text) < shortest }))
		if source != "" {
			source, _, _ = strings.Cut(g.session.Secrets.Mask(source), "\n")
			f.Lines = append(slices.Clip(f.Lines), action.Line{Label: "Copied from", Text: fmt.Sprintf("%.*s: “%s”", longestSource, source, passage)})
		}
	}
	return verdict
}
