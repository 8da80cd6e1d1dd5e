package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"iter"
	"net/url"
	"slices"
	"strings"
)

// A secret is one value to mask. A value that could be an ordinary word is
// masked only between the text that stood before and after it.
type secret struct {
	name, value, before, after string
	whole                      bool // parts of it are public, as a private key holds its public one
}

const (
	minEncoded = 8  // the shortest base64 text that will not turn up by chance
	minRun     = 12 // the shortest part of a secret that is masked
)

func (s secret) appendPatterns(patterns []pattern) []pattern {
	of, first := &label{s.name, s.before + mask(s.name) + s.after}, len(patterns)
	add := func(text string, wraps bool) {
		if len(text) >= headBytes && !slices.ContainsFunc(patterns[first:], func(p pattern) bool { return p.text == text }) {
			patterns = append(patterns, pattern{text, of, int32(len(text)), wraps})
		}
	}
	add(s.before+s.value+s.after, false)
	if s.before != "" {
		return patterns
	}
	if strings.ContainsFunc(s.value, func(r rune) bool { return r >= 0x80 || !isAlnum(byte(r)) }) {
		for _, text := range escapings(s.value) {
			add(text, false)
		}
	}
	for _, text := range base64Forms(s.value) {
		if len(text) >= minEncoded {
			add(text, true)
			add(urlSafe.Replace(text), true)
		}
	}
	if len(s.value) >= minRun { // as they stand in a host's name
		add(strings.ToLower(s.value), false)
		add(hex.EncodeToString([]byte(s.value)), false)
	}
	for start := range s.runs() {
		patterns = append(patterns, pattern{text: s.value[start:], of: of, least: minRun})
	}
	return patterns
}

var urlSafe = strings.NewReplacer("+", "-", "/", "_")

// runs yields each place in the value from which minRun characters give away part of the secret.
func (s secret) runs() iter.Seq[int] {
	const longest = 4096
	return func(yield func(int) bool) {
		if s.whole {
			return
		}
		generated := looksRandom(s.value)
		// A run must reach well past what every token of its kind starts with.
		for start := max(commonStart(s.value)-minRun/2, 0); start+minRun <= min(len(s.value), longest); start++ {
			run := s.value[start : start+minRun]
			couldBeProse := !generated && len(pieces(run)) <= 2 && !strings.ContainsAny(run, digits)
			// The space in "Bearer TOKEN" is also the one before that token anywhere else.
			if !couldBeProse && run[0] != ' ' && strings.Trim(run, run[:1]) != "" && !yield(start) {
				return
			}
		}
	}
}

// commonStart returns the length of a JWT's header, or of the words before a generated value: sk-ant-api03-, django-insecure-.
func commonStart(value string) (length int) {
	if strings.HasPrefix(value, "eyJ") {
		return strings.IndexByte(value, '.') + minRun
	}
	for generated := looksRandom(value); generated; {
		word := value[length : length+span(value[length:], "")]
		if word == "" || !isWritten(word) || !looksRandom(value[min(length+len(word)+1, len(value)):]) {
			break
		}
		length += len(word) + 1
	}
	return length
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
