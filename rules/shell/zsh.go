package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// fromZsh rewrites a word so that bash's expansion gives what zsh's would, or more.
func (s *state) fromZsh(word *syntax.Word, config *expand.Config) *syntax.Word {
	parts := slices.Clone(word.Parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && len(text) > 1 && text[0] == '=' && syntax.ValidName(text[1:]) {
				text = "/usr/bin/" + text[1:]
			}
			// Qualifiers only narrow a glob, but for D, which adds hidden files.
			if open := strings.LastIndexByte(text, '('); open >= 0 && i == len(parts)-1 && strings.HasSuffix(text, ")") && !strings.Contains(text[open:], "|") {
				config.DotGlob = config.DotGlob || strings.Contains(text[open:], "D")
				text = text[:open]
			}
			parts[i] = &syntax.Lit{Value: strings.ReplaceAll(text, "(", "@(")}
		case *syntax.ParamExp:
			parts[i] = s.fromZshParameter(part)
			if part.Short && i+1 < len(parts) && startsWithPathModifier(parts[i+1]) {
				parts[i] = &syntax.Lit{Value: Hole}
			}
		}
	}
	return &syntax.Word{Parts: parts}
}

// startsWithPathModifier is true of the :h of $file:h, which needs no braces to make it another path.
func startsWithPathModifier(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && len(lit.Value) > 1 && lit.Value[0] == ':' && strings.ContainsAny(lit.Value[1:2], "htreaAP")
}

func (s *state) fromZshParameter(part *syntax.ParamExp) syntax.WordPart {
	if part.Param == nil || part.Flags != nil || len(part.Modifiers) > 0 {
		return &syntax.Lit{Value: Hole}
	}
	rewritten := *part
	rewritten.Split, rewritten.GlobSubst, rewritten.Short = syntax.OptUnset, syntax.OptUnset, false
	if s.vars[part.Param.Value].Kind == expand.Indexed { // zsh counts from 1, and $list is all of it
		rewritten.Index = &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "@"}}}
	}
	if part.Split == syntax.OptOn || part.GlobSubst == syntax.OptOn {
		return &rewritten
	}
	return &syntax.DblQuoted{Parts: []syntax.WordPart{&rewritten}}
}
