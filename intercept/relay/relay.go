// Package relay carries a tool call's output through a filter to where the
// agent reads it, losing and reordering nothing.
package relay

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"wicket/intercept"
)

const chunkSize = 64 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Relay is the output of one tool call. Each stream runs until its last writer
// is gone, which is later than the call's end if it left a child in the background.
type Relay struct {
	streams []*stream
	call    intercept.Call
}

// Start takes over the Ends of a Diversion.
func Start(ends []int, call intercept.Call) *Relay {
	r := &Relay{call: call}
	for ; len(ends) >= 2; ends = ends[2:] {
		_ = unix.SetNonblock(ends[0], true)
		s := &stream{source: ends[0], destination: destination{fd: ends[1]}, newFilter: call.Filter}
		r.streams = append(r.streams, s)
	}
	call.Speak(r.say)
	for _, s := range r.streams {
		count(+1)
		go s.run()
	}
	return r
}

// Finish delivers what the shell wrote before it ended, and ends the call.
// Agents stop reading when the shell exits, so its exit must wait for this.
// The status is nil if the shell was lost from sight.
func (r *Relay) Finish(status *syscall.WaitStatus) {
	for _, s := range r.streams {
		s.mu.Lock()
		s.deliverQueued()
		s.closeFilter()
		s.mu.Unlock()
	}
	if status != nil {
		r.call.Exited(*status)
	}
	r.call.End()
}

// say adds wicket's own words to the error stream, after what is already written.
func (r *Relay) say(text string) bool {
	if len(r.streams) == 0 {
		return false
	}
	s := r.streams[len(r.streams)-1]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliverQueued()
	if s.ended {
		return false
	}
	if s.destination.midLine {
		text = "\n" + text
	}
	_, err := io.WriteString(&s.destination, strings.TrimSuffix(text, "\n")+"\n")
	return err == nil
}

type stream struct {
	mu          sync.Mutex
	source      int
	destination destination
	newFilter   func(io.Writer) io.WriteCloser
	filter      io.WriteCloser // made at the first byte, since most streams carry none
	ended       bool
}

func (s *stream) run() {
	defer count(-1)
	file := os.NewFile(uintptr(s.source), "tool output")
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Read(func(uintptr) bool {
			for {
				s.mu.Lock()
				n, ended := s.deliverChunk(), s.ended
				s.mu.Unlock()
				if n == 0 {
					return ended
				}
			}
		})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	s.closeFilter()
	// Closing the source is what gives a writer SIGPIPE when the agent stops reading.
	_ = file.Close()
	_ = unix.Close(s.destination.fd)
}

// deliverQueued stops at the most that a source can have held, so that a chatty
// child in the background cannot delay the call's end.
func (s *stream) deliverQueued() {
	for left := capacity(s.source); left > 0; {
		n := s.deliverChunk()
		if n == 0 {
			return
		}
		left -= n
	}
}

func (s *stream) deliverChunk() int {
	if s.ended {
		return 0
	}
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	n, err := unix.Read(s.source, chunk[:])
	if n <= 0 {
		s.ended = !errors.Is(err, unix.EAGAIN) // a terminal ends with EIO
		return 0
	}
	if s.filter == nil {
		s.filter = s.newFilter(&s.destination)
	}
	if _, err := s.filter.Write(chunk[:n]); err != nil {
		s.ended = true
	}
	return n
}

func (s *stream) closeFilter() {
	if s.filter != nil {
		_ = s.filter.Close()
		s.filter = nil
	}
}

// A destination belongs to the agent, which may have made it non-blocking.
type destination struct {
	fd      int
	midLine bool
}

// IsTerminal tells a filter that typing may echo here.
func (d *destination) IsTerminal() bool { return term.IsTerminal(d.fd) }

func (d *destination) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n, err := unix.Write(d.fd, rest)
		switch {
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(d.fd), Events: unix.POLLOUT}}, -1)
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return len(data) - len(rest), err
		default:
			d.midLine = rest[n-1] != '\n'
			rest = rest[n:]
		}
	}
	return len(data), nil
}
