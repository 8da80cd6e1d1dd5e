package shim

import (
	"context"
	"errors"
	"strconv"
	"sync"

	"wicket/intercept"
	"wicket/intercept/profile"
	"wicket/intercept/standin"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/rules/argv"
)

// A Session is what the source needs of one. A shell command may have come to it through a hook already.
type Session interface {
	Root() intercept.Scope
	// ShimCall returns a tool call's scope, and whether its script has been released.
	ShimCall(script *action.Action, knownAgent bool) (intercept.Call, bool)
	// RunningCall returns the scope of a program whose shell had no shim.
	RunningCall() intercept.Scope
}

// An Agent is whoever a Folder was made for.
type Agent struct {
	Profile *profile.Profile
	PID     int
}

// A Source turns what shims ask into actions.
type Source struct {
	session Session

	mu     sync.Mutex
	agents map[Folder]Agent
	calls  map[string]intercept.Scope
	count  int
}

// NewSource answers shims on a server.
func NewSource(server *wire.Server, session Session) *Source {
	s := &Source{session: session, agents: map[Folder]Agent{}, calls: map[string]intercept.Scope{}}
	wire.Handle(server, Verb, s.answer)
	return s
}

// Admit says whose shims a folder holds. start returns the agent's id; its first shim waits for that.
func (s *Source) Admit(folder Folder, agent *profile.Profile, start func() (int, error)) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pid, err := start()
	s.agents[folder] = Agent{agent, pid}
	return pid, err
}

// Open returns the value of CallVariable for a tool call's processes, and a function to call when it has ended.
func (s *Source) Open(call intercept.Scope) (id string, closed func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	id = strconv.Itoa(s.count)
	s.calls[id] = call
	return id, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.calls, id)
	}
}

func (s *Source) answer(ctx context.Context, caller *wire.Caller, asked request) (reply, error) {
	place := unpack(asked.Place)
	if len(place) != 2 {
		return reply{}, errors.New("a shim named no program")
	}
	a := &action.Action{Depth: action.AtProgram, Program: place[0], Dir: place[1], Argv: unpack(asked.Argv), Env: unpack(asked.Env), Shallow: true}
	inCall := a.Getenv(CallVariable) != ""
	s.mu.Lock()
	agent, scope := s.agents[asked.Folder], s.calls[a.Getenv(CallVariable)]
	s.mu.Unlock()
	if agent.Profile == nil {
		agent.Profile = &profile.Profile{}
	}
	if scope == nil && asked.Role == Borrower {
		scope = s.session.RunningCall()
	} else if scope == nil {
		scope = s.session.Root()
	}

	command, isCall := argv.Script(a.Program, a.Argv)
	if !asked.Joins {
		// A known agent's launcher hides its id, but only it looks where its shim is.
		byAgent := asked.Parent == agent.PID || agent.Profile.Known
		command, isCall = agent.Profile.Unwrap(profile.Start{
			Program: a.Program, Argv: a.Argv, Env: a.Env, ByAgent: byAgent, HasInput: func() bool { return asked.HasInput },
		})
		isCall = isCall && !inCall
	}
	if isCall {
		a.Depth, a.Script, a.Shell = action.AtScript, command, argv.Dialect(a.Program)
		return s.toolCall(ctx, caller, a, agent.Profile, scope, asked.Joins), nil
	}
	if !inCall && !agent.Profile.Known && argv.ReadsCommands(a.Program, a.Argv) {
		return reply{Task: standin.Task{Exit: action.ExitDenied, Message: "wicket: not run: " + ErrReadsCommands.Error()}}, nil
	}
	told := reply{Task: standin.Task{Program: a.Program}}
	if agent.Profile.Known {
		told.Drop = []Role{UserShell, PathShell}
	}
	if !agent.Profile.Keeps(a.Program, a.Argv) {
		a.Actor.Helper = agent.Profile.Known && asked.Role != Borrower
		ruling := scope.Program().Decide(ctx, a)
		if told.Task.Lend = ruling.Lend; !ruling.Run {
			told.Task = standin.Refusal(scope, ruling.Decision)
		}
	}
	return told, nil
}

func (s *Source) toolCall(ctx context.Context, caller *wire.Caller, a *action.Action, agent *profile.Profile, within intercept.Scope, joins bool) reply {
	var call intercept.Call
	released := false
	if joins {
		call = within.ToolCall(false)
	} else {
		call, released = s.session.ShimCall(a, agent.Known)
	}
	if !released {
		if ruling := call.Decide(ctx, a); !ruling.Run {
			call.End()
			return reply{Task: standin.Refusal(call, ruling.Decision)}
		}
	}
	id, closed := s.Open(call)
	caller.Then = func(shim *wire.Conn) {
		defer closed()
		standin.ServeRelay(shim, call)
	}
	// A build would write the shims' paths into its files. An unknown agent
	// keeps them even so, since this shell may be only its launcher's.
	told := reply{Task: standin.Task{Program: a.Program, Relay: true}, Call: id}
	if agent.Known {
		told.Drop = []Role{UserShell, PathShell}
	}
	return told
}

// ErrReadsCommands is why portable enforcement refuses a shell that ReadsCommands.
var ErrReadsCommands = errors.New("portable enforcement cannot guard a shell that reads its commands from a terminal or a pipe. Give it each command with -c")
