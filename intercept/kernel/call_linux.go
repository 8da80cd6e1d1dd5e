package kernel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// A trap is the trapped system call that the receiver is answering.
type trap struct {
	*Source
	notification
	shape  *syscallShape
	memory memory
	thread *thread // once it is known to be the caller

	streak        streak
	reading       bool // it opens a file only to read
	followsCreate bool
}

func (c *trap) arg(a argument) uint64 {
	if a == 0 {
		return 0
	}
	return c.args[a-1]
}

// caller returns the calling process.
func (c *trap) caller() (*process, error) {
	if c.thread == nil {
		if c.thread = c.table.find(int(c.tid)); c.thread == nil {
			return nil, unix.ESRCH
		}
	}
	return c.thread.process, nil
}

func (c *trap) proceed() error {
	c.listener.proceed(c.id)
	return nil
}

// answer responds to the call, or arranges for that. With an error it has done neither.
func (c *trap) answer() error {
	switch c.shape.kind {
	case chdirKind:
		return c.proceed()
	case execKind:
		return c.exec()
	case openKind:
		return c.open(c.arg(c.shape.flags))
	case creatKind:
		return c.open(unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC)
	case openHowKind:
		var flags [8]byte
		if err := c.memory.read(c.arg(c.shape.value), flags[:]); err != nil {
			return err
		}
		return c.open(binary.LittleEndian.Uint64(flags[:]))
	case connectKind:
		return c.connect()
	case signalKind, reachKind:
		return c.signal()
	case sigactionKind:
		return c.restartAfterChild()
	case remountKind:
		c.remounted = true
		return c.proceed()
	}
	return c.change()
}

// errNoFile says that a call names nothing of the user's: a missing path, a pipe, a private mount.
var errNoFile = errors.New("no such file of the user's")

// failed answers a call that could not be judged.
func (c *trap) failed(err error) {
	errno, _ := errors.AsType[unix.Errno](err)
	switch {
	case errors.Is(err, errNoFile):
		c.listener.proceed(c.id)
	case errno == unix.EFAULT || errno == unix.ENAMETOOLONG || errno == unix.E2BIG || errno == unix.EBADF:
		c.listener.fail(c.id, errno) // as the kernel would have
	case !c.listener.held(c.id):
	case c.otherUser():
		c.warn(fmt.Sprintf("process %d has become another user, so wicket cannot see what it does", c.tid))
		c.listener.proceed(c.id)
	default:
		c.warn(fmt.Sprintf("refused a call of process %d, which wicket could not read: %v", c.tid, err))
		c.listener.fail(c.id, unix.EPERM)
	}
}

// otherUser is true of apt's downloaders, say, when root in a container lacks CAP_SYS_PTRACE.
func (c *trap) otherUser() bool {
	if _, err := c.caller(); err != nil {
		return false
	}
	return statusField(readStatus(c.thread.dir), "\nUid:\t") != os.Getuid()
}

// warn tells the person of the first gap in what wicket sees.
func (s *Source) warn(text string) {
	if !s.warned.Swap(true) {
		go s.config.Notice(text)
	}
}

// restartAfterChild adds SA_RESTART to a SIGCHLD handler. A signal that comes before a trapped
// call is received would else fail it with EINTR, which Perl and dash do not expect of open.
func (c *trap) restartAfterChild() error {
	const ignore, restart = 1, 0x10000000
	var handlerAndFlags [16]byte
	address := c.arg(c.shape.value)
	if c.memory.read(address, handlerAndFlags[:]) == nil {
		handler, flags := binary.LittleEndian.Uint64(handlerAndFlags[:]), binary.LittleEndian.Uint64(handlerAndFlags[8:])
		if handler > ignore && flags&restart == 0 && c.listener.held(c.id) {
			_ = c.memory.write(address+8, binary.LittleEndian.AppendUint64(nil, flags|restart))
		}
	}
	return c.proceed()
}
