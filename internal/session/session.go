// Package session is one run of an agent: its mode, its tool calls and what was approved in
// each, and whether it has seen suspect output. It answers the sources in package intercept.
package session

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"wicket/intercept"
	"wicket/internal/action"
	"wicket/internal/gate"
	"wicket/internal/ledger"
	"wicket/internal/made"
	"wicket/internal/places"
	"wicket/internal/secrets"
	"wicket/internal/undo"
	"wicket/probe"
	"wicket/rules"
)

// Options are what the command line and the agent's profile say of a session.
type Options struct {
	Agent      string
	KnownAgent bool
	Dir        string
	Mode       action.Mode
	Wait       time.Duration
	Goal       string
	RuleFiles  []string
	Workspaces []string
	AgentPaths []string
	Shallow    bool   // no source sees deeper than scripts and tools
	Shell      string // the dialect of the commands that hooks report
}

// A Person is whoever started the session.
type Person interface {
	// Ask shows a card, or returns gate.ErrNoTerminal.
	Ask(context.Context, action.Request) (action.Answer, error)
	// Notice shows one line.
	Notice(text string)
}

// A Session is safe for concurrent use.
type Session struct {
	Options
	ID     string
	Rules  *rules.Engine
	Ledger *ledger.Ledger

	person     Person
	gate       *gate.Gate
	undo       *undo.Store
	made       *made.Files
	secrets    *secrets.Finder
	probe      atomic.Pointer[probe.Probe]
	state      atomic.Pointer[ledger.Session] // the mode, as the person last set it
	hosts      hosts
	suspect    suspicion
	between    between
	uses       uses
	tally      tally
	stop       context.CancelFunc
	agentRuns  context.Context // ends with the agent
	agentEnded context.CancelFunc

	second      secondStage
	persistence persistence

	withheld []string // the lent variables, which the agent was started without

	mu     sync.Mutex
	unsaid []string // messages that wait for the next tool output
}

// Open loads the rules and starts a session. Whatever else it needs is opened on first use.
func Open(options Options, person Person) (*Session, error) {
	s, err := load(options, person, newID("s_"))
	if err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.Rules.Watch(ctx, s.reloaded)
	go s.followPerson(ctx)
	return s, nil
}

// load returns a session that follows neither the rules' files nor the person's verbs.
func load(options Options, person Person, id string) (*Session, error) {
	s := &Session{Options: options, ID: id, person: person, made: made.Open(places.State()), stop: func() {}}
	var err error
	s.Rules, err = rules.Open(rules.Options{
		Dir: s.Dir, Env: os.Environ(), Workspaces: s.Workspaces, Files: s.RuleFiles, AgentPaths: s.AgentPaths, Made: s.made.Has,
	})
	if err != nil {
		return nil, err
	}
	if err := s.loadProbe(); err != nil {
		return nil, err
	}
	settings := s.Rules.Settings()
	s.undo = undo.Open(places.State(), undo.Limits{
		Bytes: settings.UndoBytes, FileBytes: settings.UndoFileBytes, Age: time.Duration(settings.UndoDays) * 24 * time.Hour,
	})
	s.secrets = secrets.NewFinder(os.Environ(), s.Rules.Facts().SecretFiles)
	s.withheld = s.lentVariables("")
	if err := s.openReviewer(); err != nil {
		return nil, err
	}
	s.state.Store(&ledger.Session{ID: s.ID, Agent: s.Agent, Dir: s.Dir, PID: os.Getpid(), Mode: options.Mode})
	s.Ledger = ledger.Open(places.State())
	s.gate = gate.New(gate.Config{
		Ledger: s.Ledger, Session: s.ID, Agent: s.Agent, Project: s.project(),
		Mode: s.CurrentMode, Settings: s.gateSettings, Judge: s.Rules.Judge,
		Ask: person.Ask, Tell: person.Notice, Mask: s.secrets.Mask, Review: s.review,
	})
	s.agentRuns, s.agentEnded = context.WithCancel(context.Background())
	return s, nil
}

// newID is longer than a request's id, which the ledger makes, so the two never meet.
func newID(prefix string) string { return prefix + rand.Text()[:8] }

func (s *Session) project() string {
	if workspaces := s.Rules.Facts().Workspaces(); len(workspaces) > 0 {
		return workspaces[0]
	}
	return s.Dir
}

func (s *Session) gateSettings() gate.Settings {
	settings := s.Rules.Settings()
	return gate.Settings{
		Window: settings.ApprovalWindow, PendingAfter: settings.PendingAfter, Wait: s.Wait,
		Notify: settings.Notify, LogDays: settings.LogDays,
	}
}

func (s *Session) loadProbe() error {
	loaded, err := probe.New(s.Rules.Settings().Probe)
	if err == nil {
		s.probe.Store(loaded)
	}
	return err
}

func (s *Session) reloaded(err error) {
	if err == nil {
		err = errors.Join(s.loadProbe(), s.loadReviewer())
	}
	if err != nil {
		s.person.Notice(err.Error() + " (the last good rules stay in force)")
	}
}

// followPerson applies `wicket mode` and `wicket clear`, which come through the ledger so that no guarded process can send them.
func (s *Session) followPerson(ctx context.Context) {
	changes := s.Ledger.Changes(ctx)
	if s.Ledger.StartSession(*s.state.Load()) != nil {
		return // the gate names the cause if it ever needs the ledger
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-changes:
			if state, err := s.Ledger.Session(s.ID); err == nil {
				s.state.Store(&state)
			}
		}
	}
}

// CurrentMode returns the mode in force now.
func (s *Session) CurrentMode() action.Mode {
	state := s.state.Load()
	mode := state.Mode
	if !state.ModeUntil.IsZero() {
		mode = state.ModeAt(time.Now())
	}
	if mode != action.Background && s.agentRuns.Err() != nil {
		return action.Unattended
	}
	return mode
}

// Root returns the scope of the agent's own process.
func (s *Session) Root() intercept.Scope { return &scope{session: s, lasting: true} }

// Warm prepares what the first tool call would otherwise wait for.
func (s *Session) Warm() {
	s.probe.Load().Warm()
	s.secrets.Current()
}

// Pause is for when the agent has ended. It takes down cards and stores what is only in
// memory, but the session goes on deciding for daemons, unattended.
func (s *Session) Pause() {
	s.agentEnded()
	s.gate.Close()
	s.uses.endAll()
	s.between.end()
	s.settle()
	if err := s.Ledger.Flush(); err != nil {
		s.person.Notice(err.Error())
	}
}

// Close ends the session.
func (s *Session) Close() {
	s.stop()
	s.between.end()
	s.Ledger.EndSession(s.ID)
	_ = s.made.Close()
	_ = s.undo.Close()
	_ = s.Ledger.Close()
}
