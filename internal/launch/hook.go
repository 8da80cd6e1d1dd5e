package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"wicket/intercept/agent"
	"wicket/intercept/hook"
	"wicket/intercept/wire"
	"wicket/internal/guard"
	"wicket/internal/session"
	"wicket/rules/argv"
)

// Hook returns what an agent's hook prints: the enclosing session's answer, or with none its own.
func Hook(call *hook.Call) (output string, err error) {
	if err := wire.Ask(hook.Verb, call, &output); !errors.Is(err, wire.ErrNoSession) {
		return output, err
	}
	if call.ForRun {
		return "", errors.New("the session that added this hook cannot be found")
	}
	dialect, event, err := read(call)
	if err != nil {
		return "", err
	}
	profile, err := agent.For([]string{call.Agent})
	if err != nil {
		return "", err
	}
	dir, _ := filepath.EvalSymlinks(cmp.Or(os.Getenv(dialect.Project), event.Dir))
	dir = cmp.Or(dir, call.Dir)
	answer, err := guard.Alone(session.Options{
		Agent: profile.Name, KnownAgent: true, Dir: dir, AgentPaths: profile.StatePaths(dir), Shell: argv.Dialect(userShell(os.Environ())),
	}, event, call.Deadline())
	return dialect.Word(event, answer), err
}

func read(call *hook.Call) (*hook.Dialect, *hook.Event, error) {
	profile, err := agent.Named(call.Agent)
	dialect := hook.For(profile)
	if dialect == nil {
		return nil, nil, cmp.Or(err, fmt.Errorf("wicket knows the hooks of %s, not of %q", strings.Join(hook.Names(), ", "), call.Agent))
	}
	event, err := dialect.Read(call.Input, call.Dir)
	return dialect, event, err
}

// answerHooks serves the hooks of the session's agents. inToolCall tells a caller that the model started.
func (s *supervisor) answerHooks(inToolCall func(*wire.Caller) bool) {
	var hookedForRun sync.Map // conversations, whose lasting hook would only say the same again
	wire.Handle(s.server, hook.Verb, func(ctx context.Context, caller *wire.Caller, call *hook.Call) (output string, err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("the session failed: %v", fault)
			}
		}()
		dialect, event, err := read(call)
		if err != nil {
			return "", err
		}
		byModel := call.InCall || inToolCall(caller)
		if _, doubled := hookedForRun.Load(event.Session); doubled && !call.ForRun || byModel && event.Kind == hook.Prompt {
			return "", nil
		} else if call.ForRun && !doubled && !byModel && event.Session != "" {
			hookedForRun.Store(event.Session, true)
		}
		event.ForRun = call.ForRun && !byModel
		return dialect.Word(event, s.guard.Hooked(ctx, event, call.Deadline())), nil
	})
}
