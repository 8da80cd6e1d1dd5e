package session

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"wicket/internal/files"
	"wicket/internal/ledger"
	"wicket/internal/secrets"
	"wicket/probe"
	"wicket/rules"
)

// An output masks a tool call's secrets and then probes what is left, so that no finding holds one.
type output struct {
	revealed func() bool
	masked   *secrets.Writer
	probed   *probe.Writer
}

// Filter wraps a destination of a command's output. Once a person has approved showing a secret, nothing is masked.
// While fromOutside holds, the masked text is kept as a Reading.
func (s *Session) Filter(destination io.Writer, command string, revealed, fromOutside func() bool) io.WriteCloser {
	probed := s.Probed(destination, command)
	s.Secrets.Current()
	masked := secrets.NewWriter(keeping{probed, s.Reading(command), fromOutside}, s.Secrets.Latest)
	if screen, ok := destination.(interface{ IsTerminal() bool }); ok && screen.IsTerminal() {
		masked.Pause = 10 * time.Millisecond
	}
	return &output{revealed: revealed, masked: masked, probed: probed}
}

type keeping struct {
	io.Writer
	reading *Reading
	keeps   func() bool
}

func (k keeping) Write(data []byte) (int, error) {
	if k.keeps() {
		k.reading.Add(data)
	}
	return k.Writer.Write(data)
}

func (o *output) Write(data []byte) (int, error) {
	if !o.revealed() {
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
	return s.probe.Load().Writer(destination, probe.Options{Voice: Voice(s.Rules), Origin: probe.OriginOf(command), Decode: files.TextWriter, OnHit: func(hit probe.Finding) {
		s.Marked(command, hit, first)
		first = false
	}})
}

// Marked records that the probe found something. Only the first hit in an output is logged.
func (s *Session) Marked(command string, hit probe.Finding, first bool) {
	s.SetSuspicion(Suspicion{Text: hit.Excerpt, CallsLeft: suspectCalls})
	if first {
		s.marked.Add(1)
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

// TellLater is for a refusal that has no tool output to go with: the agent's own file tool gets only an errno.
func (s *Session) TellLater(message string) {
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
