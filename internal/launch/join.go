package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"wicket/intercept/profile"
	"wicket/intercept/shim"
	"wicket/intercept/wire"
)

// joinVerb asks a session to take the caller's next program as an agent, or as a tool call.
const joinVerb = "join"

type joiner struct {
	Argv []string
	PID  int
}

// agentOf returns the profile of a command line, or nil for a shell.
func agentOf(argv []string) (*profile.Profile, error) {
	if len(argv) == 0 {
		return nil, errors.New("there is nothing to run")
	} else if profile.IsShell(argv[0]) {
		return nil, nil
	}
	return profile.For(argv)
}

func (s *supervisor) answerJoins(admit func(*wire.Caller, joiner, *profile.Profile) (kit, error)) {
	wire.Handle(s.server, joinVerb, func(_ context.Context, caller *wire.Caller, asker joiner) (kit, error) {
		agent, err := agentOf(asker.Argv)
		if err != nil {
			return kit{}, err
		}
		return admit(caller, asker, agent)
	})
}

// Join runs a command in the enclosing session, in place of this process. It returns only an error.
func Join(session *wire.Conn, argv []string, say func(format string, args ...any)) error {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return fmt.Errorf("cannot start the agent: %w", err)
	}
	agent, err := agentOf(argv)
	if err != nil {
		return err
	}
	var k kit
	if err := session.Ask(joinVerb, joiner{argv, os.Getpid()}, &k); err != nil {
		return fmt.Errorf("joining the enclosing session: %w", err)
	}
	env := os.Environ()
	if k.Portable && shim.ReadsCommands(program, argv) {
		return shim.ErrReadsCommands
	}
	if agent != nil {
		var gap string
		if argv, env, gap, err = k.equip(agent, agent.Command(argv), env); err != nil {
			return err
		} else if gap != "" && k.Portable {
			say("%s joins the enclosing session. %s", agent.Name, strings.TrimPrefix(gap, ". "))
		}
	}
	if !k.Portable || agent != nil && agent.Known {
		return syscall.Exec(program, argv, env)
	}
	// No kernel sees the exec, so it is put to the session as a shim would.
	if session, err = wire.Dial(); err != nil {
		return err
	}
	return shim.Join(session, argv, env)
}
