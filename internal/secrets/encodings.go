package secrets

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
)

// A secret is one value to mask. A value that could be an ordinary word is
// masked only between the text that stood before and after it.
type secret struct{ name, value, before, after string }

// minEncoded is the shortest base64 text that will not turn up by chance.
const minEncoded = 8

func (s secret) patterns() []pattern {
	label := mask(s.name)
	patterns := []pattern{{text: s.before + s.value + s.after, mask: s.before + label + s.after}}
	if s.before != "" {
		return patterns
	}
	if strings.ContainsFunc(s.value, func(r rune) bool { return r >= 0x80 || !isAlnum(byte(r)) }) {
		for _, text := range escapings(s.value) {
			patterns = append(patterns, pattern{text: text, mask: label})
		}
	}
	urlSafe := strings.NewReplacer("+", "-", "/", "_")
	for _, text := range base64Forms(s.value) {
		if len(text) >= minEncoded {
			patterns = append(patterns, pattern{text, label, true}, pattern{urlSafe.Replace(text), label, true})
		}
	}
	return patterns
}

// escapings returns value as URL and JSON encoders write it. They disagree
// about spaces, slashes and the characters of HTML.
func escapings(value string) []string {
	query := url.QueryEscape(value)
	component := strings.ReplaceAll(query, "+", "%20")
	script := strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(component)
	quoted, _ := json.Marshal(value)
	strict := string(quoted[1 : len(quoted)-1])
	loose := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(strict)
	return []string{
		query, component, script, strings.ReplaceAll(component, "%2F", "/"), url.PathEscape(value),
		strict, loose, strings.ReplaceAll(loose, "/", `\/`),
	}
}

// base64Forms returns value encoded alone, and the characters that depend on
// nothing else when it lies at each of the three offsets within longer data.
func base64Forms(value string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		inner := encoded[(offset*8+5)/6 : (offset+len(value))*8/6]
		// The second form is for a line break within the head of the first.
		forms = append(forms, inner, inner[min(headBytes-1, len(inner)):])
	}
	return forms
}
