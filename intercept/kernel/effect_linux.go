package kernel

import (
	"golang.org/x/sys/unix"

	"wicket/intercept"
	"wicket/intercept/wire"
	"wicket/internal/action"
)

// judge has the caller's scope decide on effects, and answers the call.
func (c *trap) judge(effects ...action.Effect) error {
	caller, err := c.caller()
	if err != nil {
		return err
	}
	running, first := caller.image.Load(), effects[0]
	a := running.action(caller.pid, effects)
	if a.Actor.Agent && first.Op == action.Read && !running.online.Load() {
		a.Actor.Agent, a.Actor.Helper = false, true
	}
	a.ByPerson = c.isAttended(running)
	a.Actor.Captured = first.Op == action.Read && c.captured(running)
	held := heldEffect{c.Source, c.id, caller.pid, running}
	if running.scope.Try(a) {
		return c.proceed()
	}
	go held.decide(a)
	return nil
}

func (running *image) action(pid int, effects []action.Effect) *action.Action {
	a := &action.Action{Depth: action.AtEffect, Env: running.env, Effects: effects, Actor: running.actor, Dir: running.dir}
	a.Actor.PID = pid
	return a
}

// A heldEffect is a call that waits for its decision away from the receiver.
type heldEffect struct {
	*Source
	id      uint64
	pid     int
	running *image
}

func (h heldEffect) decide(a *action.Action) {
	if !h.listener.held(h.id) {
		return
	}
	ctx, stop := wire.While(h.waits(h.id, h.pid))
	defer stop()
	ruling := h.running.scope.Decide(ctx, a)
	h.running.explain(ruling)
	switch {
	case ruling.Withhold:
		h.giveInstead(ruling.Instead)
	case ruling.Run:
		h.listener.proceed(h.id)
	default:
		h.listener.fail(h.id, unix.EPERM)
	}
}

// explain comes before the answer, since an errno alone tells the model nothing.
func (running *image) explain(ruling intercept.Ruling) {
	if scope := running.scope; ruling.Message != "" && !scope.Tell(ruling.Message) {
		scope.TellLater(ruling.Message)
	}
}

// giveInstead hands over a regular file, since a search skips or waits on anything else.
func (h heldEffect) giveInstead(text string) {
	fd, err := unix.MemfdCreate("withheld", unix.MFD_CLOEXEC)
	if err == nil {
		defer unix.Close(fd)
		_, err = unix.Pwrite(fd, []byte(text), 0)
	}
	if err != nil {
		h.listener.fail(h.id, unix.EPERM)
		return
	}
	h.listener.give(h.id, fd, unix.O_CLOEXEC)
}
