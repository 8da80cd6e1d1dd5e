package launch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"wicket/intercept/agent"
	"wicket/intercept/job"
	"wicket/intercept/kernel"
	"wicket/intercept/relay"
	"wicket/intercept/standin"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/guard"
	"wicket/internal/ledger"
	"wicket/internal/session"
	"wicket/internal/ui/report"
)

// SupervisorFlag is the first argument that makes wicket's binary the supervisor.
const SupervisorFlag = "--supervisor"

type supervisor struct {
	Options
	person   *person
	session  *session.Session
	guard    *guard.Guard
	profile  *agent.Profile
	server   *wire.Server
	enforcer enforcer
	files    runFiles
	source   *kernel.Source // nil under portable enforcement
	closing  sync.Once

	agent    atomic.Int64 // its id, while it runs
	starting context.Context
	giveUp   context.CancelFunc
}

// Supervise is the supervisor's whole life. Its arguments are the front's
// descriptor and the agent's command line. It must run on the main thread.
func Supervise(args []string) error {
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	resumeCollector := kernel.PauseCollector()
	s := &supervisor{server: &wire.Server{}}
	s.person = &person{front: wire.FromDescriptor(fd), gone: make(chan struct{}), waiting: map[int]chan *action.Answer{}}
	if _, err := s.person.front.Receive(&s.Options); err != nil {
		return fmt.Errorf("%s is for wicket's own use: %w", SupervisorFlag, err)
	}
	s.Argv = args[1:]
	if s.LimitedArenas {
		_ = os.Unsetenv(arenasVariable)
	}
	s.starting, s.giveUp = context.WithCancel(context.Background())
	go standin.ForwardSignals(s.signalled)
	go s.followFront()

	root, err := s.start()
	time.AfterFunc(settlingIn, resumeCollector)
	switch {
	case err != nil:
		s.end(root, ending{Status: exited(startFailure(err)), Error: err.Error()}, false)
	case root.pid == 0:
		s.end(root, ending{Status: exited(root.refusedWith)}, false)
	default:
		s.started(root.pid)
		job.Wait(root.pid, s.stopped, func(status syscall.WaitStatus, daemons bool) { s.end(root, ending{Status: status}, daemons) })
	}
	relay.Wait()
	s.close()
	if s.session != nil {
		s.session.FinishExport()
	}
	return nil
}

func (s *supervisor) close() {
	s.closing.Do(func() {
		s.files.remove()
		if s.source != nil {
			s.source.Settle()
		}
		if s.session != nil {
			s.session.Close()
		}
	})
}

func (s *supervisor) stopped() {
	if s.Hosted {
		_ = s.person.front.Send(message{Stopped: true})
	}
}

// startFailure is the status that a shell would give.
func startFailure(err error) int {
	if _, fromLookUp := errors.AsType[*exec.Error](err); !fromLookUp {
		return 2
	} else if errors.Is(err, fs.ErrPermission) {
		return 126
	}
	return 127
}

func (s *supervisor) started(agent int) {
	s.agent.Store(int64(agent))
	if s.starting.Err() != nil {
		_ = syscall.Kill(agent, syscall.SIGTERM)
	}
	job.Seal()
	// Out of the agent's job, so that Ctrl-Z or a kill of the job does not take the daemons' supervisor with it.
	_ = unix.Setpgid(0, 0)
	signal.Ignore(syscall.SIGTTOU, syscall.SIGPIPE)
	_ = s.person.front.Send(message{Started: agent})
}

func (s *supervisor) followFront() {
	s.person.listen(func(m message) {
		if m.Marked != nil && s.agent.Load() != 0 {
			s.session.Marked(action.Quote(s.Argv), *m.Marked, true)
		} else if m.Marked == nil {
			s.signal(m.Signal, m.Signal == syscall.SIGCONT)
		}
	})
	// The front was killed, so the agent is, as it would be with no wicket. A hosted one has been hung up on.
	if !s.Hosted {
		s.signal(syscall.SIGKILL, false)
	}
}

// signalled passes a hang-up on to the job, as a shell does. The supervisor itself outlives every signal that it can.
func (s *supervisor) signalled(received syscall.Signal) {
	if s.Hosted && received == syscall.SIGHUP {
		s.signal(syscall.SIGHUP, true)
		s.signal(syscall.SIGCONT, true)
	} else if received == syscall.SIGINT && s.agent.Load() == 0 {
		s.giveUp()
	}
}

func (s *supervisor) signal(sent syscall.Signal, wholeJob bool) {
	switch agent := int(s.agent.Load()); {
	case agent == 0:
		s.giveUp()
	case !wholeJob || syscall.Kill(-agent, sent) != nil:
		_ = syscall.Kill(agent, sent)
	}
}

// end lets the front go, and with it everything of the person's that this process holds.
func (s *supervisor) end(root root, how ending, daemons bool) {
	s.agent.Store(0)
	if root.output != nil {
		root.output.Finish(&how.Status)
	}
	if s.session != nil && how.Error == "" {
		s.guard.Pause()
		if s.source != nil {
			s.source.AgentEnded()
		}
		if daemons && root.output == nil { // a session of one command leaves them for the next
			s.dismissDaemons()
		}
		if daemons {
			s.session.Ledger.Note(ledger.Event{Kind: ledger.EventDetached, Session: s.session.ID, Agent: s.Agent, Project: s.session.Project(), Dir: s.Dir})
		}
		how.Summary, how.Failed = s.lineAtExit(), s.guard.Failed()
	}
	if !daemons {
		s.close() // first, so that nothing is written after the front has returned
	}
	releaseInherited()
	_ = s.person.front.Send(message{Ended: &how})
}

// lineAtExit is the report's short form. It is empty if nothing happened.
func (s *supervisor) lineAtExit() string {
	if ran, marked := s.session.Counts(); s.Quiet || ran+marked == 0 && !s.guard.Failed() {
		return ""
	}
	run, err := s.session.Ledger.Run(s.session.ID)
	if err != nil {
		return ""
	}
	summed, err := report.Of(s.session, run, report.Quick)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%s (%s enforcement). See `wicket report`.", summed.Brief(), s.Enforce)
}

// releaseInherited closes the standard streams and whatever else came from the
// person's shell, which would else wait on a pipe for as long as a daemon lives.
func releaseInherited() {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	for _, fd := range standin.Inherited() {
		_ = unix.Dup2(null, fd)
	}
	_ = os.Chdir("/")
}
