package kernel

import "golang.org/x/sys/unix"

// A pacer says when to use the kernel's synchronous wake-up. That makes a trap several times cheaper, by
// running the supervisor on its caller's core, but it also pulls parallel callers onto that one core.
//
// A parent waits for its child, so only a switch between two that are not in one line of descent shows
// parallel work. Between threads it takes many switches, since a runtime moves one task among them.
type pacer struct {
	last     *thread
	calls    int
	evidence int
}

const (
	paceWindow     = 256
	enoughEvidence = 16
)

// note counts a call, and at the end of each window says whether its callers took turns. The caller may be unknown.
func (p *pacer) note(caller *thread, alive func(*process) bool) (sequential, decided bool) {
	if last := p.last; caller != nil && caller != last {
		p.last = caller
		switch {
		case last == nil:
		case last.process == caller.process:
			p.evidence++
		case !last.process.descendsFrom(caller.process) && !caller.process.descendsFrom(last.process) && alive(last.process):
			p.evidence += enoughEvidence
		}
	}
	p.calls++
	if p.calls < paceWindow {
		return false, false
	}
	sequential = p.evidence < enoughEvidence
	p.calls, p.evidence = 0, 0
	return sequential, true
}

func (l listener) wakeSynchronously(on bool) {
	flags := 0
	if on {
		flags = unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP
	}
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags) // since Linux 6.6
}
