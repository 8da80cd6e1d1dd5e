package terminal

import (
	"slices"
	"sync"
	"time"
)

const (
	// heldLimit bounds the output kept during an overlay. Past it the program waits.
	heldLimit = 4 << 20
	// drainLimit is more than a PTY can queue, yet a chatty daemon cannot delay the exit.
	drainLimit = 256 << 10
	// streaming is a read so large that it is no echo or prompt.
	streaming = 1024
	// boundaryWait is how long an overlay lets the program finish a sequence or a frame.
	boundaryWait = 300 * time.Millisecond
)

// output is the state of the person's screen. Its lock also orders writes to it.
type output struct {
	sync.Mutex
	tracker
	waker  waker
	buffer []byte
	closed bool

	wanted  chan struct{} // an overlay waits on it for the next boundary
	holding bool
	held    []byte
	loan    *Loan

	annotator  *annotator
	repainting repainting
	notices    notices
}

func (h *Host) relayOutput() {
	o := &h.output
	source := h.master
	for moved := 0; ; {
		// While output streams, more is waiting after each large read, and asking first only costs a call.
		if (moved < streaming || source == none) && o.waker.heard.in(await(forever, none, source, o.waker.heard)) {
			o.waker.clear()
		}
		if h.pausing.Load() {
			return
		}
		o.Lock()
		var err error
		moved, err = h.pump()
		source = h.master
		if len(o.held) >= heldLimit {
			source = none
		}
		o.Unlock()
		if err != nil {
			return
		}
	}
}

// pump moves one read of the program's output, and returns its length.
func (h *Host) pump() (int, error) {
	o := &h.output
	data, err := h.master.read(o.buffer)
	length := len(data)
	if length == 0 {
		return 0, err
	}
	for o.wanted != nil && len(data) > 0 {
		n := o.nextBoundary(data)
		h.show(data[:n])
		data = data[n:]
		if o.betweenFrames() {
			close(o.wanted)
			o.wanted, o.holding = nil, true
		}
	}
	if o.holding {
		o.held = append(o.held, data...)
		return length, nil
	}
	h.show(data)
	h.programDrew()
	return length, nil
}

// show puts the program's output on the screen. A failed write means that the
// terminal has gone, which the input relay notices.
func (h *Host) show(data []byte) {
	if o := &h.output; o.annotator != nil {
		o.annotator.relay(&o.tracker, data)
	} else {
		_, _ = h.out.Write(data)
		o.scan(data)
	}
	h.showNotices()
}

func (h *Host) print(text string) { _, _ = h.out.Write([]byte(text)) }

// hold stops showing the program's output, at a point where nothing is cut in two.
// The caller has the lock, which is let go while waiting.
func (h *Host) hold() {
	o := &h.output
	if !o.betweenFrames() {
		reached := make(chan struct{})
		o.wanted = reached
		o.Unlock()
		select {
		case <-reached:
		case <-time.After(boundaryWait):
		}
		o.Lock()
		o.wanted = nil
	}
	o.holding = true
	if !o.atBoundary() { // the program stalled mid-sequence: cancel it, and start it again later
		h.print(cancelSequence)
		o.held = slices.Clone(o.abandon())
	}
}

func (h *Host) showHeld() {
	o := &h.output
	held := o.held
	o.holding, o.held = false, nil
	h.show(held)
	o.waker.wake()
}

// giveBack shows the output that is still queued, then leaves the screen fit for a shell.
func (h *Host) giveBack() {
	for total := 0; h.master != none && total < drainLimit; {
		n, _ := h.pump()
		if n == 0 {
			break
		}
		total += n
	}
	if !h.output.atBoundary() {
		h.print(cancelSequence)
		h.output.abandon()
	}
	h.print(h.output.modes.undo())
}
