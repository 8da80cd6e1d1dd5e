package kernel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"wicket/internal/action"
	"wicket/internal/files"

	"golang.org/x/sys/unix"
)

// A trap is the trapped system call that the receiver is answering.
type trap struct {
	*Source
	notification
	shape  *syscallShape
	memory memory
	thread *thread // once it is known to be the caller

	streak  streak
	foreign bool // see findMounts
	reading bool // it opens a file only to read
}

func (c *trap) arg(a argument) uint64 {
	if a == 0 {
		return 0
	}
	return c.args[a-1]
}

// caller returns the calling process.
func (c *trap) caller() (_ *process, err error) {
	if c.thread == nil {
		c.thread, err = c.table.find(int(c.tid))
		if err != nil {
			return nil, fmt.Errorf("finding the caller: %s", err.Error()) // its errno is not the call's
		}
	}
	return c.thread.process, nil
}

func (c *trap) proceed() error {
	c.listener.proceed(c.id)
	return nil
}

// answer responds to the call, or arranges for that. With an error it has done neither.
func (c *trap) answer() (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("wicket failed: %v", failure)
		}
	}()
	if err := c.identify(); err != nil {
		return err
	}
	switch c.shape.kind {
	case timerKind:
		return c.setTimer()
	case chdirKind:
		return c.proceed()
	case execKind:
		return c.exec()
	case openKind:
		return c.open(c.arg(c.shape.flags), false)
	case creatKind:
		return c.open(unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, false)
	case openHowKind:
		return c.openHow()
	case connectKind:
		return c.connect()
	case sendToKind, sendMessagesKind:
		return c.send()
	case signalKind, reachKind:
		return c.signal()
	case attributeKind:
		return c.setAttribute()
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

// errAnswered says that a call's answer is seen to.
var errAnswered = errors.New("answered")

// failed answers a call that could not be judged. Only one that names no file goes on, to fail by itself.
func (c *trap) failed(err error) {
	errno, _ := errors.AsType[unix.Errno](err)
	switch {
	case errors.Is(err, errNoFile):
		c.listener.proceed(c.id)
	case errors.Is(err, errAnswered) || !c.listener.held(c.id):
	case (errno == unix.EPERM || errno == unix.EACCES) && c.becameOtherUser():
		c.warn(fmt.Sprintf("process %d has become another user, so wicket cannot see what it does", c.tid))
		if c.judge(action.Effect{Op: action.Unseen, Target: "a process of another user"}) != nil {
			c.listener.fail(c.id, unix.EPERM)
		}
	case slices.Contains([]unix.Errno{unix.EFAULT, unix.ENAMETOOLONG, unix.E2BIG, unix.EBADF, unix.EACCES}, errno):
		c.listener.fail(c.id, errno) // as the kernel would have
	default:
		c.warn(fmt.Sprintf("refused a call of process %d, which wicket could not read: %v", c.tid, err))
		c.listener.fail(c.id, unix.EPERM)
	}
}

// lookedUp turns the error of a look-up that found nothing into errNoFile. Any other says nothing of the file.
func lookedUp(err error) error {
	if files.Missing(err) {
		return errNoFile
	}
	return err
}

// becameOtherUser is true of apt's downloaders, say, when root in a container lacks CAP_SYS_PTRACE.
func (c *trap) becameOtherUser() bool {
	if _, err := c.caller(); err != nil {
		return false
	}
	user, err := procFields(c.thread.dir, "status", "Uid")
	return err == nil && user[0] != os.Getuid()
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
	address := c.arg(c.shape.value)
	if words, err := c.memory.wordsAt(address, 2); err == nil {
		handler, flags := words[0], uint32(words[1])
		if handler > ignore && flags&restart == 0 && c.listener.held(c.id) {
			_ = c.memory.write(address+c.memory.word, binary.LittleEndian.AppendUint32(nil, flags|restart))
		}
	}
	return c.proceed()
}
