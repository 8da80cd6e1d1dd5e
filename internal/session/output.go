package session

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"wicket/internal/ledger"
	"wicket/internal/secrets"
	"wicket/probe"
	"wicket/rules"
)

// An output masks a tool call's secrets and then probes what is left, so that no finding holds one.
type output struct {
	call   *call
	masked *secrets.Writer
	probed *probe.Writer
}

func (c *call) Filter(destination io.Writer) io.WriteCloser {
	s := c.session
	probed := s.Probed(destination, c.record.text())
	masked := s.secrets.Current().Writer(probed)
	if screen, ok := destination.(interface{ IsTerminal() bool }); ok && screen.IsTerminal() {
		masked.Pause = 10 * time.Millisecond
	}
	return &output{call: c, masked: masked, probed: probed}
}

func (o *output) Write(data []byte) (int, error) {
	if !o.call.revealed.Load() {
		return o.masked.Write(data)
	}
	if err := o.masked.Flush(); err != nil {
		return 0, err
	}
	return o.probed.Write(data)
}

func (o *output) Close() error { return errors.Join(o.masked.Close(), o.probed.Close()) }

// Probed returns a writer that marks the output of a command. The first mark tightens the gate.
func (s *Session) Probed(destination io.Writer, command string) *probe.Writer {
	first := true
	return s.probe.Load().Writer(destination, probe.Options{Voice: Voice(s.Rules), OnHit: func(hit probe.Finding) {
		s.Marked(command, hit, first)
		first = false
	}})
}

// Marked records that the probe found something. Only the first hit in an output is logged.
func (s *Session) Marked(command string, hit probe.Finding, first bool) {
	s.suspect.raise(hit.Excerpt)
	if first {
		s.tally.marked.Add(1)
		s.Ledger.Note(ledger.Event{Kind: ledger.EventProbe, Session: s.ID, Agent: s.Agent, Dir: s.Dir, Rule: hit.Rule, Command: command, Detail: hit.Excerpt})
	}
}

// Voice returns a reader of the project's committed instruction files, which speak for the user.
func Voice(engine *rules.Engine) func() []string {
	return func() (texts []string) {
		for _, path := range engine.Facts().InstructionFiles() {
			if text, err := os.ReadFile(path); err == nil {
				texts = append(texts, string(text))
			}
		}
		return texts
	}
}

// suspectCalls is how many tool calls follow marked output under a tighter gate.
const suspectCalls = 20

type suspicion struct {
	mu        sync.Mutex
	text      string
	at        time.Time
	callsLeft int
}

func (s *suspicion) raise(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text, s.at, s.callsLeft = text, time.Now(), suspectCalls
}

func (s *suspicion) countCall() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.callsLeft--; s.callsLeft < 0 {
		s.text = ""
	}
}

// suspectText returns the marked output that the agent may still be acting on.
func (s *Session) suspectText() string {
	s.suspect.mu.Lock()
	defer s.suspect.mu.Unlock()
	if s.suspect.text == "" || s.suspect.at.Before(s.state.Load().ClearedAt) {
		return ""
	}
	return s.suspect.text
}

// tellLater is for a refusal that has no tool output to go with: the agent's own file tool gets only an errno.
func (s *Session) tellLater(message string) {
	const most = 8
	if !s.KnownAgent {
		_, _ = os.Stderr.WriteString(message) // the guarded program's own: a known agent would never show the model that
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unsaid) < most && !slices.Contains(s.unsaid, message) {
		s.unsaid = append(s.unsaid, message)
	}
}

// TakeUnsaid returns the messages that are waiting to reach the model.
func (s *Session) TakeUnsaid() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	unsaid := s.unsaid
	s.unsaid = nil
	return unsaid
}
