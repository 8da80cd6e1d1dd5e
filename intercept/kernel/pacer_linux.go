package kernel

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A pacer says when to use the kernel's synchronous wake-up. That makes a trap several times cheaper, by
// running the supervisor on its caller's core, but it also pulls parallel callers onto that one core.
//
// Programs that run one after another nest: when a parent calls again, its children are done.
// So a call from a thread that was taken for done shows that two are running side by side.
type pacer struct {
	nested   []uint32
	done     [8]uint32
	retired  int
	calls    int
	overlaps int
}

const (
	paceWindow      = 256
	allowedOverlaps = 3
)

// note counts a call, and at the end of each window says whether its callers took turns.
func (p *pacer) note(tid uint32) (sequential, decided bool) {
	switch at := slices.Index(p.nested, tid); {
	case at >= 0:
		for _, child := range p.nested[at+1:] {
			p.done[p.retired%len(p.done)] = child
			p.retired++
		}
		p.nested = p.nested[:at+1]
	case len(p.nested) == len(p.done):
		p.nested = slices.Delete(p.nested, 0, 1)
		fallthrough
	default:
		if p.nested = append(p.nested, tid); slices.Contains(p.done[:], tid) {
			p.overlaps++
		}
	}
	if p.calls++; p.calls < paceWindow {
		return false, false
	}
	sequential = p.overlaps <= allowedOverlaps
	p.calls, p.overlaps = 0, 0
	return sequential, true
}

func (l listener) wakeSynchronously(on bool) {
	flags := 0
	if on {
		flags = unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP
	}
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags) // since Linux 6.6
}
