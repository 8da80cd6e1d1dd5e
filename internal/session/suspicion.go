package session

import "time"

// suspectCalls is how many tool calls follow marked output under a tighter guard.
const suspectCalls = 20

// A Suspicion is marked output that the agent may still be acting on.
type Suspicion struct {
	Text      string
	CallsLeft int
	since     time.Time
}

func (s *Suspicion) countCall() {
	s.CallsLeft--
	if s.CallsLeft < 0 {
		s.Text = ""
	}
}

// SetSuspicion makes a suspicion the session's, as of now.
func (s *Session) SetSuspicion(suspicion Suspicion) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suspicion, s.suspicion.since = suspicion, time.Now()
}

// Suspicion returns the present one, fit to store.
func (s *Session) Suspicion() Suspicion {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspicion.Text == "" {
		return Suspicion{}
	}
	return Suspicion{Text: s.Secrets.Mask(s.suspicion.Text), CallsLeft: s.suspicion.CallsLeft}
}

// Suspect returns the marked output that the agent may still be acting on, or "".
func (s *Session) Suspect() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspicion.since.Before(s.ClearedAt()) {
		return ""
	}
	return s.suspicion.Text
}
