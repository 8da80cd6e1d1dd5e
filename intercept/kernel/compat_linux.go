package kernel

import (
	"fmt"

	"golang.org/x/sys/unix"

	"wicket/intercept"
	"wicket/internal/action"
)

// A compatCall is a system call of 32-bit programs, which wicket reads as its 64-bit namesake.
type compatCall struct {
	native uint32
	widen  func(args *[6]uint64) // if its arguments differ by more than their size
}

// sharedCalls is the first number that means one call on every architecture.
const sharedCalls = 424

// socketCalls are the operations of socketcall(2) that can name an address, with how many arguments each has.
var socketCalls = map[uint32]struct{ native, arguments uint32 }{
	3: {unix.SYS_CONNECT, 3}, 11: {unix.SYS_SENDTO, 6}, 16: {unix.SYS_SENDMSG, 3}, 20: {unix.SYS_SENDMMSG, 4},
}

// identify finds the trapped call's shape, and puts a 32-bit call's number and arguments as a 64-bit one has them.
func (c *trap) identify() error {
	c.memory.word = 8
	if c.arch != auditArch {
		c.memory.word = 4
		if err := c.widen(); err != nil {
			return err
		}
	}
	c.shape = c.shapes[c.number]
	return nil
}

func (c *trap) widen() error {
	switch {
	case c.arch != compatArch:
		return c.endUnknownProgram()
	case c.number == compatSocketCall:
		call := socketCalls[uint32(c.args[0])]
		args, err := c.memory.wordsAt(uint64(uint32(c.args[1])), uint64(call.arguments))
		c.number = call.native
		copy(c.args[:], args)
		return err
	case c.number < sharedCalls:
		call := compatCalls[c.number]
		if c.number == compatWideTimer {
			c.memory.word = 8
		}
		c.number = call.native
		if call.widen != nil {
			call.widen(&c.args)
		}
	}
	return nil
}

// endUnknownProgram is for one whose calls wicket cannot tell apart, and so cannot let any through.
func (c *trap) endUnknownProgram() error {
	caller, err := c.caller()
	if err != nil {
		return err
	}
	running, tid := caller.image.Load(), int(c.tid)
	go func() {
		running.explain(intercept.Ruling{Decision: action.Decision{Message: fmt.Sprintf("wicket: ended %s, since kernel enforcement cannot follow a 32-bit ARM program. "+
			"Use its 64-bit build, or ask the user to start wicket with `--enforce portable`.\n", running.actor.Program)}})
		_ = unix.Tgkill(caller.pid, tid, unix.SIGKILL)
	}()
	return errAnswered
}
