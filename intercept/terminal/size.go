package terminal

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// repaintHold outlasts the agents' resize debouncing.
	repaintHold = 300 * time.Millisecond
	// repaintPatience is for a program that is frozen until its command is released.
	repaintPatience = 10 * time.Second
)

// repainting is a brief lie about the terminal's height. No agent repaints for
// a SIGWINCH of the same size, and a change of width erases pi's scrollback.
type repainting struct {
	rowsShort uint16
	unseen    bool // the program has written nothing since the lie
	timer     *time.Timer
}

func (h *Host) resized() {
	if loan := h.output.loan; loan != nil {
		tell(loan.resized) // the program hears later, since its held output is for the old size
	} else if h.master != none {
		h.passSize()
	}
}

func (h *Host) passSize() unix.Winsize {
	size := h.out.size()
	if short := h.output.repainting.rowsShort; size.Row > short {
		size.Row -= short
	}
	_ = unix.IoctlSetWinsize(int(h.master), unix.TIOCSWINSZ, &size)
	return size
}

// repaint brings the program's size up to date, and makes a full-screen program draw everything again.
func (h *Host) repaint() {
	o := &h.output
	if h.master == none {
		return
	}
	if o.modes.alternate == 0 {
		h.passSize()
		return
	}
	r := &o.repainting
	r.unseen = true
	h.shorten(r.rowsShort%2 + 1) // differs from a repaint that is still under way
	if r.timer == nil {
		r.timer = time.AfterFunc(repaintPatience, h.endRepaint)
	}
	r.timer.Reset(repaintPatience)
}

func (h *Host) programDrew() {
	if r := &h.output.repainting; r.unseen {
		r.unseen = false
		r.timer.Reset(repaintHold)
	}
}

func (h *Host) endRepaint() {
	h.output.Lock()
	defer h.output.Unlock()
	if !h.output.closed {
		h.output.repainting.unseen = false
		h.shorten(0)
	}
}

func (h *Host) shorten(rows uint16) {
	h.output.repainting.rowsShort = rows
	size := h.passSize()
	if h.output.modes.changed(inBandResize) { // such a program ignores SIGWINCH
		h.input.send(fmt.Appendf(nil, "\x1b[48;%d;%d;%d;%dt", size.Row, size.Col, size.Ypixel, size.Xpixel))
	}
}
