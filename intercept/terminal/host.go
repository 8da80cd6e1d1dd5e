// Package terminal hosts a program under a PTY so that it feels as it does on
// the person's own terminal, and lends that terminal to a card for a while.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// ErrClosed says that the terminal was closed, by wicket or by the person.
var ErrClosed = errors.New("the terminal has closed")

// ErrNoTerminal says that this process has no terminal to borrow.
var ErrNoTerminal = errors.New("there is no terminal to ask on")

// A Host relays between the person's terminal and a program's PTY.
type Host struct {
	in, out  descriptor
	files    [2]*os.File // keeps in and out open
	master   descriptor  // none when no program is hosted
	slave    *os.File
	original *unix.Termios

	input  input
	output output

	turn    chan struct{}   // held by whoever has the screen; a channel queues in order
	life    context.Context // ends when closing starts
	end     context.CancelFunc
	close   func() error
	pausing atomic.Bool
	relays  sync.WaitGroup
	signals chan os.Signal
}

// Open makes a PTY with the size and settings of the person's terminal, puts
// that terminal in raw mode, and relays both ways until Close.
func Open(in, out *os.File) (*Host, error) {
	h, err := newHost(in, out)
	if err != nil {
		return nil, err
	}
	h.master, h.slave, err = openPTY()
	if err != nil {
		h.release()
		return nil, fmt.Errorf("opening a pseudo-terminal: %w", err)
	}
	if err := errors.Join(descriptor(h.slave.Fd()).apply(h.original), h.makeRaw()); err != nil {
		h.release()
		return nil, fmt.Errorf("setting up the terminal: %w", err)
	}
	h.passTypeAhead()
	h.passSize()
	h.start()
	return h, nil
}

func newHost(in, out *os.File) (*Host, error) {
	h := &Host{
		in: descriptor(in.Fd()), out: descriptor(out.Fd()), files: [2]*os.File{in, out}, master: none,
		turn: make(chan struct{}, 1), signals: make(chan os.Signal, 4),
	}
	var err, outputErr error
	h.original, err = h.in.settings()
	if err != nil {
		return nil, fmt.Errorf("%s is not a terminal: %w", in.Name(), err)
	}
	h.input.waker, err = newWaker()
	h.output.waker, outputErr = newWaker()
	if err = errors.Join(err, outputErr); err != nil {
		h.release()
		return nil, fmt.Errorf("setting up the terminal: %w", err)
	}
	h.output.buffer = make([]byte, 64<<10)
	h.life, h.end = context.WithCancel(context.Background())
	h.close = sync.OnceValue(h.shutDown)
	return h, nil
}

// Slave returns the terminal to start the program on. Close closes it.
func (h *Host) Slave() *os.File { return h.slave }

// Close ends any overlay, delivers the program's last output, switches off the
// modes that it left on, and gives the terminal its settings back.
// It may be called more than once, from any goroutine.
func (h *Host) Close() error { return h.close() }

func (h *Host) shutDown() error {
	h.end()
	h.turn <- struct{}{}
	signal.Stop(h.signals)
	h.pause()

	h.output.Lock()
	defer h.output.Unlock()
	h.giveBack()
	if h.output.annotator != nil {
		h.output.annotator.close()
	}
	h.repeatNotices()
	h.output.closed = true
	err := h.in.apply(h.original)
	h.release()
	if errors.Is(err, unix.EIO) { // it hung up, so there is nothing to restore
		return nil
	}
	return err
}

func (h *Host) release() {
	for _, d := range []descriptor{h.master, h.input.waker.heard, h.input.waker.rung, h.output.waker.heard, h.output.waker.rung} {
		if d != none {
			_ = unix.Close(int(d))
		}
	}
	if h.slave != nil {
		_ = h.slave.Close()
	}
}

// Suspend is for when the hosted program has stopped. It restores the terminal,
// stops this job as Ctrl-Z would have, and returns after fg with the terminal
// taken again. A card that is showing is answered first.
func (h *Host) Suspend() {
	if h.takeTurn(context.Background()) != nil {
		return
	}
	defer h.endTurn()
	h.pause()
	defer h.resume()

	h.output.Lock()
	defer h.output.Unlock()
	h.giveBack()
	_ = h.in.apply(h.original)
	stopJob()
	_ = h.makeRaw() // after bg, this stops the job again until fg
	h.print(h.output.modes.redo())
	h.repaint()
}

func stopJob() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	_ = unix.Kill(0, unix.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // with no shell to resume it, a job is not stopped
	}
}

func (h *Host) makeRaw() error {
	_, err := term.MakeRaw(int(h.in))
	return err
}

func (h *Host) takeTurn(ctx context.Context) error {
	select {
	case h.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-h.life.Done():
		return ErrClosed
	}
	err := ctx.Err()
	if h.life.Err() != nil {
		err = ErrClosed
	}
	if err != nil {
		h.endTurn()
	}
	return err
}

func (h *Host) endTurn() { <-h.turn }

func (h *Host) start() {
	signal.Notify(h.signals, unix.SIGWINCH, unix.SIGCONT)
	go h.followSignals()
	h.resume()
}

func (h *Host) resume() {
	h.pausing.Store(false)
	h.relays.Go(h.relayInput)
	if h.master != none {
		h.relays.Go(h.relayOutput)
	}
}

// pause ends both relays, so that the next key goes to the person's shell.
func (h *Host) pause() {
	h.pausing.Store(true)
	h.input.waker.wake()
	h.output.waker.wake()
	h.relays.Wait()
}

func (h *Host) followSignals() {
	for {
		select {
		case <-h.life.Done():
			return
		case received := <-h.signals:
			h.output.Lock()
			if !h.output.closed {
				if received == unix.SIGCONT { // a shell resets the terminal when something else stops this job
					_ = h.makeRaw()
				}
				h.resized()
			}
			h.output.Unlock()
		}
	}
}
