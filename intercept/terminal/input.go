package terminal

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// queueLimit bounds the input kept for a program that is not reading. Past it the terminal waits.
	queueLimit = 1 << 20
	// sequenceWait tells the Esc key from the start of a sequence. Only a card ever waits for it.
	sequenceWait = 250 * time.Millisecond
	// pasteWait gives up on a paste whose closing mark never came.
	pasteWait = 3 * time.Second
	// typingPause ends an answer whose card has gone.
	typingPause = 500 * time.Millisecond
)

// input routes what the person's terminal sends, to the program or to a card.
type input struct {
	sync.Mutex
	waker waker
	queue []byte // for the program
	loan  *Loan

	unfinished []byte // the start of a key or reply, during a loan
	paste      pasteWatch
	dropPaste  bool // the paste under way began during a loan
	lastRead   time.Time
	// answering is when a letter was last typed at a card, with no Enter since.
	// If the card is withdrawn mid-word, the rest must not become the agent's prompt.
	answering time.Time
}

func (h *Host) relayInput() {
	in := &h.input
	buffer := make([]byte, 32<<10)
	for !h.pausing.Load() {
		source, sink, limit := h.flushInput()
		ready := await(limit, sink, source, in.waker.heard)
		if in.waker.heard.in(ready) {
			in.waker.clear()
			continue
		}
		var data []byte
		if source.in(ready) {
			var err error
			data, err = source.read(buffer)
			if err != nil {
				h.end()
				go h.Close()
				return
			}
		}
		in.route(data, time.Now())
	}
}

// flushInput gives the program what it has room for, and says what to wait on next.
// It never blocks: a program that is frozen by its own request must not keep keys from the card.
func (h *Host) flushInput() (source, sink descriptor, limit time.Duration) {
	in := &h.input
	in.Lock()
	defer in.Unlock()
	source, sink, limit = h.in, none, forever
	if len(in.queue) > 0 {
		n, err := unix.Write(int(h.master), in.queue)
		if n == len(in.queue) || err != nil && err != unix.EAGAIN && err != unix.EINTR {
			in.queue = in.queue[:0]
		} else {
			in.queue, sink = in.queue[max(n, 0):], h.master
		}
	}
	if len(in.queue) >= queueLimit && in.loan == nil {
		source = none
	}
	if len(in.unfinished) > 0 {
		limit = sequenceWait
	}
	return source, sink, limit
}

func (in *input) route(data []byte, now time.Time) {
	in.Lock()
	defer in.Unlock()
	idle := now.Sub(in.lastRead)
	if len(data) == 0 {
		if len(in.unfinished) > 0 && idle >= sequenceWait {
			in.deliver([]string{string(in.unfinished)})
			in.unfinished = nil
		}
		return
	}
	in.lastRead = now
	if idle > pasteWait {
		in.paste = pasteWatch{}
	}
	var keys []string
	for len(data) > 0 {
		pasting := in.paste.open
		part := data[:in.paste.advance(data)]
		data = data[len(part):]
		// A paste stays with whoever had its start, even if a card comes or goes.
		switch {
		case pasting && in.dropPaste:
			keys = append(keys, pasteStart)
		case pasting || in.loan == nil && now.Sub(in.answering) > typingPause:
			in.queue = append(in.queue, part...)
			in.dropPaste = false
		default:
			keys = in.sort(keys, part)
			in.dropPaste = true
		}
	}
	in.deliver(keys)
}

// sort adds the keys in data to keys, and passes the terminal's replies on to the program.
func (in *input) sort(keys []string, data []byte) []string {
	rest := append(in.unfinished, data...) //nolint:gocritic // what is left of it is stored below
	for len(rest) > 0 {
		length, kind := nextToken(rest)
		if length == 0 {
			break
		}
		switch kind {
		case key:
			keys = append(keys, string(rest[:length]))
			in.answering = in.lastRead
			if rest[0] < ' ' {
				in.answering = time.Time{}
			}
		case reply:
			in.queue = append(in.queue, rest[:length]...)
		}
		rest = rest[length:]
	}
	in.unfinished = rest
	return keys
}

func (in *input) deliver(keys []string) {
	if in.loan == nil || len(keys) == 0 {
		return
	}
	select {
	case in.loan.keys <- keys:
	default: // nobody types this far ahead of a card
	}
}

// divert sends keys to a loan, or with nil to the program again.
func (in *input) divert(loan *Loan) {
	in.Lock()
	defer in.Unlock()
	in.loan = loan
	in.queue, in.unfinished = append(in.queue, in.unfinished...), nil
	in.waker.wake()
}

func (in *input) send(data []byte) {
	in.Lock()
	defer in.Unlock()
	in.queue = append(in.queue, data...)
	in.waker.wake()
}

// passTypeAhead hands over what was typed before the relay began. The person's
// terminal has echoed it already, so the PTY must not.
func (h *Host) passTypeAhead() {
	if !h.in.in(await(0, none, h.in)) {
		return
	}
	typed, _ := h.in.read(make([]byte, 1024))
	slave, silent := descriptor(h.slave.Fd()), *h.original
	silent.Lflag &^= unix.ECHO
	_ = slave.apply(&silent)
	_, _ = h.master.Write(typed)
	await(0, none, slave) // Linux processes a PTY's input later, or when asked for it
	_ = slave.apply(h.original)
}
