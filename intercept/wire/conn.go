// Package wire carries messages and descriptors between wicket's own processes.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	headerSize = 4
	maxMessage = 128 << 20 // the largest review, with room for JSON's escapes
	// MaxDescriptors is the most that one message carries.
	MaxDescriptors = 32
)

// A Conn is one end of a Unix stream socket. It makes blocking system calls, which
// spares a short-lived client the start of Go's network poller.
type Conn struct {
	fd      int
	sending sync.Mutex
}

// FromDescriptor takes over an open socket.
func FromDescriptor(fd int) *Conn {
	unix.CloseOnExec(fd)
	return &Conn{fd: fd}
}

// Pair returns one end of a new connection, and the descriptor of the other.
func Pair() (*Conn, int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, -1, fmt.Errorf("making a socket pair: %w", err)
	}
	unix.CloseOnExec(fds[1])
	return FromDescriptor(fds[0]), fds[1], nil
}

// Send writes one message as JSON, with copies of the given descriptors.
func (c *Conn) Send(message any, fds ...int) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	frame := append(binary.BigEndian.AppendUint32(make([]byte, 0, headerSize+len(body)), uint32(len(body))), body...)
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	for len(frame) > 0 {
		n, err := unix.SendmsgN(c.fd, frame, rights, nil, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return err
		}
		frame, rights = frame[n:], nil
	}
	return nil
}

// Receive reads one message and returns the descriptors that came with it.
func (c *Conn) Receive(message any) ([]int, error) {
	var header [headerSize]byte
	fds, err := c.fill(header[:])
	if err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > maxMessage {
		err = fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxMessage)
	} else {
		body := make([]byte, size)
		_, err = c.fill(body)
		if err == nil {
			err = json.Unmarshal(body, message)
		}
	}
	if err != nil {
		CloseAll(fds)
		return nil, err
	}
	return fds, nil
}

func (c *Conn) fill(buffer []byte) (fds []int, err error) {
	var control [64 + 4*MaxDescriptors]byte
	for len(buffer) > 0 {
		n, controlSize, _, _, err := unix.Recvmsg(c.fd, buffer, control[:], receiveFlags)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || n == 0 {
			CloseAll(fds)
			return nil, errors.Join(io.EOF, err)
		}
		messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
		for i := range messages {
			received, _ := unix.ParseUnixRights(&messages[i])
			for _, fd := range received {
				unix.CloseOnExec(fd)
			}
			fds = append(fds, received...)
		}
		buffer = buffer[n:]
	}
	return fds, nil
}

// Hang ends the connection for both sides, and wakes a Receive that is waiting.
func (c *Conn) Hang() { _ = unix.Shutdown(c.fd, unix.SHUT_RDWR) }

// Close releases the descriptor. No other call may be under way.
func (c *Conn) Close() error { return unix.Close(c.fd) }

// CloseAll closes received descriptors.
func CloseAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
