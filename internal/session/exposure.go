package session

import (
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/ledger"
)

// exposure is what the log says of the hosts that a session reached and the secrets that it opened: each once for each program.
type exposure struct {
	mu       sync.Mutex
	sent     map[contact]int64
	unlogged map[contact]bool
	due      bool // a timer will log those
	opened   map[contact]bool
}

type contact struct{ subject, program string }

// mostContacts bounds the memory of a crawl. Past it, the counts start again.
const mostContacts = 1 << 14

func (s *Session) origin() ledger.Origin {
	return ledger.Origin{Session: s.ID, Agent: s.Agent, Dir: s.Dir}
}

// Reached records that a program reached a host, and adds to the bytes that it sent there.
func (s *Session) Reached(host, program string, sent int64) {
	const settling = time.Second // most connections are over by then, and one row has their count
	e, key := &s.exposure, contact{host, files.Base(program)}
	e.mu.Lock()
	defer e.mu.Unlock()
	before, known := e.sent[key]
	if known && sent == 0 {
		return
	}
	if e.sent == nil {
		e.sent = map[contact]int64{}
	}
	e.sent[key] = before + sent
	if e.unlogged == nil {
		e.unlogged = map[contact]bool{}
	}
	e.unlogged[key] = true
	if !known && !e.due {
		e.due = true
		time.AfterFunc(settling, s.logReached)
	}
}

func (s *Session) logReached() {
	e := &s.exposure
	e.mu.Lock()
	var events []ledger.Event
	for key := range e.unlogged {
		events = append(events, s.origin().Reached(key.subject, key.program, e.sent[key]))
	}
	e.unlogged, e.due = nil, false
	if len(e.sent) > mostContacts {
		e.sent = nil
	}
	e.mu.Unlock()
	for _, event := range events {
		s.Ledger.Note(event)
	}
}

// Opened has the values of a secret file masked from now on, and records that a program opened it.
func (s *Session) Opened(path string, by *action.Action) {
	if files.Within(path, "/proc") && listsNoEnvironment(by) {
		return
	}
	s.Secrets.Take(path)
	e, key := &s.exposure, contact{path, files.Base(by.Actor.Program)}
	e.mu.Lock()
	logged := e.opened[key]
	if e.opened == nil || len(e.opened) > mostContacts {
		e.opened = map[contact]bool{}
	}
	e.opened[key] = true
	e.mu.Unlock()
	if !logged {
		s.Ledger.Note(s.origin().Opened(path, key.program))
	}
}
