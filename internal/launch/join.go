package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"wicket/intercept/agent"
	"wicket/intercept/shim"
	"wicket/intercept/wire"
	"wicket/rules/argv"
)

// joinVerb asks a session to take the caller's next program as an agent, or as a tool call.
const joinVerb = "join"

type joiner struct {
	Argv []string
	PID  int
}

// agentOf returns the profile of a command line, or nil for a shell.
func agentOf(words []string) (*agent.Profile, error) {
	if len(words) == 0 {
		return nil, errors.New("there is nothing to run")
	} else if argv.IsShell(words[0]) {
		return nil, nil
	}
	return agent.For(words)
}

func (s *supervisor) answerJoins(admit func(*wire.Caller, joiner, *agent.Profile) (equipment, error)) {
	wire.Handle(s.server, joinVerb, func(_ context.Context, caller *wire.Caller, asker joiner) (equipment, error) {
		profile, err := agentOf(asker.Argv)
		if err != nil {
			return equipment{}, err
		}
		return admit(caller, asker, profile)
	})
}

// Join runs a command in the enclosing session, in place of this process. It returns only an error.
func Join(session *wire.Conn, words []string, say func(format string, args ...any)) error {
	program, err := exec.LookPath(words[0])
	if err != nil {
		return fmt.Errorf("cannot start the agent: %w", err)
	}
	profile, err := agentOf(words)
	if err != nil {
		return err
	}
	var k equipment
	if err := session.Ask(joinVerb, joiner{words, os.Getpid()}, &k); err != nil {
		return fmt.Errorf("joining the enclosing session: %w", err)
	}
	env := os.Environ()
	if k.Portable && argv.ReadsCommands(program, words) {
		return shim.ErrReadsCommands
	}
	if profile != nil {
		var gap string
		words, env, gap, err = k.equip(profile, profile.Command(words), env)
		if err != nil {
			return err
		} else if gap != "" && k.Portable {
			say("%s joins the enclosing session. %s", profile.Name, strings.TrimPrefix(gap, ". "))
		}
	}
	if !k.Portable || profile != nil && profile.Known {
		return syscall.Exec(program, words, env)
	}
	// No kernel sees the exec, so it is put to the session as a shim would.
	session, err = wire.Dial()
	if err != nil {
		return err
	}
	return shim.Join(session, words, env)
}
