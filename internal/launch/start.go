package launch

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"wicket/intercept"
	"wicket/intercept/agent"
	"wicket/intercept/job"
	"wicket/intercept/relay"
	"wicket/internal/action"
	"wicket/internal/guard"
	"wicket/internal/session"
	"wicket/rules/argv"
)

// settlingIn is how long the root process has the machine to itself, before wicket does what can wait.
const settlingIn = 50 * time.Millisecond

// A root is the process that a session starts.
type root struct {
	pid         int
	refusedWith int          // the exit status, if it was not started
	output      *relay.Relay // if it is a tool call
}

// A rootCommand is the root process, about to start.
type rootCommand struct {
	program string
	argv    []string
	attr    *syscall.ProcAttr
	scope   intercept.Scope
	agent   *agent.Profile // nil for a shell
}

func (s *supervisor) start() (root, error) {
	program, err := exec.LookPath(s.Argv[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return root{}, fmt.Errorf("cannot start the agent: %w. `wicket --help` lists wicket's own commands", err)
	}
	s.profile, err = agent.For(s.Argv)
	if err != nil {
		return root{}, err
	}
	s.Agent, s.KnownAgent, s.AgentPaths = s.profile.Name, s.profile.Known, s.profile.StatePaths(s.Dir)
	s.AgentLoads = s.profile.LoadedPaths(s.Dir)
	s.session, err = session.Open(s.Options.Options, s.person)
	if err != nil {
		return root{}, err
	}
	s.guard = guard.New(s.session)
	s.serveReviews()
	s.serveChecks()
	s.serveHistory()
	job.AdoptOrphans()
	c := &rootCommand{
		program: program, argv: s.profile.Command(s.Argv), scope: s.guard.Root(),
		attr: &syscall.ProcAttr{Env: s.session.AgentEnv(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Foreground: s.Hosted}},
	}
	if !argv.IsShell(program) {
		c.agent = s.profile
	}
	c.attr.Env = s.withInnerTerminal(c.attr.Env)
	s.enforcer, err = s.chooseEnforcer(c)
	if err != nil {
		return root{}, err
	}
	if script, isScript := argv.Script(program, c.argv); isScript {
		return s.startToolCall(c, script)
	}
	time.AfterFunc(settlingIn, s.greet)
	c.attr.Env = s.withPrivateDaemons(c.attr.Env)
	if s.Enforce == Kernel && gainsPrivileges(program) {
		// Only a trapped exec can be run outside the filter, and it is judged there.
		c.program, c.argv = "/usr/bin/env", append([]string{"env", program}, c.argv[1:]...)
	} else if !s.profile.Known {
		judged := &action.Action{Depth: action.AtProgram, Program: program, Argv: c.argv}
		s.session.StartsWith(judged)
		if status := s.judge(c, judged); status != 0 {
			return root{refusedWith: status}, nil
		}
	}
	pid, err := s.enforcer.start(c)
	return root{pid: pid}, err
}

func gainsPrivileges(program string) bool {
	info, err := os.Stat(program)
	return err == nil && info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0
}

// judge decides on the root process itself, and returns the exit status of a refusal.
func (s *supervisor) judge(c *rootCommand, a *action.Action) int {
	a.Dir, a.Env, a.Shallow = cmp.Or(s.Retry.Dir, s.Dir), c.attr.Env, s.Enforce == Portable
	ruling := c.scope.Decide(s.starting, a)
	if !ruling.Run {
		_, _ = os.Stderr.WriteString(ruling.Message)
		return ruling.Exit
	}
	c.attr.Env = append(c.attr.Env, ruling.Lend...)
	return 0
}

// startToolCall needs no stand-in: the supervisor is the shell's parent, and so can relay and wait itself.
func (s *supervisor) startToolCall(c *rootCommand, script string) (root, error) {
	call := c.scope.ToolCall(false)
	c.scope = call
	if status := s.judge(c, &action.Action{Depth: action.AtScript, Script: script, Shell: argv.Dialect(c.program), Program: s.Retry.Program}); status != 0 {
		call.End()
		return root{refusedWith: status}, nil
	}
	diversion, err := relay.Divert(1, 2)
	if err != nil {
		return root{}, err
	}
	defer diversion.Close()
	started := root{output: relay.Start(diversion.Ends, call)}
	c.attr.Files[1], c.attr.Files[2] = uintptr(diversion.Stdout), uintptr(diversion.Stderr)
	started.pid, err = s.enforcer.start(c)
	return started, err
}

// greet tells a person who has come back what is waiting for them.
func (s *supervisor) greet() {
	if s.Hosted && s.session.Ledger.Exists() {
		if waiting, _ := guard.CloseMoot(s.session.Ledger); len(waiting) > 0 {
			s.person.Notice(fmt.Sprintf("%d waiting for you: see `wicket pending` in another terminal", len(waiting)))
		}
	}
	s.session.Warm()
}
