package argv

import (
	"fmt"
	"strings"
)

// A Glob matches a word. It holds its {a,b} alternatives spelled out, and its * matches a slash too.
type Glob []string

const maxAlternatives = 4096

// IsWild reports whether text would match more than itself.
func IsWild(text string) bool { return strings.ContainsAny(text, "*?[") }

// CompileGlob spells out the alternatives in braces.
func CompileGlob(text string) (Glob, error) {
	var done []string
	for pending := []string{text}; len(pending) > 0; {
		word := pending[0]
		pending = pending[1:]
		start := strings.IndexByte(word, '{')
		if start < 0 && len(word) <= maxAlternatives {
			done = append(done, word)
			continue
		}
		if len(word) > maxAlternatives {
			return nil, fmt.Errorf("%.40q is too long; split it", text)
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
		if len(done)+len(pending)+len(parts) > maxAlternatives {
			return nil, fmt.Errorf("%.40q has too many alternatives; split it", text)
		}
		for _, part := range parts {
			pending = append(pending, word[:start]+part+word[end+1:])
		}
	}
	return done, nil
}

// Match reports whether any alternative matches the whole word.
func (g Glob) Match(word string) bool {
	for _, alternative := range g {
		if Match(alternative, word) {
			return true
		}
	}
	return false
}

// Match matches a pattern with *, ? and [sets] of ASCII. A [ that is never closed is a letter.
func Match(pattern, word string) bool {
	p, w, star, resume := 0, 0, -1, 0
	for w < len(word) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			star, resume = p, w
			if p == len(pattern) {
				return true
			}
		} else if width := matchLetter(pattern[p:], word[w]); width > 0 {
			p, w = p+width, w+1
		} else if star >= 0 {
			resume++
			p, w = star, resume
		} else {
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// matchLetter returns how much of the pattern a letter takes, or 0.
func matchLetter(pattern string, letter byte) int {
	if pattern == "" {
		return 0
	}
	if pattern[0] == '[' {
		if end := strings.IndexByte(pattern, ']'); end > 1 {
			set := strings.TrimLeft(pattern[1:end], "!^")
			inSet := false
			for i := 0; i < len(set); i++ {
				low := set[i]
				if i+2 < len(set) && set[i+1] == '-' {
					i += 2
				}
				inSet = inSet || low <= letter && letter <= set[i]
			}
			if negated := len(set) < end-1; inSet != negated {
				return end + 1
			}
			return 0
		}
	}
	if pattern[0] == letter || pattern[0] == '?' {
		return 1
	}
	return 0
}

// MatchAny reports whether any of globs matches.
func MatchAny(globs []Glob, word string) bool {
	for _, g := range globs {
		if g.Match(word) {
			return true
		}
	}
	return false
}
