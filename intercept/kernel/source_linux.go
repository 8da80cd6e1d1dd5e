package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"wicket/intercept/agent"
	"wicket/intercept/network"
	"wicket/internal/action"
)

// A Source turns the trapped calls of one process tree into actions, and carries out the decisions.
type Source struct {
	config   Config
	listener listener
	binary   int // wicket's own, to run as the stand-in
	user     int
	filter   program
	shapes   [512]*syscallShape
	table    table
	meter    network.Meter
	tracers  sync.Map    // by the thread that each traces
	panes    sync.Map    // the person's environment, by the terminal that a server has just opened for them
	filtered chan func() // work for the one thread that is under the filter

	starting     atomic.Pointer[image] // the root's image, until its exec
	remounted    bool                  // some process may see other mounts than wicket does
	warned       atomic.Bool
	ended        atomic.Pointer[time.Time] // when the agent did
	personsPanes atomic.Int32              // that are open
	owing        atomic.Int32              // the traced processes that have a signal put off
	agent        *agent.Profile            // the root's, whose applets tool calls use too
}

// New makes sure that kernel enforcement works here, and prepares it. The error says why it does not.
func New(config Config) (*Source, error) {
	s := &Source{config: config, user: os.Geteuid(), filtered: make(chan func())}
	for _, shape := range slices.Concat(commonShapes, legacyShapes) {
		s.shapes[shape.number] = &shape
	}
	s.table.threads, s.table.sessions = map[int]*thread{}, map[int]*image{}
	if err := canReadCallers(); err != nil {
		return nil, err
	}
	s.filter = filterProgram(config.WatchRead != nil, []int{os.Getpid(), config.Front})
	installed := make(chan error)
	// The supervisor must stay outside the filter, so one thread takes it, forks the agent and ends.
	go func() {
		runtime.LockOSThread()
		fd, err := install(s.filter)
		s.listener = listener(fd)
		installed <- err
		if err == nil {
			(<-s.filtered)()
		}
	}()
	if err := <-installed; err != nil {
		return nil, err
	}
	if _, err := s.listener.add(addition{fd: uint32(s.listener)}); !errors.Is(err, unix.ENOENT) {
		return nil, errors.New("this kernel cannot hand a descriptor to a held call (Linux 5.9 can)")
	}
	var err error
	s.binary, err = unix.Open("/proc/self/exe", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("opening wicket's own binary: %w", err)
	}
	return s, nil
}

func canReadCallers() error {
	word := make([]byte, 8)
	own := memory{tid: uint32(os.Getpid())}
	if err := own.read(uint64(uintptr(unsafe.Pointer(&probeWord))), word); err != nil {
		return fmt.Errorf("process_vm_readv: %w", err)
	}
	// At 2 Yama lets a process read even its own children only with a capability, and at 3 never.
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && (scope[0] == '3' || scope[0] == '2' && !mayTraceAny()) {
		return fmt.Errorf("kernel.yama.ptrace_scope is %c, and it needs 0 or 1", scope[0])
	}
	return nil
}

// mayTraceAny is not true of every root: Docker's lacks the capability.
func mayTraceAny() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_SYS_PTRACE) != 0
}

var probeWord uint64

// Start runs the root process under the filter, once. Its exec is not judged again.
// The garbage collector must be paused: see PauseCollector.
func (s *Source) Start(root Root, program string, argv []string, attr *syscall.ProcAttr) (pid int, err error) {
	first := root.image(program, argv, attr.Env)
	s.table.stray = &image{scope: root.Scope, env: attr.Env}
	s.starting.Store(first)
	s.agent = cmp.Or(root.Profile, &agent.Profile{})
	go s.receive()
	done := make(chan struct{})
	s.filtered <- func() {
		defer close(done)
		pid, err = syscall.ForkExec(program, argv, attr)
	}
	<-done
	return pid, err
}

func (r Root) image(program string, argv, env []string) *image {
	return &image{
		actor: action.Actor{Program: program, Argv: argv, Agent: r.Profile != nil},
		env:   env, scope: r.Scope, profile: r.Profile, isAgent: r.Profile != nil,
	}
}

// Join makes the next program of a guarded process an agent of this session,
// or with no profile a tool call. Either is judged as it starts.
func (s *Source) Join(pid int, joining *agent.Profile) error {
	known := s.table.known(pid)
	if known == nil {
		return errors.New("the session does not know this process")
	}
	was := known.process.image.Load()
	known.process.image.Store(&image{actor: was.actor, env: was.env, scope: was.scope, joined: &Root{Profile: joining}})
	return nil
}

// Settle waits a moment for the counts of connections that have just been closed.
func (s *Source) Settle() { s.meter.Settle() }

// AgentEnded says that the person's terminal shows no more cards, so that a daemon may ask there for a passphrase.
func (s *Source) AgentEnded() { s.ended.Store(new(time.Now())) }

// InToolCall reports whether a guarded process is part of a tool call, and so the model's work and not the agent's.
func (s *Source) InToolCall(pid int) bool {
	known := s.table.known(pid)
	return known == nil || known.process.image.Load().profile == nil
}

// receive answers what is cheap and hands off the rest, so that no caller waits behind a card or a slow git.
func (s *Source) receive() {
	runtime.LockOSThread()
	var pace pacer
	s.listener.wakeSynchronously(true)
	c := &trap{Source: s, memory: memory{pages: map[uint64]*[pageSize]byte{}}}
	for {
		if errno := s.listener.receive(&c.notification); errno != 0 {
			if errno != unix.EINTR && s.listener.hungUp() {
				return
			}
			continue
		}
		c.memory.tid, c.shape, c.reading = c.tid, &unknownShape, false
		if s.owing.Load() > 0 {
			c.resendSignals()
		}
		c.continueStreak()
		if err := c.answer(); err != nil {
			c.failed(err)
		}
		caller := c.thread
		if caller == nil {
			caller = s.table.known(int(c.tid))
		}
		if caller != nil && caller.process.timed.Load() != nil && c.shape.kind != execKind && c.shape.kind != timerKind {
			s.traceForTimer(caller.process, int(c.tid), 0)
		}
		if sequential, decided := pace.note(caller, (*process).exists); decided {
			s.listener.wakeSynchronously(sequential)
		}
		c.streak.thread = c.thread
		if !c.shape.kind.movesNoPath() {
			c.endStreak()
		}
	}
}
