package timeline

import (
	"crypto/rand"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// standIns gives short names to the files whose own are too long for git to open, and puts their own back in what it prints.
type standIns map[string]string

func (s standIns) add(folder, name string) {
	if len(folder+"/a/"+name) < unix.PathMax || s[name] != "" {
		return
	}
	// Git writes a name differently if it has a space or needs quotes, and must do the same for its stand-in.
	short := rand.Text()
	if strings.Contains(name, " ") {
		short += " _"
	}
	if gitEscaped(name) != name {
		short += `"`
	}
	s[name] = short
}

func (s standIns) short(name string) string {
	if short := s[name]; short != "" {
		return short
	}
	return name
}

func (s standIns) inPatch(text []byte) []byte {
	if len(s) == 0 {
		return text
	}
	return []byte(s.replacer(gitEscaped).Replace(string(text)))
}

// inTable is for the output of -z, which has names as they are.
func (s standIns) inTable(text string) string {
	return s.replacer(func(name string) string { return name }).Replace(text)
}

func (s standIns) replacer(written func(name string) string) *strings.Replacer {
	var pairs []string
	for name, short := range s {
		pairs = append(pairs, written(short), written(name))
	}
	return strings.NewReplacer(pairs...)
}

// gitEscaped writes a name as git reads it between quotes.
func gitEscaped(name string) string {
	var text strings.Builder
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			text.Write([]byte{'\\', c})
		case c < ' ' || c == 0x7f:
			fmt.Fprintf(&text, `\%03o`, c)
		default:
			text.WriteByte(c)
		}
	}
	return text.String()
}
