package guard

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"wicket/internal/ledger"
	"wicket/internal/plain"
)

const notifyTimeout = 30 * time.Second

// announce runs the user's notify command for a new request.
func (g *asker) announce(r *ledger.Record, command []string) {
	Notify(command, r, func(err error) { g.Tell(fmt.Sprintf("the notify command failed: %v", err)) })
}

// Notify starts a command for a new request and does not wait for it. What the
// agent wrote reaches the command only through its environment, as escaped text.
func Notify(command []string, r *ledger.Record, failed func(error)) {
	if len(command) == 0 {
		return
	}
	top := r.Verdict.Top()
	message := fmt.Sprintf("%s wants to %s (%s, %s)", r.Agent, top.Title, top.Level, r.ID)
	if top.Title == "" {
		message = fmt.Sprintf("%s waits for your answer (%s)", r.Agent, r.ID)
	}
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	// Away from the project, which the agent can write, and from the agent's terminal.
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	cmd.Env = os.Environ()
	for name, value := range map[string]string{
		"ID": r.ID, "LEVEL": top.Level.String(), "RULE": top.Rule, "AGENT": r.Agent, "DIR": r.Dir,
		"COMMAND": fmt.Sprintf("%.1000s", r.Summary()), "MESSAGE": strings.TrimSpace(message),
	} {
		cmd.Env = append(cmd.Env, "WICKET_"+name+"="+plain.Line(value))
	}
	if err := cmd.Start(); err != nil {
		cancel()
		failed(err)
		return
	}
	go func() {
		defer cancel()
		// The session's own reaper may collect the status first, which is no failure.
		_ = cmd.Wait()
		if cmd.ProcessState != nil && !cmd.ProcessState.Success() {
			failed(fmt.Errorf("%s: %s", command[0], cmd.ProcessState))
		}
	}()
}
