package terminal

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// A Loan is the person's terminal for the length of one overlay: a blank screen
// in raw mode that does not wrap. It is what a card is asked on.
type Loan struct {
	out     descriptor
	keys    chan []string
	resized chan struct{}
}

// Write draws on the screen.
func (l *Loan) Write(data []byte) (int, error) { return l.out.Write(data) }

// Size returns the screen's present size.
func (l *Loan) Size() (columns, rows int) { return l.out.cells() }

// Keys delivers the keys that arrived together, each one character or one whole
// escape sequence. Pasted text is never delivered: "\x1b[200~" stands in for it.
func (l *Loan) Keys() <-chan []string { return l.keys }

// Resized signals that Size has changed.
func (l *Loan) Resized() <-chan struct{} { return l.resized }

// Overlay lends the terminal to use, holding the program's output meanwhile, and
// then puts the screen and its modes back. Overlays take turns in the order that
// they were asked for. use must return when its context ends, which it also does
// when the terminal closes; the error is then ErrClosed.
func (h *Host) Overlay(ctx context.Context, use func(context.Context, *Loan) error) error {
	if err := h.takeTurn(ctx); err != nil {
		return err
	}
	defer h.endTurn()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.life, cancel)()

	loan := &Loan{out: h.out, keys: make(chan []string, 1024), resized: make(chan struct{}, 1)}
	h.lend(loan)
	defer h.takeBack()
	err := use(ctx, loan)
	if err != nil && h.life.Err() != nil {
		return ErrClosed
	}
	return err
}

func (h *Host) lend(loan *Loan) {
	h.output.Lock()
	defer h.output.Unlock()
	h.hold()
	h.output.loan = loan
	h.input.divert(loan)
	h.print(h.output.modes.enterOverlay())
}

func (h *Host) takeBack() {
	h.output.Lock()
	defer h.output.Unlock()
	h.input.divert(nil)
	h.output.loan = nil
	h.print(h.output.modes.leaveOverlay())
	h.showHeld()
	h.repaint()
}

// Borrow is Overlay for a terminal that hosts no program. A signal that would
// end wicket ends the context instead, so that the terminal is restored.
func Borrow(ctx context.Context, in, out *os.File, use func(context.Context, *Loan) error) error {
	ctx, stop := signal.NotifyContext(ctx, unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT)
	defer stop()
	h, err := newHost(in, out)
	if err != nil {
		return err
	}
	if err := h.makeRaw(); err != nil {
		h.release()
		return fmt.Errorf("setting up the terminal: %w", err)
	}
	h.start()
	defer h.Close()
	return h.Overlay(ctx, use)
}

// BorrowControlling is Borrow on this process's controlling terminal, wherever
// its standard streams lead.
func BorrowControlling(ctx context.Context, use func(context.Context, *Loan) error) error {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoTerminal, err)
	}
	defer tty.Close()
	return Borrow(ctx, tty, tty, use)
}
