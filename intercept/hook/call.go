package hook

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// Verb asks a session to answer a Call with the text that the hook prints.
const Verb = "hook"

const (
	// shortestTimeout is the least that any agent gives a command hook that sets none.
	shortestTimeout = 30 * time.Second
	forRunFlag      = "--for-run"
	maxInput        = 32 << 20
)

// A Call is one run of `wicket hook AGENT`.
type Call struct {
	Agent   string
	Timeout time.Duration // the agent's, if the command line says it
	ForRun  bool          // the session added this hook, and not a lasting setting
	InCall  bool          // a tool call started it
	Started time.Time
	Dir     string
	Input   []byte
}

// command is the command line that an agent runs as its hook.
func (d *Dialect) command(binary string, forRun bool) []string {
	argv := []string{binary, Verb, d.Agent, "--timeout=" + d.LongestTimeout.String()}
	if forRun {
		argv = append(argv, forRunFlag)
	}
	return argv
}

// Parse reads the flags that follow `wicket hook AGENT`. It stands in for cobra, which would double the cost of a call.
func (c *Call) Parse(flags []string) (err error) {
	for i := 0; i < len(flags) && err == nil; i++ {
		name, value, attached := strings.Cut(flags[i], "=")
		switch {
		case name == forRunFlag:
			c.ForRun = true
		case name == "--timeout" && (attached || i+1 < len(flags)):
			if !attached {
				i++
				value = flags[i]
			}
			c.Timeout, err = time.ParseDuration(value)
		default:
			err = fmt.Errorf("`wicket hook %s` does not take %q, only --timeout DURATION", c.Agent, flags[i])
		}
	}
	return err
}

// ReadInput takes in the agent's event.
func (c *Call) ReadInput(from io.Reader) (err error) {
	c.Input, err = io.ReadAll(io.LimitReader(from, maxInput+1))
	if len(c.Input) > maxInput {
		return errors.New("the hook's input is over the limit of 32 MiB")
	}
	return err
}

// Deadline returns the time by which a waiting request is answered as pending, which leaves time to say so.
func (c *Call) Deadline() time.Time { return c.Started.Add(c.patience() * 4 / 5) }

// Overdue calls giveUp if there is no answer shortly before the agent would stop waiting, and run the tool.
func (c *Call) Overdue(giveUp func()) {
	last := func() { time.AfterFunc(time.Until(c.Started.Add(c.patience()*19/20)), giveUp) }
	if c.Timeout == 0 {
		time.AfterFunc(shortestTimeout/2, last) // so that a quick call loads no dialect
	} else {
		last()
	}
}

func (c *Call) patience() time.Duration {
	if c.Timeout > 0 {
		return c.Timeout
	} else if d := Named(c.Agent); d != nil {
		return d.Timeout
	}
	return shortestTimeout
}
