package kernel

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"wicket/intercept"
	"wicket/intercept/relay"
	"wicket/intercept/standin"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
)

// A heldExec is an exec that has been read, and waits for its answer.
type heldExec struct {
	*Source
	notification
	caller     *process
	program    string // as executed; the action names an applet by the tool that it acts as
	argv       []string
	action     action.Action
	next       *image // what the caller becomes if the program runs
	call       intercept.Call
	held       *relay.Relay // if the caller is a tool call's traced shell
	mindsHold  bool         // and the program is not to stay traced
	allowed    bool         // by the fast path
	unreadable bool
	pointers   [3]uint64 // an empty string, argv and envp, in the caller's memory
}

func (c *trap) exec() error {
	caller, err := c.caller()
	if err != nil {
		return err
	}
	e := &heldExec{Source: c.Source, notification: c.notification, caller: caller}
	if first := c.starting.Swap(nil); first != nil {
		first.dir, _ = c.link("cwd")
		first.actor.PID = caller.pid
		if first.profile == nil {
			first.relayed = outputPipes(caller.pid)
		}
		e.unreadable = isUnreadable(first.actor.Program, 0)
		e.run(first)
		return nil
	}
	was := caller.image.Load()
	if was.standIn != nil && c.number == unix.SYS_EXECVEAT && was.standIn.arriving() {
		return c.proceed()
	}
	e.held = caller.hold.Load()
	if err := c.readExec(e); err != nil {
		return err
	}
	isFirstThread := int(c.tid) == caller.pid
	if traced := c.tracerOf(int(c.tid)); traced != nil && !isFirstThread {
		// The exec would change its id under its tracer. So it is let go, and makes the call again.
		const restartNoInterrupt = 513
		caller.timed.Store(nil)
		traced.giveWay(func() {})
		c.listener.fail(c.id, restartNoInterrupt)
		return nil
	}
	caller.execsFromThread.Store(!isFirstThread)
	if released := was.standIn.release(e.action.Argv); released != nil {
		if was.standIn.task.Relay {
			released.relayed = outputPipes(caller.pid)
		}
		e.run(released)
		return nil
	}
	e.program, e.argv = e.action.Program, e.action.Argv
	if client := c.clientOfTerminal(was); client != nil {
		go e.runForPerson(was, client)
		return nil
	}
	if err := c.classify(e, was); err != nil {
		return err
	}
	c.describePane(e, was)
	if e.call == nil {
		e.action.Actor.Input, e.action.Actor.Output = c.streams(was)
		e.next.actor.Output = e.action.Actor.Output
		e.allowed = e.next.scope.Try(&e.action)
		e.mindsHold = e.held != nil && (e.unreadable || !isFirstThread || c.config.MindsTracing(&e.action))
	}
	if !e.allowed || e.mindsHold {
		e.action.Actor.Captured = c.captured(was)
		go e.decide()
		return nil
	}
	e.run(e.next)
	return nil
}

func (c *trap) readExec(e *heldExec) error {
	from, a := c.shape.from, &e.action
	name, err := c.nameAt(from)
	if err != nil {
		return err
	}
	// Shells try every folder on PATH. A program that is not there fails by itself.
	dir, relative := throughSelf(c.dirAt(from), name)
	reach := dir + "/" + relative
	if strings.HasPrefix(relative, "/") {
		reach = relative
		if c.remounted {
			reach = "root" + relative
		}
	}
	if err := c.findMounts(); err != nil {
		return err
	}
	var stat unix.Stat_t
	switch err := unix.Fstatat(c.thread.dir, strings.TrimSuffix(reach, "/"), &stat, 0); {
	case err == nil && (stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Mode&0o111 == 0):
		return errNoFile
	case files.Missing(err) && !c.foreign:
		return errNoFile
	}
	e.pointers = [3]uint64{c.arg(from.path) + uint64(len(name)), c.arg(c.shape.value), c.arg(c.shape.value + 1)}
	a.Argv, a.Env, err = c.memory.listsAt(e.pointers[1], e.pointers[2])
	if err != nil {
		return err
	}
	a.Dir, err = c.link("cwd")
	if err != nil {
		return err
	}
	a.Program = relative
	if !strings.HasPrefix(relative, "/") {
		base, err := c.link(dir)
		if err != nil {
			return err
		}
		a.Program = filepath.Join(base, relative)
	}
	if len(a.Argv) == 0 {
		a.Argv = []string{a.Program}
	}
	a.Depth, a.PrivateMounts, a.Gains = action.AtProgram, c.ownMounts(), c.privilegesOf(a.Program, &stat)
	e.unreadable = isUnreadable(a.Program, stat.Mode)
	return nil
}

// decide may wait for a person, and for the caller to stop or end.
func (e *heldExec) decide() {
	ruling := intercept.Ruling{Decision: action.Decision{Run: e.allowed}}
	if !e.allowed && e.listener.held(e.id) {
		ctx, stop := wire.While(e.waits(e.id, e.caller.pid))
		ruling = e.next.scope.Decide(ctx, &e.action)
		stop()
	}
	task := standin.Task{Program: e.program, Lend: ruling.Lend}
	if caller := e.action.Actor.Program; argv.IsShell(caller) {
		task.Shell = caller
	}
	if ruling.Run {
		e.next.explain(ruling)
	}
	if ruling.Detour != nil {
		task.Program, task.Skip = ruling.Detour[0], len(e.argv)-len(ruling.Detour)
	}
	switch {
	case !ruling.Run:
		if e.call != nil {
			e.call.End()
		}
		task = standin.Refusal(e.next.scope, ruling.Decision)
	case ruling.Privileged:
		task.Outside = true
	case e.mindsHold || e.held != nil && (task.Lend != nil || ruling.Detour != nil || e.call != nil):
		task.Wait = true
	case e.call != nil:
		task.Relay = true
		if e.holdShell() {
			return
		}
	case task.Lend == nil && ruling.Detour == nil:
		e.run(e.next)
		return
	}
	e.standIn(task)
}
