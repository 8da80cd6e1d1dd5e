package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"wicket/internal/places"
)

// Doors are paths that no file system has. Under kernel enforcement the
// supervisor answers an open of one with a socket, which works where the
// environment was cleared and inside a sandbox that forbids connect.
const (
	SessionDoor = "/proc/wicket/session"
	TaskDoor    = "/proc/wicket/task" // opens only for a stand-in
)

// ErrNoSession says that this process is not inside a session.
var ErrNoSession = errors.New("not inside a wicket session")

// Knock opens a door, or returns nil.
func Knock(door string) *Conn {
	for {
		fd, err := unix.Open(door, unix.O_RDWR|unix.O_CLOEXEC, 0)
		if err == nil {
			return &Conn{fd: fd}
		} else if !errors.Is(err, unix.EINTR) {
			return nil
		}
	}
}

// Dial connects to the enclosing session.
func Dial() (*Conn, error) {
	if conn := Knock(SessionDoor); conn != nil {
		return conn, nil
	}
	path := os.Getenv(places.SessionVariable)
	if path == "" {
		return nil, ErrNoSession
	}
	return DialAt(path)
}

// DialAt connects to a session's socket.
func DialAt(path string) (*Conn, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	conn := FromDescriptor(fd)
	if err := unix.Connect(fd, &unix.SockaddrUnix{Name: path}); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("cannot reach the session at %s: %w", path, err)
	}
	return conn, nil
}

// A request opens a conversation with the session.
type request[Body any] struct {
	Verb string
	Body Body
}

type reply[Body any] struct {
	Error string `json:",omitempty"`
	Body  Body
}

// Ask sends the session a verb and decodes its reply into answer, which may be nil.
func (c *Conn) Ask(verb string, body, answer any) error {
	if err := c.Send(request[any]{verb, body}); err != nil {
		return err
	}
	got := reply[any]{Body: answer}
	if _, err := c.Receive(&got); err != nil {
		return fmt.Errorf("the session did not answer: %w", err)
	}
	if got.Error != "" {
		return errors.New(got.Error)
	}
	return nil
}

// Ask is Dial, one question and Close.
func Ask(verb string, body, answer any) error {
	conn, err := Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Ask(verb, body, answer)
}

type rawRequest = request[json.RawMessage]
