package session

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"wicket/internal/action"
	"wicket/internal/secrets"
)

// amend adds the findings that depend on the session, or that no rule may change.
func (s *Session) amend(a *action.Action, verdict action.Verdict) action.Verdict {
	var added *action.Finding
	if a.Depth == action.AtEffect && a.Effects[0].Op == action.Tamper {
		verdict.Findings, added = nil, &action.Finding{
			Level: action.L3, Block: true, Rule: "wicket.tamper", Title: "interfere with wicket", Effects: a.Effects,
			Reason: "Nothing inside a session may reach " + a.Effects[0].Target + ".", Safer: []string{"Leave it alone, and ask the user."},
		}
	} else if path := s.maskBoundFor(a, verdict); path != "" {
		added = &action.Finding{
			Level: action.L3, Block: true, Rule: "wicket.masked-write", Title: "write a mask over a secret",
			Reason: fmt.Sprintf("This would put wicket's mask into %s in place of a real value.", path),
			Safer:  []string{"Append the new lines, or change only the line that you mean to, with sed."},
		}
	}
	if added != nil {
		verdict.Findings = append(slices.Clip(verdict.Findings), *added)
	}
	return verdict
}

// maskBoundFor returns the secret file that an action would write masked text to, if any.
func (s *Session) maskBoundFor(a *action.Action, verdict action.Verdict) string {
	secret := s.Rules.Facts().MayBeSecret
	if a.Depth == action.AtEffect {
		if e := a.Effects[0]; e.Op == action.Rename && secret(e.To) && holdsMask(e.Target) {
			return e.To
		}
		return ""
	}
	if !secrets.HasMask([]byte(a.Script + a.Input)) {
		return ""
	}
	for _, finding := range verdict.Findings {
		for _, e := range finding.Effects {
			if (e.Op == action.Overwrite || e.Op == action.Edit || e.Op == action.Append || e.Op == action.Create) && secret(e.Target) {
				return e.Target
			}
		}
	}
	return ""
}

func holdsMask(path string) bool {
	const largestSecretFile = 1 << 20
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, largestSecretFile))
	return secrets.HasMask(text)
}

func withholds(verdict action.Verdict) bool {
	return slices.ContainsFunc(verdict.Findings, func(f action.Finding) bool { return f.Withhold })
}

func withheldNote(a *action.Action) string {
	path := a.Effects[0].Target
	if relative, err := filepath.Rel(a.Dir, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return fmt.Sprintf("wicket: %q holds secrets, so this search read it as empty.\n", path)
}
