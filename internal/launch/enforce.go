package launch

import (
	"context"
	"fmt"
	"os"

	"wicket/intercept/kernel"
	"wicket/intercept/profile"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/places"
)

// An enforcer starts the root process so that what it does reaches the session.
type enforcer interface {
	start(*command) (pid int, err error)
	close()
}

// chooseEnforcer takes the strongest enforcement that works here, and names it.
func (s *supervisor) chooseEnforcer(c *command) (enforcer, error) {
	chosen, err := s.kernelEnforcer(c)
	if err != nil {
		return nil, fmt.Errorf("kernel enforcement is not available: %w", err)
	}
	s.Enforce = Kernel
	if s.Hosted {
		fmt.Printf("wicket: guarding %s with %s enforcement\n", s.Agent, s.Enforce)
	}
	return chosen, nil
}

type kernelEnforcer struct{ source *kernel.Source }

func (s *supervisor) kernelEnforcer(c *command) (enforcer, error) {
	config := kernel.Config{
		Server: s.server, Notice: s.person.Notice, Front: os.Getppid(), Terminal: s.Terminal,
		ReadOnly: func() bool { return s.session.CurrentMode() == action.Background },
	}
	if s.session.Rules.Settings().WatchReads {
		config.WatchRead = s.session.Rules.Facts().MayBeSecret
	}
	source, err := kernel.New(config)
	if err != nil {
		return nil, err
	}
	wire.Handle(s.server, JoinVerb, func(_ context.Context, caller *wire.Caller, argv []string) (_ struct{}, err error) {
		var agent *profile.Profile
		if len(argv) > 0 && !profile.IsShell(argv[0]) {
			agent, err = profile.For(argv)
		}
		if err == nil {
			err = source.Join(caller.PID, agent)
		}
		return struct{}{}, err
	})
	c.attr.Env = append(c.attr.Env, places.SessionVariable+"="+wire.SessionDoor)
	return kernelEnforcer{source}, nil
}

func (k kernelEnforcer) start(c *command) (int, error) {
	pid, err := k.source.Start(kernel.Root{Scope: c.scope, Profile: c.agent}, c.program, c.argv, c.attr)
	if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", c.program, err)
	}
	return pid, nil
}

func (kernelEnforcer) close() {}
