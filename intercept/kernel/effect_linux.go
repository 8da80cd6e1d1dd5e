package kernel

import (
	"encoding/binary"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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
	if running.git && c.gitsOwnWork(effects, running) {
		return c.proceed()
	}
	a := &action.Action{Depth: action.AtEffect, Env: running.env, Effects: effects, Actor: running.actor, Dir: running.dir}
	a.Actor.PID = caller.pid
	if a.Actor.Agent && first.Op == action.Read && !running.online.Load() {
		a.Actor.Agent, a.Actor.Helper = false, true
	}
	a.Actor.Captured = first.Op == action.Read && c.captured(running)
	held := heldEffect{c.listener, c.id, caller.pid, running}
	if _, runs := running.scope.Try(a); runs {
		c.streak.created = first.Op == action.Create && !first.Recursive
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

func isGit(program string) bool {
	return filepath.Base(program) == "git" || filepath.Base(filepath.Dir(program)) == "git-core"
}

// exports reports whether git is writing files for use elsewhere, which is no work on the repository.
func exports(argv []string) bool {
	return slices.ContainsFunc(argv, func(word string) bool { return word == "format-patch" || word == "archive" || word == "bundle" })
}

// gitsOwnWork reports whether the verdict on git's command covers these effects:
// changes in a repository's git folder, or in the work tree, at whose top git stands.
func (c *trap) gitsOwnWork(effects []action.Effect, git *image) bool {
	top := ""
	for _, effect := range effects {
		path := effect.Target
		if effect.To != "" {
			path = effect.To
		}
		if effect.Op == action.Read || !strings.HasPrefix(path, "/") {
			return false
		}
		if strings.Contains(path, ".git/") || strings.HasSuffix(path, "/.git") {
			continue
		}
		if top == "" {
			top, _ = c.link("cwd")
		}
		if !strings.HasPrefix(path, top+"/") || unix.Access(top+"/.git", unix.F_OK) != nil || exports(git.actor.Argv) {
			return false
		}
	}
	return true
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

// signal refuses to let a guarded process signal, trace or read wicket.
func (c *trap) signal() error {
	target := int(int32(c.arg(c.shape.value)))
	if target != -1 && !c.isWicket(max(target, -target)) || !c.sharesIDs() || c.shape.kind == signalKind && c.harmless(target) {
		return c.proceed()
	}
	return c.judge(action.Effect{Op: action.Tamper, Target: "wicket's own process"})
}

// harmless is true of a resize, and of a signal to the caller's own job, which the front passes on.
func (c *trap) harmless(target int) bool {
	group, _ := unix.Getpgid(int(c.tid))
	return unix.Signal(c.arg(c.shape.flags)) == unix.SIGWINCH || target == -group
}

// isWicket is true of this session's two processes and of their threads.
func (c *trap) isWicket(id int) bool {
	for _, pid := range []int{os.Getpid(), c.config.Front} {
		if id == pid || id > 0 && unix.Tgkill(pid, id, 0) == nil {
			return true
		}
	}
	return false
}

// sharesIDs is false in a sandbox with process ids of its own, and for the supervisor's filtered thread.
func (c *trap) sharesIDs() bool {
	theirs, err := c.link("ns/pid")
	ours, _ := os.Readlink("/proc/self/ns/pid")
	return err != nil || theirs == ours && c.thread.process.pid != os.Getpid()
}

// isWicketsMemory is true of the files in /proc that would show a lent credential, or let wicket be rewritten.
func (c *trap) isWicketsMemory(path string) bool {
	rest, inProc := strings.CutPrefix(path, "/proc/")
	if name := filepath.Base(rest); !inProc || name != "mem" && name != "environ" {
		return false
	}
	id, _, _ := strings.Cut(rest, "/")
	pid, err := strconv.Atoi(id)
	return err == nil && c.isWicket(pid)
}
