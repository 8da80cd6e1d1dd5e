package session

import (
	"slices"
	"sync"
	"sync/atomic"

	"wicket/intercept"
	"wicket/internal/action"
	"wicket/internal/statement"
)

// A call is one tool call.
type call struct {
	scope
	record     record
	knownAgent bool
	approval   atomic.Pointer[approval] // the first, under which all its copies are kept
	revealed   atomic.Bool              // a person approved showing a secret
	heldUp     atomic.Bool              // some of it did not run
	refused    atomic.Bool              // and it has been counted as refused

	state      sync.Mutex
	say        func(string) bool
	deniedRule []string // what a person has refused, which the rest of the call does not ask again
	discarded  bool
	making     making
}

func (sc *scope) ToolCall(knownAgent bool) intercept.Call {
	c := &call{knownAgent: knownAgent}
	c.scope = scope{session: sc.session, parent: sc.Program().(*scope).parent, call: c}
	c.record.start(sc.session)
	sc.session.suspect.countCall()
	return c
}

func (c *call) needsStatement() bool {
	setting := c.session.Rules.Settings().Statement
	return setting == "always" || setting == "known" && c.knownAgent
}

func (c *call) statement() *action.Statement {
	_, stated, _ := statement.Split(c.record.text())
	return stated
}

func (c *call) Speak(say func(string) bool) {
	c.state.Lock()
	c.say = say
	c.state.Unlock()
	for _, message := range c.session.TakeUnsaid() {
		say(message)
	}
}

func (c *call) tell(message string) bool {
	c.state.Lock()
	say := c.say
	c.state.Unlock()
	return say != nil && say(message)
}

func (c *call) End() {
	if !c.heldUp.Load() {
		c.session.persistence.ranThrough()
	}
	c.record.end()
	c.session.noteMaking(c.expected())
	go c.session.settle()
}

// stop notes a refusal, so that a loop does not put the same question for each of its turns.
func (c *call) stop(asked action.Verdict, status int) {
	if c == nil {
		return
	}
	c.state.Lock()
	defer c.state.Unlock()
	c.discarded = c.discarded || status == action.ExitDiscarded
	if top := asked.Top(); status == action.ExitDenied && top.Level == action.L2 {
		c.deniedRule = append(c.deniedRule, top.Rule)
	}
}

// stoppedWith returns the exit status of an earlier refusal that also answers this verdict, or 0.
func (c *call) stoppedWith(open action.Verdict) int {
	if c == nil || open.Level() < action.L2 {
		return 0
	}
	c.state.Lock()
	defer c.state.Unlock()
	switch {
	case c.discarded:
		return action.ExitDiscarded
	case slices.Contains(c.deniedRule, open.Top().Rule):
		return action.ExitDenied
	}
	return 0
}
