// Package session is one run of an agent: its rules, mode and stores, and whether it has seen suspect output. It decides nothing.
package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"wicket/internal/action"
	"wicket/internal/export"
	"wicket/internal/files"
	"wicket/internal/ledger"
	"wicket/internal/places"
	"wicket/internal/secrets"
	"wicket/internal/timeline"
	"wicket/probe"
	"wicket/rules"
	"wicket/rules/facts"
)

// Options are what the command line and the agent's profile say of a session.
type Options struct {
	Agent         string
	KnownAgent    bool
	Dir           string
	Mode          action.Mode
	ModeIsDefault bool // so the mode setting comes first
	Wait          time.Duration
	Goal          string
	RuleFiles     []string
	Workspaces    []string
	AgentPaths    []string
	AgentLoads    []string // files that the agent reads its own keys from, at start
	Stateless     bool     // it may not open wicket's records, as inside another session
	Shallow       bool     // no source sees deeper than scripts and tools
	OneEvent      bool     // it lasts for one event of a hook
	Canary        bool     // its agent is the doctor's, of whose requests nobody is told
	Shell         string   // the dialect of the commands that hooks report
	Continues     string   // the id of an ended session, whose work it finishes
}

// ErrNoTerminal is what a Person returns when there is nowhere to show a card.
var ErrNoTerminal = errors.New("there is no terminal")

// A Person is whoever started the session.
type Person interface {
	// Ask shows a card, or returns ErrNoTerminal.
	Ask(context.Context, action.Request) (action.Answer, error)
	// Notice shows one line.
	Notice(text string)
}

// A Session is safe for concurrent use.
type Session struct {
	Options
	Cardless bool // no card may be shown, whatever the mode
	ID       string
	Person   Person
	Rules    *rules.Engine
	Ledger   *ledger.Ledger
	Timeline *timeline.Recorder
	Secrets  *secrets.Finder
	Reviewer Reviewer

	AgentRuns context.Context // ends with the agent
	EndAgent  context.CancelFunc
	stop      context.CancelFunc
	exporter  *export.Background // nil unless the session lasts, and has records

	probe         atomic.Pointer[probe.Probe]
	state         atomic.Pointer[ledger.Session] // the mode, as the person last set it
	start         atomic.Pointer[action.Action]
	withheld      []string // the lent variables, which the agent was started without
	told          []string // the notices of the rules in force
	ran, marked   atomic.Int64
	saidUncovered atomic.Bool
	exposure      exposure
	readings      readings

	mu           sync.Mutex
	suspicion    Suspicion
	betweenCalls *Row
	unsaid       []string // messages that wait for the next tool output
}

