package rules

import (
	"fmt"
	"path"
	"strings"
)

// A glob matches a word. It holds its {a,b} alternatives spelled out, and its * matches a slash too.
type glob []string

const maxAlternatives = 4096

func compileGlob(text string) (glob, error) {
	alternatives, err := expandBraces(text)
	for _, alternative := range alternatives {
		if isWild(alternative) && err == nil {
			if _, bad := path.Match(alternative, ""); bad != nil {
				err = fmt.Errorf("%q is not a valid glob; close its [ or remove it", text)
			}
		}
	}
	return alternatives, err
}

func isWild(text string) bool { return strings.ContainsAny(text, "*?[") }

func expandBraces(text string) ([]string, error) {
	var done []string
	for pending := []string{text}; len(pending) > 0; {
		word := pending[0]
		pending = pending[1:]
		start := strings.IndexByte(word, '{')
		if start < 0 {
			done = append(done, word)
			continue
		}
		var parts []string
		from, end := start+1, -1
		for i, depth := start, 0; i < len(word) && end < 0; i++ {
			switch {
			case word[i] == '{':
				depth++
			case word[i] == '}' && depth > 1:
				depth--
			case word[i] == ',' && depth == 1:
				parts, from = append(parts, word[from:i]), i+1
			case word[i] == '}':
				parts, end = append(parts, word[from:i]), i
			}
		}
		if end < 0 {
			return nil, fmt.Errorf("%q has a { with no }; alternatives are written {a,b}, with no space", text)
		}
		if len(done)+len(pending)+len(parts) > maxAlternatives || len(word) > maxAlternatives {
			return nil, fmt.Errorf("%.40q has too many alternatives; split it", text)
		}
		for _, part := range parts {
			pending = append(pending, word[:start]+part+word[end+1:])
		}
	}
	return done, nil
}

func (g glob) match(word string) bool {
	for _, alternative := range g {
		if matchOne(alternative, word) {
			return true
		}
	}
	return false
}

func matchOne(pattern, word string) bool {
	if pattern == "" || word == "" {
		return strings.Trim(pattern, "*") == word
	}
	if first := pattern[0]; first != word[0] && first != '*' && first != '?' && first != '[' {
		return false
	}
	if !isWild(pattern) {
		return pattern == word
	}
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00"))
	return matched
}

func matchAny(globs []glob, word string) bool {
	for _, g := range globs {
		if g.match(word) {
			return true
		}
	}
	return false
}
