package probe

import (
	"bytes"
	"runtime"
	"sync"

	"wicket/probe/prose"
)

const (
	// A section ends with the first line that brings it to this size.
	sectionSize = 256 << 10
	// leadSize is how much of the section before is read again, for context.
	leadSize = 4 << 10
)

// A section is a stretch of output with a reader of its own. What is found in
// it depends on nothing but its text and its lead, so the sections of one large
// write can be read side by side, with the same result as one by one.
type section struct {
	reader *prose.Reader
	judge  *judge

	size, lines int
	leadLines   int
	tail        []byte // ends with the lead of the next section
	full        bool
	suspect     bool // something was found before a Writer took it over
}

func newSection(rules *ruleSet, origin Origin, lead []byte) *section {
	s := &section{leadLines: bytes.Count(lead, []byte{'\n'})}
	s.judge = newJudge(rules, origin, func(Finding) { s.suspect = true })
	s.reader = prose.NewReader(s.judge.read)
	s.reader.Thorough = rules.short
	if lead != nil {
		s.reader.ExpectMuch()
	}
	_, _ = s.reader.Write(lead)
	s.suspect = false
	return s
}

// read takes p up to its first newline at most, and returns how much it took.
func (s *section) read(p []byte) int {
	taken := s.reader.WriteLine(p)
	ended := p[taken-1] == '\n'
	if ended {
		s.lines++
	}
	if s.size += taken; s.size > sectionSize-leadSize {
		if len(s.tail) > 2*leadSize {
			s.tail = append(s.tail[:0], s.nextLead()...)
		}
		s.tail = append(s.tail, p[:taken]...)
		if s.full = ended && s.size >= sectionSize; s.full {
			s.reader.Release()
		}
	}
	return taken
}

func (s *section) nextLead() []byte { return s.tail[len(s.tail)-leadSize:] }

// sectionEnd returns where in p a section ends that has size bytes before start.
func sectionEnd(p []byte, start, size int) int {
	from := min(len(p), start+max(0, sectionSize-size-1))
	if newline := bytes.IndexByte(p[from:], '\n'); newline >= 0 {
		return from + newline + 1
	}
	return len(p)
}

// A preview is a section that is read ahead of its turn, on another core. If it
// is clean, as nearly all are, the Writer need not read it.
type preview struct {
	start, end int
	clean      func() *section // waits, and returns nil if something was found
}

// previews starts on the sections of p that follow the current one.
func previews(rules *ruleSet, origin Origin, current *section, p []byte, running *sync.WaitGroup) (all []preview) {
	if runtime.GOMAXPROCS(0) == 1 {
		return nil
	}
	start := 0
	if !current.full {
		start = sectionEnd(p, 0, current.size)
	}
	for start < len(p) {
		end := sectionEnd(p, start, 0)
		if start >= leadSize {
			lead, text := p[start-leadSize:start], p[start:end]
			all = append(all, preview{start, end, sync.OnceValue(func() *section { return readIfClean(rules, origin, lead, text) })})
		}
		start = end
	}
	queue := make(chan preview, len(all))
	for _, one := range all {
		queue <- one
	}
	close(queue)
	for range min(len(all), runtime.GOMAXPROCS(0)) {
		running.Go(func() {
			for one := range queue {
				one.clean()
			}
		})
	}
	return all
}

func readIfClean(rules *ruleSet, origin Origin, lead, text []byte) *section {
	s := newSection(rules, origin, lead)
	for len(text) > 0 {
		if text = text[s.read(text):]; s.suspect {
			return nil
		}
	}
	return s
}
