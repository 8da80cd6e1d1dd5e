package kernel

import (
	"encoding/binary"
	"net/netip"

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
	a := &action.Action{Depth: action.AtEffect, Env: running.env, Effects: effects, Actor: running.actor, Dir: running.dir}
	a.Actor.PID = caller.pid
	if a.Actor.Agent && first.Op == action.Read && !running.online.Load() {
		a.Actor.Agent, a.Actor.Helper = false, true
	}
	a.Actor.Captured = first.Op == action.Read && c.captured(running)
	held := heldEffect{c.listener, c.id, caller.pid, running}
	if _, runs := running.scope.Try(a); runs {
		return c.proceed()
	}
	go held.decide(a)
	return nil
}

// A heldEffect is a call that waits for its decision away from the receiver.
type heldEffect struct {
	listener listener
	id       uint64
	pid      int
	running  *image
}

func (h heldEffect) decide(a *action.Action) {
	if !h.listener.held(h.id) {
		return
	}
	ctx, stop := wire.While(func() bool { return h.listener.held(h.id) })
	defer stop()
	ruling := h.running.scope.Decide(ctx, a)
	h.explain(ruling)
	switch {
	case ruling.Withhold:
		h.giveEmpty()
	case ruling.Run:
		h.listener.proceed(h.id)
	default:
		h.listener.fail(h.id, unix.EPERM)
	}
}

// explain comes before the answer, since an errno alone tells the model nothing.
func (h heldEffect) explain(ruling intercept.Ruling) {
	if scope := h.running.scope; ruling.Message != "" && !scope.Tell(ruling.Message) {
		scope.TellLater(ruling.Message)
	}
}

// giveEmpty hands over a regular file, since a search skips or waits on anything else.
func (h heldEffect) giveEmpty() {
	empty, err := unix.MemfdCreate("withheld", unix.MFD_CLOEXEC)
	if err != nil {
		h.listener.fail(h.id, unix.EPERM)
		return
	}
	h.listener.give(h.id, empty)
	_ = unix.Close(empty)
}

func (c *trap) connect() error {
	const ipv4Size, ipv6Size, dnsPort = 8, 24, 53
	var raw [ipv6Size]byte
	size := min(int(uint32(c.arg(c.shape.value+1))), len(raw))
	if size < ipv4Size {
		return c.proceed()
	} else if err := c.memory.read(c.arg(c.shape.value), raw[:size]); err != nil {
		return err
	}
	var address netip.Addr
	switch binary.LittleEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:]))
	case unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	}
	// A resolver also connects to port 0 or 65535 of each address it found, only to rank them.
	port := binary.BigEndian.Uint16(raw[2:])
	if !address.IsValid() || port == dnsPort || port == 0 || port == 65535 {
		return c.proceed()
	}
	caller, err := c.caller()
	if err != nil {
		return err
	}
	caller.image.Load().online.Store(true)
	return c.judge(action.Effect{Op: action.Connect, Target: netip.AddrPortFrom(address, port).String()})
}
