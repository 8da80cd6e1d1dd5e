package session

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// readings are the latest texts that reached the agent from outside, masked: pages, issues and dependencies.
type readings struct {
	mu    sync.Mutex
	all   []*Reading
	bytes int
}

// A Reading is the output of one command or tool.
type Reading struct {
	of     *readings
	source string
	text   []byte
}

const (
	mostOfOneReading  = 512 << 10
	mostOfAllReadings = 4 << 20
)

// Reading returns where the output of a command or tool that read from outside is kept.
func (s *Session) Reading(source string) *Reading { return &Reading{of: &s.readings, source: source} }

// Add keeps more of the output.
func (r *Reading) Add(text []byte) {
	kept := r.of
	kept.mu.Lock()
	defer kept.mu.Unlock()
	text = text[:min(len(text), mostOfOneReading-len(r.text))]
	if len(text) == 0 {
		return
	}
	if r.text == nil {
		kept.all = append(kept.all, r)
	}
	r.text, kept.bytes = append(r.text, text...), kept.bytes+len(text)
	for kept.bytes > mostOfAllReadings {
		kept.bytes -= len(kept.all[0].text)
		kept.all[0].text, kept.all = nil, kept.all[1:]
	}
}

// CopiedFrom returns the earliest reading that has one of some texts, and the passage. What the agent itself asked for is no copy.
func (s *Session) CopiedFrom(texts []string) (source, passage string) {
	const around = 70
	s.readings.mu.Lock()
	defer s.readings.mu.Unlock()
	own := map[string]bool{}
	for _, r := range s.readings.all {
		for _, text := range texts {
			own[text] = own[text] || strings.Contains(r.source, text)
			at := bytes.Index(r.text, []byte(text))
			if at < 0 || own[text] {
				continue
			}
			start := max(bytes.LastIndexByte(r.text[:at], '\n')+1, at-around)
			rest, _, _ := bytes.Cut(r.text[at+len(text):], []byte("\n"))
			found := string(r.text[start : at+len(text)+min(len(rest), around)])
			if isListed(found, text) {
				continue
			}
			return r.source, strings.TrimSpace(strings.ToValidUTF8(found, ""))
		}
	}
	return "", ""
}

// isListed is true where a file's name only stands in a listing, with no word beside it.
func isListed(line, text string) bool {
	isWord := func(field string) bool {
		return len(field) > 1 && !strings.ContainsAny(field, "0123456789/") && !strings.Contains(field, text)
	}
	return strings.Contains(text, "/") && !strings.Contains(text, " ") && !slices.ContainsFunc(strings.Fields(line), isWord)
}