// Open loads the rules and starts a session. Whatever else it needs is opened on first use.
func Open(options Options, person Person) (*Session, error) {
	s, err := Load(options, person, cmp.Or(options.Continues, "s_"+rand.Text()[:8]))
	if err != nil {
		return nil, err
	}
	s.Rules.Facts().Begin()
	s.tellNotices()
	if mode := s.CurrentMode(); mode != s.Mode && !s.ModeIsDefault {
		s.Person.Notice(fmt.Sprintf("this session is %s: the administrator's rules do not allow %s mode", mode, s.Mode))
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	if !s.Stateless {
		s.exporter = &export.Background{State: places.State(), Secrets: s.Secrets}
		s.exporter.Follow(s.Rules.Settings().Export)
	}
	s.Rules.Watch(ctx, s.reloaded)
	go s.followPerson(ctx)
	return s, nil
}

// Load returns a session that follows neither the rules' files nor the person's verbs.
func Load(options Options, person Person, id string) (*Session, error) {
	state := places.State()
	if options.Stateless {
		state = os.DevNull
	}
	s := &Session{Options: options, ID: id, Person: person, stop: func() {}}
	var err error
	s.Rules, err = rules.Open(rules.Options{
		Dir: s.Dir, Env: os.Environ(), Workspaces: s.Workspaces, Files: s.RuleFiles, AgentPaths: s.AgentPaths, History: history{s},
	})
	if err != nil {
		return nil, err
	}
	if err := s.loadProbe(); err != nil {
		return nil, err
	}
	settings := s.Rules.Settings()
	if s.ModeIsDefault && settings.Mode != "" && settings.Mode != action.Interactive {
		s.Mode, s.Cardless = settings.Mode, s.Mode == action.Unattended
	}
	limits := timeline.Limits{Bytes: settings.UndoBytes, FileBytes: settings.UndoFileBytes, Age: time.Duration(settings.UndoDays) * 24 * time.Hour}
	if id == "" { // the person's own undo keeps all that it replaces
		limits = timeline.Unlimited
	}
	s.Timeline = timeline.Open(state, limits).Record(timeline.Options{
		Session: id, Project: s.Project(), Repos: s.Rules.Facts().Repos(), WorthOf: s.Rules.Facts().WorthOf,
	})
	s.Secrets = s.Rules.Facts().Secrets()
	s.withheld = s.LentVariables("")
	if err := s.openReviewer(); err != nil {
		return nil, err
	}
	s.state.Store(&ledger.Session{ID: s.ID, Agent: s.Agent, Dir: s.Dir, PID: os.Getpid(), Mode: s.Mode})
	s.Ledger = ledger.Open(state)
	s.Ledger.MaskWith(s.Secrets.Masker)
	s.followRetention()
	s.followExport()
	s.AgentRuns, s.EndAgent = context.WithCancel(context.Background())
	return s, nil
}

// history leads the rules to the timeline, which is made after them.
type history struct{ *Session }

func (h history) Origin(path string, stamp files.Stamp) (bool, []action.Base) {
	if h.Timeline == nil { // the rules are trying their own examples
		return false, nil
	}
	return h.Timeline.Origin(path, stamp)
}
func (h history) OwnsCommit(hash string) bool {
	return h.Timeline != nil && h.Timeline.OwnsCommit(hash)
}
func (h history) WasPushed(ref string) bool { return h.Timeline != nil && h.Timeline.WasPushed(ref) }

// Project returns the top of the workspace, or else where the session started.
func (s *Session) Project() string {
	if workspaces := s.Rules.Facts().Workspaces(); len(workspaces) > 0 {
		return workspaces[0]
	}
	return s.Dir
}

func (s *Session) loadProbe() error {
	loaded, err := probe.New(s.Rules.Settings().Probe)
	if err == nil {
		s.probe.Store(loaded)
	}
	return err
}

// tellNotices passes on what the rules have to say of their files, each thing once.
func (s *Session) tellNotices(faults ...error) {
	notices := slices.Clone(s.Rules.Policy().Notices)
	for _, fault := range faults {
		if fault != nil {
			notices = append(notices, fault.Error()+" (the last good rules stay in force in its place)")
		}
	}
	for i, notice := range notices {
		if !slices.Contains(s.told, notice) && !slices.Contains(notices[:i], notice) {
			s.Person.Notice(notice)
		}
	}
	s.told = notices
}

func (s *Session) reloaded(faults []error) {
	s.followRetention()
	s.followExport()
	s.tellNotices(append(slices.Clip(faults), s.loadProbe(), s.loadReviewer())...)
}

// followPerson applies `wicket mode` and `wicket clear`, which come through the ledger so that no guarded process can send them.
func (s *Session) followPerson(ctx context.Context) {
	changes := s.Ledger.Changes(ctx)
	isListed := s.Continues != "" && s.Ledger.IsLive(s.ID) // by the supervisor of its daemons
	if !isListed && s.Ledger.StartSession(*s.state.Load()) != nil {
		return // the guard names the cause if it ever needs the ledger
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
	mode = mode.NoLooserThan(s.Rules.Policy().Settings.LoosestMode)
	if mode != action.Background && s.AgentRuns.Err() != nil {
		return action.Unattended
	}
	return mode
}

// Warm prepares what the first tool call would otherwise wait for.
func (s *Session) Warm() {
	s.probe.Load().Warm()
	s.Secrets.Current()
	s.Watch(nil)
}

// ClearedAt returns when the person last ran `wicket clear`.
func (s *Session) ClearedAt() time.Time { return s.state.Load().ClearedAt }

// Flush stores what is only in memory.
func (s *Session) Flush() {
	s.endRowBetweenCalls()
	s.logReached()
	s.Timeline.Flush()
	if err := s.Ledger.Flush(); err != nil {
		s.Person.Notice(err.Error())
	}
}

// Watch has the timeline look at the workspaces, where it sees no system calls, and says once what it cannot copy.
func (s *Session) Watch(step *timeline.Step) {
	if !s.Shallow || s.OneEvent {
		return
	}
	left := s.Timeline.Watch(s.Rules.Facts().Workspaces(), step)
	if len(left) > 0 && !s.saidUncovered.Swap(true) {
		for i, path := range left {
			left[i] = s.Rules.Facts().Short(path)
		}
		s.Person.Notice("undo covers " + facts.List(left) + " only where a command names them: there is too much to copy ahead.")
	}
}

// Close ends the session.
func (s *Session) Close() {
	s.stop()
	s.endRowBetweenCalls()
	s.logReached()
	s.Ledger.EndSession(s.ID)
	s.Timeline.Close()
	_ = s.Ledger.Close()
	if s.exporter != nil {
		s.exporter.End()
	}
}
