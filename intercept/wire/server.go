package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// A Caller is the other side of a conversation.
type Caller struct {
	PID int // known only for a caller that came through a door
	// Then, if a handler sets it, carries on the conversation after the reply.
	Then func(*Conn)
}

// A Server answers the verbs that a guarded process may ask of its session.
// None of them decides a request: a person's verbs go through the ledger.
type Server struct {
	handlers map[string]func(context.Context, *Caller, json.RawMessage) (any, error)
}

// Handle registers a verb, before the server is used. The handler's context ends when the caller dies.
func Handle[Body, Answer any](s *Server, verb string, handle func(context.Context, *Caller, Body) (Answer, error)) {
	if s.handlers == nil {
		s.handlers = map[string]func(context.Context, *Caller, json.RawMessage) (any, error){}
	}
	s.handlers[verb] = func(ctx context.Context, caller *Caller, raw json.RawMessage) (any, error) {
		var body Body
		if err := json.Unmarshal(raw, &body); err != nil {
			return nil, fmt.Errorf("reading a %s request: %w", verb, err)
		}
		return handle(ctx, caller, body)
	}
}

// Serve answers one conversation and closes it.
func (s *Server) Serve(conn *Conn, pid int) {
	defer conn.Close()
	var asked rawRequest
	fds, err := conn.Receive(&asked)
	CloseAll(fds)
	if err != nil {
		return
	}
	handle, known := s.handlers[asked.Verb]
	if !known {
		_ = conn.Send(reply[any]{Error: fmt.Sprintf("this session does not answer %q", asked.Verb)})
		return
	}
	caller := &Caller{PID: pid}
	ctx, stop := While(conn.open)
	answer, err := handle(ctx, caller, asked.Body)
	stop()
	if err != nil {
		_ = conn.Send(reply[any]{Error: err.Error()})
		return
	}
	_ = conn.Send(reply[any]{Body: answer})
	if caller.Then != nil {
		caller.Then(conn)
	}
}

func (c *Conn) open() bool {
	n, _, err := unix.Recvfrom(c.fd, make([]byte, 1), unix.MSG_PEEK|unix.MSG_DONTWAIT)
	return n > 0 || errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR)
}

// While returns a context that ends soon after alive turns false. It costs a
// timer, and polls only for as long as somebody is kept waiting.
func While(alive func() bool) (context.Context, context.CancelFunc) {
	const interval = 100 * time.Millisecond
	ctx, cancel := context.WithCancel(context.Background())
	var check func()
	check = func() {
		if ctx.Err() == nil && alive() {
			time.AfterFunc(interval, check)
		} else {
			cancel()
		}
	}
	first := time.AfterFunc(interval, check)
	return ctx, func() { first.Stop(); cancel() }
}

// Listen serves on a socket in dir, which must be private, and returns the socket's path.
func (s *Server) Listen(dir string) (string, error) {
	path := filepath.Join(dir, "socket")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return "", err
	}
	go func() {
		for {
			accepted, err := listener.AcceptUnix()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(10 * time.Millisecond) // out of descriptors: let some close
				continue
			}
			if conn, err := blocking(accepted); err == nil {
				go s.Serve(conn, 0)
			}
		}
	}()
	return path, nil
}

func blocking(accepted *net.UnixConn) (*Conn, error) {
	defer accepted.Close()
	file, err := accepted.File()
	if err != nil {
		return nil, err
	}
	fd, err := Detach(file)
	return &Conn{fd: fd}, err
}

// Detach closes a file and returns a blocking descriptor for the same thing.
func Detach(file *os.File) (int, error) {
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return -1, err
	}
	return fd, unix.SetNonblock(fd, false)
}
