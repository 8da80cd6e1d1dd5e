package shim

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"

	"wicket/intercept"
	"wicket/intercept/agent"
	"wicket/intercept/standin"
	"wicket/intercept/wire"
	"wicket/internal/action"
)

// A Guard decides. A shell command may have come to it through a hook already.
type Guard interface {
	Root() intercept.Scope
	// ShimCall returns the tool call that a script belongs to.
	ShimCall(script *action.Action, knownAgent bool) intercept.Call
	// RunningCall returns the scope of a program whose shell had no shim.
	RunningCall() intercept.Scope
}

// An owner is the agent that a Folder was made for.
type owner struct {
	profile *agent.Profile
	pid     int
}

// A Source turns what shims ask into actions.
type Source struct {
	guard Guard

	mu     sync.Mutex
	owners map[Folder]owner
	calls  map[string]intercept.Scope
	count  int
}

// NewSource answers shims on a server.
func NewSource(server *wire.Server, guard Guard) *Source {
	s := &Source{guard: guard, owners: map[Folder]owner{}, calls: map[string]intercept.Scope{}}
	wire.Handle(server, Verb, s.answer)
	return s
}

// Admit says whose shims a folder holds. start returns the agent's id; its first shim waits for that.
func (s *Source) Admit(folder Folder, profile *agent.Profile, start func() (int, error)) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pid, err := start()
	s.owners[folder] = owner{profile, pid}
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
	a := &action.Action{Program: place[0], Dir: place[1], Argv: unpack(asked.Argv), Env: unpack(asked.Env), Shallow: true}
	s.mu.Lock()
	owner, scope := s.owners[asked.Folder], s.calls[a.Getenv(CallVariable)]
	s.mu.Unlock()
	if scope == nil && asked.Role == Borrower {
		scope = s.guard.RunningCall()
	} else if scope == nil {
		scope = s.guard.Root()
	}
	profile := cmp.Or(owner.profile, &agent.Profile{})
	start := agent.Start{
		Program: a.Program, Argv: a.Argv, Env: a.Env, Joins: asked.Joins, HasInput: asked.HasInput,
		InCall: a.Getenv(CallVariable) != "" || asked.Joins || asked.Role == Borrower,
	}
	// A known agent's launcher hides its id, but only it looks where its shim is.
	if profile.Known || asked.Parent == owner.pid || asked.PID == owner.pid {
		start.By = &agent.Process{InPlace: asked.PID == owner.pid}
	}
	class := profile.Classify(start)
	class.Describe(a)
	told := reply{Task: standin.Task{Program: a.Program, Relay: class.ToolCall}}
	// A build would write the shims' paths into its files. An unknown agent
	// keeps them even so, since this shell may be only its launcher's.
	if profile.Known && !class.Self {
		told.Drop = []Role{UserShell, PathShell}
	}
	if class.ToolCall && asked.Joins {
		return s.toolCall(ctx, caller, a, scope.ToolCall(false), told), nil
	} else if class.ToolCall {
		return s.toolCall(ctx, caller, a, s.guard.ShimCall(a, profile.GivesStatements()), told), nil
	}
	a.Actor.Agent = !start.InCall && !profile.Known
	ruling := scope.Program().Decide(ctx, a)
	told.Task.Lend = ruling.Lend
	if !ruling.Run {
		told.Task = standin.Refusal(scope, ruling.Decision)
	}
	return told, nil
}

func (s *Source) toolCall(ctx context.Context, caller *wire.Caller, a *action.Action, call intercept.Call, told reply) reply {
	if ruling := call.Decide(ctx, a); !ruling.Run {
		call.End()
		return reply{Task: standin.Refusal(call, ruling.Decision)}
	}
	id, closed := s.Open(call)
	caller.Then = func(shim *wire.Conn) {
		defer closed()
		standin.ServeRelay(shim, call)
	}
	told.Call = id
	return told
}

// ErrReadsCommands is why portable enforcement refuses a shell that ReadsCommands.
var ErrReadsCommands = errors.New("portable enforcement cannot guard a shell that reads its commands from a terminal or a pipe. Give it each command with -c")
