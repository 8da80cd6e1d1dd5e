package secrets

import (
	"iter"
	"slices"
	"strings"
)

// cutScheme takes a word such as Bearer off a header's value.
func cutScheme(value string) (rest string, found bool) {
	word := value[:span(value, "-")]
	rest = strings.TrimLeft(value[len(word):], " \t")
	if len(word)+len(rest) < len(value) && slices.Contains([]string{"bearer", "basic", "token", "apikey", "api-key", "key", "oauth", "bot", "splunk", "ssws"}, strings.ToLower(word)) {
		return rest, true
	}
	return value, false
}

// InHeader returns the credential that an HTTP header holds, or "". A name may not tell, as X-Honeycomb-Team does not.
func InHeader(name, value string) string {
	value, hasScheme := cutScheme(value)
	told := hintOf(name)
	_, kind := tokenAt(value + " ")
	switch {
	case hasScheme, kind != "", hasLogin(value):
	case told >= maybe, told == unknown && strings.Contains(strings.ToLower(name), "authentic"):
	case told == public || isWritten(value):
		return ""
	}
	return value
}

// headerShapes yields the credentials in HTTP headers. There the place says what a value is, so it may look like words.
func headerShapes(text string) iter.Seq[shape] {
	return func(yield func(shape) bool) {
		for i := 0; i < len(text); {
			name := text[i : i+span(text[i:], "_-")]
			i += max(len(name), 1)
			if name == "" || len(name) > 64 {
				continue
			}
			rest, isHeader := strings.CutPrefix(strings.TrimLeft(text[i:], `"'\`), ":")
			if !isHeader {
				continue
			}
			authorizes := strings.HasSuffix(strings.ToLower(name), "authorization")
			if !authorizes && (!strings.Contains(name, "-") || hintOf(name) < surely) {
				continue
			}
			rest, hasScheme := cutScheme(strings.TrimLeft(rest, " \t\"'\\"))
			start := len(text) - len(rest)
			value := text[start : start+span(text[start:], "_-+/=.~%@!#*^:")]
			i = start + len(value)
			isMeant := hasScheme && len(value) >= 4 && (!isPlaceholder(value) || strings.ContainsAny(value, digits))
			if (isMeant || isAssignedSecret(value, true)) && !yield(shape{start, i, "token"}) {
				return
			}
		}
	}
}
