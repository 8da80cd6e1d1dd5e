package kernel

import (
	"errors"
	"os/exec"
	"syscall"

	"wicket/intercept/agent"
)

// A Source is never made on this system.
type Source struct{}

// New says why kernel enforcement cannot be had.
func New(Config) (*Source, error) { return nil, errors.New("it needs Linux") }

// Start is never reached.
func (*Source) Start(Root, string, []string, *syscall.ProcAttr) (int, error) {
	return 0, errors.ErrUnsupported
}

// Join is never reached.
func (*Source) Join(int, *agent.Profile) error { return errors.ErrUnsupported }

// AgentEnded is never reached.
func (*Source) AgentEnded() {}

// InToolCall is never reached.
func (*Source) InToolCall(int) bool { return true }

// Settle is never reached.
func (*Source) Settle() {}

// RunUnjudged needs Linux.
func RunUnjudged(*exec.Cmd, bool) error { return errors.ErrUnsupported }
