package terminal

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A descriptor is used with plain system calls. The person's terminal is shared
// with their shell, so it cannot be made non-blocking for Go's poller.
type descriptor int

const (
	none    descriptor = -1
	forever            = time.Duration(-1)
)

// await waits until a reader or the writer is ready, and returns the ready readers.
// It uses select because macOS cannot poll a terminal.
func await(limit time.Duration, writer descriptor, readers ...descriptor) (ready unix.FdSet) {
	for {
		var writable unix.FdSet
		if writer != none {
			writable.Set(int(writer))
		}
		highest := writer
		for _, reader := range readers {
			if reader != none {
				ready.Set(int(reader))
				highest = max(highest, reader)
			}
		}
		var timeout *unix.Timeval
		if limit != forever {
			timeout = new(unix.NsecToTimeval(int64(limit)))
		}
		if _, err := unix.Select(int(highest)+1, &ready, &writable, nil, timeout); !errors.Is(err, unix.EINTR) {
			return ready
		}
	}
}

func (d descriptor) in(set unix.FdSet) bool { return d != none && set.IsSet(int(d)) }

// read returns no bytes and no error when there is nothing to read yet.
func (d descriptor) read(buffer []byte) ([]byte, error) {
	n, err := unix.Read(int(d), buffer)
	switch {
	case n > 0:
		return buffer[:n], nil
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
		return nil, nil
	}
	return nil, err
}

// Write writes all of data, also when another program left d non-blocking.
func (d descriptor) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) {
		n, err := unix.Write(int(d), data[written:])
		written += max(n, 0)
		if errors.Is(err, unix.EAGAIN) {
			await(forever, d)
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return written, err
		}
	}
	return written, nil
}

func (d descriptor) settings() (*unix.Termios, error) {
	return unix.IoctlGetTermios(int(d), getTermios)
}

func (d descriptor) apply(settings *unix.Termios) error {
	return unix.IoctlSetTermios(int(d), setTermios, settings)
}

func (d descriptor) size() unix.Winsize {
	size, err := unix.IoctlGetWinsize(int(d), unix.TIOCGWINSZ)
	if err != nil {
		return unix.Winsize{}
	}
	return *size
}

// cells returns the size to draw in, which a serial line or a bare PTY does not report.
func (d descriptor) cells() (columns, rows int) {
	if size := d.size(); size.Col > 0 && size.Row > 0 {
		return int(size.Col), int(size.Row)
	}
	return 80, 24
}

// openPTY returns duplicates that Go's poller does not watch: it would wake a
// second thread for every write.
func openPTY() (master descriptor, slave *os.File, err error) {
	m, s, err := pty.Open()
	if err != nil {
		return none, nil, err
	}
	defer m.Close()
	defer s.Close()
	slaveFD, err := unix.FcntlInt(s.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return none, nil, err
	}
	slave = os.NewFile(uintptr(slaveFD), s.Name())
	masterFD, err := unix.FcntlInt(m.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err = errors.Join(err, unix.SetNonblock(masterFD, true)); err != nil {
		return none, nil, errors.Join(err, slave.Close())
	}
	return descriptor(masterFD), slave, nil
}

// A waker interrupts a goroutine that is in await.
type waker struct{ heard, rung descriptor }

func newWaker() (waker, error) {
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return waker{none, none}, err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return waker{descriptor(ends[0]), descriptor(ends[1])},
		errors.Join(unix.SetNonblock(ends[0], true), unix.SetNonblock(ends[1], true))
}

func (w waker) wake()  { _, _ = unix.Write(int(w.rung), []byte{0}) }
func (w waker) clear() { _, _ = w.heard.read(make([]byte, 64)) }

// tell signals on a channel that has room for one, without waiting.
func tell(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
