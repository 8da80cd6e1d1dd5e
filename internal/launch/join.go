package launch

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"wicket/intercept/profile"
	"wicket/intercept/wire"
)

// JoinVerb asks a session to take the caller's next program as an agent, or as a tool call.
const JoinVerb = "join"

// Join runs a command in the enclosing session, in place of this process. It returns only an error.
func Join(session *wire.Conn, argv []string) error {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return fmt.Errorf("cannot start the agent: %w", err)
	}
	agent, err := profile.For(argv)
	if err != nil {
		return err
	}
	if err := session.Ask(JoinVerb, argv, nil); err != nil {
		return fmt.Errorf("joining the enclosing session: %w", err)
	}
	return syscall.Exec(program, agent.Command(argv), os.Environ())
}
