package launch

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/guard"
	"wicket/internal/session"
)

// checkVerb asks a session for the plan of a script.
const checkVerb = "check"

type checkRequest struct {
	Script, Dir []byte // JSON would spoil bytes that are not UTF-8
	Shell       string
	Env         []string
	Explain     bool
}

func (s *supervisor) serveChecks() {
	wire.Handle(s.server, checkVerb, func(_ context.Context, _ *wire.Caller, asked checkRequest) (guard.Preview, error) {
		script := action.Action{Script: string(asked.Script), Dir: string(asked.Dir), Shell: asked.Shell, Env: asked.Env}
		return s.guard.Preview(script, asked.Explain), nil
	})
}

// A Checker returns the guard's plan for a script, with a finding for every command and effect if it is to explain.
type Checker func(script string, explain bool) (guard.Preview, error)

// NewChecker asks the enclosing session, which alone knows what it has done, or else a guard of its own.
func NewChecker(options session.Options) (_ Checker, err error) {
	options.Dir, err = syscall.Getwd()
	if err != nil {
		return nil, fmt.Errorf("the working directory is gone; change to the project's folder: %w", err)
	}
	if enclosing, err := wire.Dial(); err == nil {
		enclosing.Close()
		options.Stateless = true
	}
	if options.Stateless && len(options.RuleFiles)+len(options.Workspaces) == 0 {
		return func(script string, explain bool) (preview guard.Preview, err error) {
			err = wire.Ask(checkVerb, checkRequest{[]byte(script), []byte(options.Dir), options.Shell, os.Environ(), explain}, &preview)
			return preview, err
		}, nil
	}
	options.ModeIsDefault = true
	s, err := session.Load(options, guard.Nobody(), "")
	if err != nil {
		return nil, err
	}
	g := guard.New(s)
	return func(script string, explain bool) (guard.Preview, error) {
		return g.Preview(action.Action{Script: script, Shell: options.Shell}, explain), nil
	}, nil
}
