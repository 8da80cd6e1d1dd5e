package launch

import (
	"syscall"

	"wicket/intercept/agent"
	"wicket/intercept/shim"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/places"
	"wicket/rules/argv"
)

type portableEnforcer struct {
	source *shim.Source
	folder shim.Folder
}

func (s *supervisor) portableEnforcer(c *rootCommand) (_ enforcer, gap string, err error) {
	if argv.ReadsCommands(c.program, c.argv) {
		return nil, "", shim.ErrReadsCommands
	}
	s.session.Shallow, s.session.Shell = true, argv.Dialect(userShell(c.attr.Env))
	s.session.Rules.Facts().SearchForSecrets()
	source := shim.NewSource(s.server, s.guard)
	s.answerHooks(func(*wire.Caller) bool { return false })
	s.answerJoins(func(_ *wire.Caller, asker joiner, profile *agent.Profile) (k equipment, err error) {
		k, err = s.equipmentFor(profile)
		if err == nil && profile != nil {
			_, err = source.Admit(k.Folder, profile, func() (int, error) { return asker.PID, nil })
		}
		return k, err
	})
	dir, err := s.files.folder(true)
	if err != nil {
		return nil, "", err
	}
	s.files.socket, err = s.server.Listen(dir)
	if err != nil {
		return nil, "", err
	}
	c.attr.Env = action.Setenv(c.attr.Env, places.SessionVariable, s.files.socket)
	k, err := s.equipmentFor(c.agent)
	if err == nil {
		c.argv, c.attr.Env, gap, err = k.equip(c.agent, c.argv, c.attr.Env)
	}
	return portableEnforcer{source, k.Folder}, gap, err
}

func (p portableEnforcer) start(c *rootCommand) (int, error) {
	if c.agent == nil {
		id, _ := p.source.Open(c.scope)
		c.attr.Env = action.Setenv(c.attr.Env, shim.CallVariable, id)
	}
	pid, err := p.source.Admit(p.folder, c.agent, func() (int, error) { return syscall.ForkExec(c.program, c.argv, c.attr) })
	return pid, c.failure(err)
}
