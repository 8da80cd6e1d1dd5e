package guard

import (
	"io"
	"sync"
	"sync/atomic"
	"syscall"

	"wicket/intercept"
	"wicket/internal/action"
	"wicket/internal/session"
	"wicket/internal/statement"
	"wicket/internal/timeline"
)

// A toolCall is the scope of one tool call.
type toolCall struct {
	scope
	row         *session.Row
	knownAgent  bool
	step        func() *timeline.Step // begins when it is first asked for
	began       atomic.Bool
	revealed    atomic.Bool            // a person approved showing a secret
	fromOutside atomic.Bool            // its output may be a stranger's text
	heldUp      atomic.Bool            // some of it did not run
	refused     atomic.Bool            // and it has been counted as refused
	early       atomic.Pointer[string] // said before there was a way to
	say         atomic.Pointer[func(string) bool]
}

func (sc *scope) ToolCall(knownAgent bool) intercept.Call { return sc.toolCall(knownAgent) }

func (sc *scope) toolCall(knownAgent bool) *toolCall {
	c := &toolCall{knownAgent: knownAgent, row: sc.guard.session.StartCall()}
	c.scope = scope{guard: sc.guard, parent: sc.child().parent, call: c, holder: &holder{}}
	c.step = sync.OnceValue(func() *timeline.Step {
		c.began.Store(true)
		return sc.guard.session.Timeline.Begin(func() timeline.Label { return timeline.Label{ID: c.row.ID, Command: c.row.MaskedCommand()} })
	})
	return c
}

func (c *toolCall) needsStatement() bool {
	setting := c.guard.session.Rules.Settings().Statement
	return setting == "always" || setting == "known" && c.knownAgent
}

func (c *toolCall) statement() *action.Statement {
	_, stated, _ := statement.Split(c.row.Text())
	return stated
}

func (c *toolCall) Filter(destination io.Writer) io.WriteCloser {
	return c.guard.session.Filter(destination, c.row.Text(), c.revealed.Load, c.fromOutside.Load)
}

func (c *toolCall) Speak(say func(string) bool) {
	c.say.Store(&say)
	if early := c.early.Swap(nil); early != nil {
		say(*early)
	}
	for _, message := range c.guard.session.TakeUnsaid() {
		say(message)
	}
	c.guard.asker.tellLateAnswers(say)
}

func (c *toolCall) Exited(status syscall.WaitStatus) {
	c.row.Exited(status)
	c.guard.asker.tellLateAnswers(c.tell)
}

func (c *toolCall) tell(message string) bool {
	say := c.say.Load()
	return say != nil && (*say)(message)
}

func (c *toolCall) End() {
	if !c.heldUp.Load() {
		c.guard.persistence.ranThrough()
	}
	c.row.End()
	if c.began.Load() {
		c.step().End()
	}
}

// rememberRefusal keeps a loop from putting the same question for each of its turns.
func (c *toolCall) rememberRefusal(asked action.Verdict, exit int) {
	reach, top := action.Reach{Level: action.L3, Administrator: true, Extent: action.Anywhere}, asked.Top()
	if exit == action.ExitDenied {
		reach.Rule = top.Rule
	}
	if c != nil && (exit == action.ExitDiscarded || exit == action.ExitDenied && top.Level == action.L2) {
		c.add(&permit{Permit: action.Permit{Reach: []action.Reach{reach}}, exit: exit})
	}
}
