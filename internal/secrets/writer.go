package secrets

import (
	"io"
	"sync"
	"time"
)

// A Writer masks a stream. It holds back only an ending that is the start of a
// secret, so the result does not depend on how the stream is cut.
type Writer struct {
	// Pause is how long an ending of up to three bytes waits for more. Those
	// match some secret by chance all the time, and a prompt must not hang on
	// them. Set it lower, before the first Write, where a person's typing echoes.
	Pause time.Duration

	mu    sync.Mutex
	set   func() *Set
	dst   io.Writer
	held  []byte
	shown int // how much of held is out already
	timer *time.Timer
	err   error
}

// NewWriter returns a Writer to dst, which asks for the secrets at each write. Until it is
// closed it may also write to dst from a timer, but never twice at once.
func NewWriter(dst io.Writer, secrets func() *Set) *Writer {
	return &Writer{Pause: 250 * time.Millisecond, set: secrets, dst: dst}
}

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := data
	if len(w.held) > 0 {
		w.held = append(w.held, data...)
		text = w.held
	}
	masked, used := w.set().replace(text, w.shown, false)
	w.emit(masked)
	if w.err != nil {
		return 0, w.err
	}
	w.held, w.shown = append(w.held[:0], text[used:]...), max(w.shown-used, 0)
	switch {
	case !w.holdsLittle():
	case w.timer == nil:
		w.timer = time.AfterFunc(w.Pause, w.paused)
	default:
		w.timer.Reset(w.Pause)
	}
	return len(data), nil
}

func (w *Writer) holdsLittle() bool {
	return len(w.held) > w.shown && len(withoutColours(w.held).text) < headBytes
}

func (w *Writer) paused() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.holdsLittle() {
		w.release()
	}
}

// Flush gives out all that is held, for a stream that has reached an end but
// may go on. If that was the start of a secret, its rest is still masked.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.release()
	return w.err
}

// Close flushes. It does not close the destination.
func (w *Writer) Close() error { return w.Flush() }

func (w *Writer) release() {
	masked, _ := w.set().replace(w.held, w.shown, true)
	w.emit(masked)
	w.shown = len(w.held)
}

func (w *Writer) emit(data []byte) {
	if len(data) > 0 && w.err == nil {
		_, w.err = w.dst.Write(data)
	}
}
