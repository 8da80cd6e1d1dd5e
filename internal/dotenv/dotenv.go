// Package dotenv reads .env files, in the dialect that the common loaders and
// the shell share. It never fails on syntax: a line that sets nothing is skipped.
package dotenv

import (
	"slices"
	"strings"

	"wicket/internal/files"
)

// An Entry is one assignment.
type Entry struct{ Key, Value string }

// A File is the assignments of a .env file, in order.
type File []Entry

// Get returns the last value given to key, or "".
func (f File) Get(key string) string {
	for _, entry := range slices.Backward(f) {
		if entry.Key == key {
			return entry.Value
		}
	}
	return ""
}

// Keys returns each key once, in order.
func (f File) Keys() []string {
	var keys []string
	seen := map[string]bool{}
	for _, entry := range f {
		if !seen[entry.Key] {
			seen[entry.Key] = true
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

// Read parses the file at path.
func Read(path string) (File, error) {
	text, err := files.ReadText(path)
	return Parse(text), err
}

// Parse reads KEY=value lines, with `export`, comments and quoted values that
// span lines. Outside single quotes, $KEY and ${KEY} stand for an earlier
// entry; any other reference stays as written.
func Parse(text string) File {
	var file File
	earlier := expander{values: map[string]string{}, budget: files.MaxText}
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		key, _, found := strings.Cut(line, "=")
		name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(key), "export "))
		if !found || name == "" || strings.ContainsFunc(name, notInKey) {
			text = rest
			continue
		}
		var value string
		var literal bool
		value, text, literal = cutValue(text[len(key)+1:])
		if !literal {
			value = earlier.expand(value)
		}
		earlier.values[name] = value
		file = append(file, Entry{name, value})
	}
	return file
}

func notInKey(r rune) bool { return notInName(r) && r != '.' && r != '-' }

func notInName(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
}

// cutValue takes the value at the start of text, and returns the lines after it.
func cutValue(text string) (value, rest string, literal bool) {
	if quoted := strings.TrimLeft(text, " \t"); quoted != "" && strings.ContainsAny(quoted[:1], "\"'`") {
		if end := closingQuote(quoted); end > 0 {
			_, rest, _ = strings.Cut(quoted[end:], "\n")
			if quoted[0] == '"' {
				return unescape(quoted[1:end]), rest, false
			}
			return quoted[1:end], rest, true
		}
	}
	value, rest, _ = strings.Cut(text, "\n")
	value, _, _ = strings.Cut(value, " #")
	value, _, _ = strings.Cut(value, "\t#")
	return strings.TrimSpace(value), rest, false
}

func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return -1
}

func unescape(value string) string {
	if !strings.Contains(value, `\`) {
		return value
	}
	return strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\\`, `\`, `\$`, `$`).Replace(value)
}

// An expander has a budget because values that double each other would fill memory.
type expander struct {
	values map[string]string
	budget int
}

func (e *expander) expand(value string) string {
	pieces := strings.Split(value, "$")
	for i, piece := range pieces[1:] {
		name, tail := cutReference(piece)
		if known, ok := e.values[name]; ok && len(known) <= e.budget {
			e.budget -= len(known)
			pieces[i+1] = known + tail
		} else {
			pieces[i+1] = "$" + piece
		}
	}
	return strings.Join(pieces, "")
}

// cutReference splits what follows a dollar sign into a name and the rest.
func cutReference(text string) (name, rest string) {
	if braced, ok := strings.CutPrefix(text, "{"); ok {
		name, rest, _ = strings.Cut(braced, "}")
		name, _, _ = strings.Cut(name, ":-")
		return name, rest
	}
	if end := strings.IndexFunc(text, notInName); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}
