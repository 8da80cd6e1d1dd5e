package relay

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"wicket/intercept/wire"
)

// A Diversion is what a shell writes to in place of its real output.
type Diversion struct {
	// Stdout and Stderr go to the shell. They are the originals where nothing is relayed.
	Stdout, Stderr int
	// Ends go to Start: a source and its destination, for each stream.
	Ends []int
	// Master is the source that is a terminal, or -1.
	Master int

	made []int
}

// Divert prepares the relay of a shell's output. Where stdout and stderr are one
// file they stay one, which keeps their order, and a terminal stays a terminal.
func Divert(stdout, stderr int) (*Diversion, error) {
	d := &Diversion{Master: -1}
	var err error
	d.Stdout, err = d.divert(stdout)
	if err == nil {
		d.Stderr = d.Stdout
		if !SameFile(stdout, stderr) {
			d.Stderr, err = d.divert(stderr)
		}
	}
	if err != nil {
		d.Close()
		wire.CloseAll(d.Ends)
		return nil, fmt.Errorf("relaying output: %w", err)
	}
	return d, nil
}

// Close releases this process's copy of the shell's ends, once the shell has its own.
func (d *Diversion) Close() { wire.CloseAll(d.made) }

func (d *Diversion) divert(destination int) (int, error) {
	var stat unix.Stat_t
	if unix.Fstat(destination, &stat) != nil {
		return destination, nil
	}
	open := openPipe
	if stat.Mode&unix.S_IFMT == unix.S_IFCHR {
		if !term.IsTerminal(destination) {
			return destination, nil // /dev/null and its kind: nobody reads it
		}
		open = func() (int, int, error) { return d.openTerminal(destination) }
	}
	source, sink, err := open()
	if err != nil {
		return -1, err
	}
	d.made = append(d.made, sink)
	d.Ends = append(d.Ends, source)
	destination, err = unix.FcntlInt(uintptr(destination), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return -1, err
	}
	d.Ends = append(d.Ends, destination)
	return sink, nil
}

func openPipe() (source, sink int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err := unix.Pipe(fds[:]); err != nil {
		return -1, -1, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return fds[0], fds[1], nil
}

func (d *Diversion) openTerminal(like int) (source, sink int, err error) {
	var master, slave *os.File
	master, slave, err = pty.Open()
	if err != nil {
		return -1, -1, err
	}
	source, masterErr := wire.Detach(master)
	sink, slaveErr := wire.Detach(slave)
	if err := errors.Join(masterErr, slaveErr); err != nil {
		return -1, -1, err
	}
	d.Master = source
	CopySize(like, source)
	// The real terminal turns newlines into CR LF, so this one must not.
	_, err = term.MakeRaw(sink)
	return source, sink, err
}

// CopySize gives one terminal the size of another.
func CopySize(from, to int) {
	if size, err := unix.IoctlGetWinsize(from, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(to, unix.TIOCSWINSZ, size)
	}
}

// SameFile reports whether two descriptors lead to one file.
func SameFile(a, b int) bool {
	var first, second unix.Stat_t
	return unix.Fstat(a, &first) == nil && unix.Fstat(b, &second) == nil && first.Dev == second.Dev && first.Ino == second.Ino
}
