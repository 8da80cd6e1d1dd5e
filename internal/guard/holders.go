package guard

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"wicket/internal/action"
)

// plumbing follows secrets from the processes that took them: down to their children, and along their pipes.
type plumbing struct {
	anyHeld atomic.Bool

	mu          sync.Mutex
	pipes       map[string]*pipe // by the kernel's name
	connections []*connection    // the latest
}

// A holder is a program that may come to hold secrets. The agent and its helpers have none.
type holder struct {
	parent   *holder
	output   string
	held     []action.Secret
	captured []*pipe  // those with secrets that its children write to. It reads one that no other program does
	written  []string // its latest files, which it may still have open
}

type pipe struct {
	held    []action.Secret
	readers []*holder
}

// A connection was made by a process that held nothing.
type connection struct {
	scope  *scope
	action action.Action
}

const (
	mostPipes       = 1 << 14
	mostConnections = 256
	mostOpenFiles   = 8
)

func isPipe(stream string) bool { return stream != "" && !filepath.IsAbs(stream) }

func (p *plumbing) pipe(name string) *pipe {
	if p.pipes[name] == nil {
		if len(p.pipes) >= mostPipes { // a pipe and its ends start within moments of each other
			for old, found := range p.pipes {
				if found.held == nil || len(p.pipes) > mostPipes/2 {
					delete(p.pipes, old)
				}
			}
		}
		if p.pipes == nil {
			p.pipes = map[string]*pipe{}
		}
		p.pipes[name] = &pipe{}
	}
	return p.pipes[name]
}

// start joins a program to its streams, and returns the secrets that are in its input already.
func (p *plumbing) start(h *holder, input, output string) []action.Secret {
	const mostReaders = 64 // every program of a build inherits one input
	p.mu.Lock()
	defer p.mu.Unlock()
	h.output = output
	if !isPipe(input) {
		return nil
	}
	from := p.pipe(input)
	from.readers = append(from.readers[max(len(from.readers)-mostReaders, 0):], h)
	return from.held
}

func (p *plumbing) wrote(h *holder, path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h.written = append(h.written[max(len(h.written)-mostOpenFiles, 0):], path)
}

// give has a program hold secrets, and all that its output leads to. It returns the files that those may be writing.
func (p *plumbing) give(h *holder, taken []action.Secret) (written []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.anyHeld.Store(true)
	return p.spread(h, taken)
}

func (p *plumbing) spread(h *holder, taken []action.Secret) (written []string) {
	before := len(h.held)
	h.held = withSecrets(h.held, taken)
	if len(h.held) == before {
		return nil
	}
	written, passed := slices.Clone(h.written), disowned(taken)
	// Output that no other program reads is the parent's to read, as in $(cat .env), and to print in its turn.
	for at := h; at != nil; at = at.parent {
		if !isPipe(at.output) {
			return append(written, at.output)
		}
		into := p.pipe(at.output)
		into.held = withSecrets(into.held, passed)
		for _, reader := range into.readers {
			written = append(written, p.spread(reader, passed)...)
		}
		if into.readers != nil {
			break
		}
		if up := at.parent; up != nil && up.output != at.output && !slices.Contains(up.captured, into) {
			up.captured = append(up.captured[max(len(up.captured)-mostConnections, 0):], into)
		}
	}
	return written
}

// heldBy returns what a program has, by its own doing or an ancestor's.
func (p *plumbing) heldBy(h *holder) (held []action.Secret) {
	if h == nil || !p.anyHeld.Load() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	held = slices.Clip(h.held)
	for at := h; at != nil; at = at.parent {
		for i, secret := range at.held {
			if !secret.Owned {
				held = withSecrets(held, at.held[i:i+1])
			}
		}
		for _, from := range at.captured {
			if from.readers == nil {
				held = withSecrets(held, from.held)
			}
		}
	}
	return held
}

func withSecrets(held, more []action.Secret) []action.Secret {
	for _, secret := range more {
		if !slices.ContainsFunc(held, func(s action.Secret) bool { return s.Source == secret.Source && (secret.Owned || !s.Owned) }) {
			held = append(held, secret)
		}
	}
	return held
}

func disowned(held []action.Secret) []action.Secret {
	held = slices.Clone(held)
	for i := range held {
		held[i].Owned = false
	}
	return held
}

// connecting is called before the process is asked what it holds, so that either that or exposed sees a secret that it takes meanwhile.
func (p *plumbing) connecting(sc *scope, a *action.Action) {
	if strings.HasPrefix(a.Effects[0].Address, "127.") {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.connections = append(p.connections[max(len(p.connections)-mostConnections, 0):], &connection{sc, *a})
}

// exposed returns the open connections of the programs that hold secrets now, and forgets those that have closed.
func (p *plumbing) exposed() (open []*connection) {
	p.mu.Lock()
	all := slices.Clone(p.connections)
	p.mu.Unlock()
	for _, c := range all {
		if p.heldBy(c.scope.holder) == nil {
			continue
		}
		if c.action.Connected() {
			open = append(open, c)
		} else {
			p.forget(c)
		}
	}
	return open
}

func (p *plumbing) forget(c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.connections = slices.DeleteFunc(p.connections, func(other *connection) bool { return other == c })
}
