package facts

import (
	"sync"
	"sync/atomic"

	"wicket/internal/files"
)

// memory is what one judgement leaves for later ones. An action that was
// judged may never run, so each entry is checked against the disk before it counts.
type memory struct {
	objects sync.Map // "commit:path" to the hash of that file
	opened  sync.Map // secret files that were opened, wherever they are
	marked  sync.Map // folders that held a build marker, and when
	built   sync.Map // files that a build started a program to replace, and their stamps then
	origins sync.Map // hosts that were fetched before any suspect output

	copies    sync.Map // path to secretCopy
	anyCopies atomic.Bool
	holders   sync.Map // process id to the secretCopy that its next file may be
	anyHolder atomic.Bool

	downloads   sync.Map // path to its stamp before the download
	anyDownload atomic.Bool

	mu      sync.Mutex
	read    map[string]bool        // files read in the present tool call
	swept   map[string]bool        // secret files that a search of the present tool call passes by
	rewrite map[string]files.Stamp // files that a script reads and then replaces
}

// A secretCopy is a path that an action was about to fill from a secret file.
type secretCopy struct {
	tags   Tags
	before files.Stamp // while the path still has this stamp, the copy never happened
	source string      // if set, it is a copy only if it has the same content
}

const mostRemembered = 1 << 14

func (m *memory) newToolCall() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.read, m.swept = nil, nil
}

func (m *memory) noteSwept(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.swept == nil {
		m.swept = map[string]bool{}
	}
	m.swept[path] = true
}

func (m *memory) wasSwept(path string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.swept[path]
}

func (m *memory) noteRead(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.read == nil || len(m.read) > mostRemembered {
		m.read = map[string]bool{}
	}
	m.read[path] = true
}

// noteRewrite lets the deeper levels know that replacing this version of a
// file is an edit, even once another tool call has begun.
func (m *memory) noteRewrite(path string, stamp files.Stamp) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rewrite == nil || len(m.rewrite) > mostRemembered {
		m.rewrite = map[string]files.Stamp{}
	}
	m.rewrite[path] = stamp
}

func (m *memory) wasRead(path string, stamp files.Stamp) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.read[path] || m.rewrite[path] == stamp
}

func (m *memory) noteCopy(path string, what secretCopy) {
	if _, known := m.copyAt(path); known {
		return
	}
	what.before, _ = files.Stat(path)
	m.copies.Store(path, what)
	m.anyCopies.Store(true)
}

// copyAt returns the copy of a secret that is at path.
func (m *memory) copyAt(path string) (secretCopy, bool) {
	if !m.anyCopies.Load() {
		return secretCopy{}, false
	}
	held, ok := m.copies.Load(path)
	if !ok {
		return secretCopy{}, false
	}
	what := held.(secretCopy)
	stamp, _ := files.Stat(path)
	return what, stamp.IsRegular() && stamp != what.before && (what.source == "" || sameContent(path, what.source))
}
