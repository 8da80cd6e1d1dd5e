package launch

import (
	"fmt"
	"os"

	"wicket/intercept/agent"
	"wicket/intercept/kernel"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/places"
)

// An enforcer starts the root process so that what it does reaches the session.
type enforcer interface {
	start(*rootCommand) (pid int, err error)
}

// chooseEnforcer takes the strongest enforcement that works here, prepares the command for it, and names it.
func (s *supervisor) chooseEnforcer(c *rootCommand) (chosen enforcer, err error) {
	var why, gap string
	if s.Enforce != Portable {
		var source *kernel.Source
		source, err = s.kernelSource()
		switch {
		case err == nil:
			s.Enforce = Kernel
			chosen, gap, err = s.kernelEnforcer(source, c)
		case s.Enforce == Kernel:
			return nil, fmt.Errorf("kernel enforcement is not available: %w. `--enforce portable` sees less, but needs nothing of the kernel", err)
		default:
			why = fmt.Sprintf(", since kernel enforcement is not available (%v)", err)
		}
	}
	if s.Enforce != Kernel {
		s.Enforce = Portable
		chosen, gap, err = s.portableEnforcer(c)
		if err != nil && why != "" {
			err = fmt.Errorf("%w. It would have been used%s", err, why)
		}
	}
	if err != nil {
		return nil, err
	}
	line := fmt.Sprintf("guarding %s with %s enforcement%s%s", s.Agent, s.Enforce, why, gap)
	if s.Hosted {
		fmt.Println("wicket: " + line)
	} else if why != "" || s.Enforce == Portable && !s.Quiet {
		fmt.Fprintln(os.Stderr, "wicket: "+line)
	}
	return chosen, nil
}

func (s *supervisor) kernelSource() (*kernel.Source, error) {
	machine := s.session.Rules.Facts()
	config := kernel.Config{
		Server: s.server, Notice: s.person.Notice, Front: os.Getppid(), Terminal: s.Terminal,
		IsResolver: machine.IsResolver, Reached: s.session.Reached,
		ServesTerminals: func(program string) bool { return s.session.Rules.Processes().ServesTerminals(program) },
		MindsTracing:    machine.MindsTracing,
		ReadOnly:        func() bool { return s.session.CurrentMode() == action.Background },
	}
	if s.session.Rules.Settings().WatchReads {
		config.WatchRead = machine.WatchesRead
	}
	return kernel.New(config)
}

type kernelEnforcer struct{ source *kernel.Source }

func (s *supervisor) kernelEnforcer(source *kernel.Source, c *rootCommand) (_ enforcer, gap string, err error) {
	s.source = source
	s.answerHooks(func(caller *wire.Caller) bool { return source.InToolCall(caller.PID) })
	s.answerJoins(func(caller *wire.Caller, _ joiner, profile *agent.Profile) (k equipment, err error) {
		k, err = s.equipmentFor(profile)
		if err == nil {
			err = source.Join(caller.PID, profile)
		}
		return k, err
	})
	c.attr.Env = action.Setenv(c.attr.Env, places.SessionVariable, wire.SessionDoor)
	k, err := s.equipmentFor(c.agent)
	if err == nil {
		c.argv, c.attr.Env, gap, err = k.equip(c.agent, c.argv, c.attr.Env)
	}
	return kernelEnforcer{source}, gap, err
}

func (k kernelEnforcer) start(c *rootCommand) (int, error) {
	pid, err := k.source.Start(kernel.Root{Scope: c.scope, Profile: c.agent}, c.program, c.argv, c.attr)
	return pid, c.failure(err)
}

func (c *rootCommand) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot start %s: %w", c.program, err)
}
