package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wicket/intercept/agent"
	"wicket/intercept/hook"
	"wicket/intercept/shim"
	"wicket/internal/launch"
	"wicket/internal/plain"
)

func init() { register(hookVerb) }

func hookVerb() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook AGENT [--timeout DURATION]",
		Short: "Answer an agent's hook, or install it for editors",
		Long: `Answers one event of an agent's hooks, read from standard input. Inside a session the session decides.
With none, as in an editor, a request goes to the agent's own prompt where that is safe, and otherwise to the queue.
--timeout is the one in the agent's settings: a request that waits is answered as pending before then.`,
		GroupID:   groupSetUp,
		ValidArgs: agent.Names(),
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("name an agent (%s), or install or uninstall", strings.Join(hook.Names(), ", "))
		},
	}
	cmd.AddCommand(
		lastingVerb("install", "Add wicket to agents' own settings (default: every agent that is here)", install),
		lastingVerb("uninstall", "Take wicket out of agents' own settings", uninstall),
	)
	return cmd
}

// isHookCall picks out `wicket hook AGENT`, which runs twice for each tool and so comes before cobra.
func isHookCall(args []string) bool {
	return len(args) > 2 && args[1] == hook.Verb && args[2] != "install" && args[2] != "uninstall" &&
		!strings.HasPrefix(args[2], "-") && args[len(args)-1] != "--help" && args[len(args)-1] != "-h"
}

// callHook never lets a failure pass for a yes. Agents run the tool after a crash, but not after status 2, which a panic gives too.
func callHook(agent string, flags []string) int {
	call := &hook.Call{Agent: agent, Started: time.Now(), InCall: os.Getenv(shim.CallVariable) != ""}
	deny := func(err error) int {
		reason := plain.Text(fmt.Sprintf("not run, since it could not be judged: %v. Tell the user, and do not look for another way round.", err))
		if dialect := hook.Named(call.Agent); dialect != nil {
			fmt.Print(dialect.Word(nil, hook.Answer{Deny: "wicket: " + reason}))
		}
		return report(errors.New(reason))
	}
	if err := call.Parse(flags); err != nil {
		return deny(err)
	}
	call.Overdue(func() { os.Exit(deny(errors.New("there was no answer in time"))) })
	if err := call.ReadInput(os.Stdin); err != nil {
		return deny(err)
	}
	if borrower := call.Borrower(); borrower != nil && borrower.Installed() {
		return 0 // its own hook is being asked the same
	} else if borrower != nil {
		call.Agent = borrower.Agent
	}
	call.Dir, _ = os.Getwd()
	output, err := launch.Hook(call)
	if err != nil {
		return deny(err)
	}
	_, err = os.Stdout.WriteString(output)
	return report(err)
}

func lastingVerb(name, short string, change func(d *hook.Dialect, named bool) (changed bool, err error)) *cobra.Command {
	return &cobra.Command{
		Use: name + " [AGENT…]", Short: short, ValidArgs: agent.Names(), Args: cobra.OnlyValidArgs, PreRunE: personOnly,
		RunE: func(_ *cobra.Command, agents []string) (failures error) {
			named, changes := len(agents) > 0, 0
			if !named {
				agents = hook.Names()
			}
			for _, agent := range agents {
				dialect := hook.Named(agent)
				if dialect == nil {
					return fmt.Errorf("the profile of %s has no [hooks], or cannot be read", agent)
				}
				changed, err := change(dialect, named)
				failures = errors.Join(failures, err)
				if changed {
					changes++
				}
			}
			if changes == 0 && failures == nil {
				say("there is nothing to %s", name)
			}
			return failures
		},
	}
}

func install(d *hook.Dialect, named bool) (bool, error) {
	if !named && !isHere(d) {
		return false, nil
	}
	binary, err := lastingBinary()
	if err == nil {
		err = d.Install(binary)
	}
	if err == nil {
		say("%s now calls wicket from %s. `wicket hook uninstall %s` undoes that", d.Agent, d.LastingFile(), d.Agent)
	}
	return err == nil, err
}

func uninstall(d *hook.Dialect, named bool) (bool, error) {
	was := d.Installed()
	if !was && !named {
		return false, nil
	}
	err := d.Uninstall()
	if err == nil && was {
		say("took wicket out of %s", d.LastingFile())
	}
	return err == nil && was, err
}

// isHere is true also of an agent that only an editor starts.
func isHere(d *hook.Dialect) bool {
	_, notOnPath := exec.LookPath(d.Agent)
	_, noHome := os.Stat(d.Home())
	return notOnPath == nil || noHome == nil
}

// lastingBinary prefers the name on PATH, which outlives an upgrade where the file that it links to does not.
func lastingBinary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(self, "/go-build") {
		return "", errors.New("this binary is one that `go run` removes again: `go install` wicket first")
	}
	onPath, _ := exec.LookPath("wicket")
	if resolved, _ := filepath.EvalSymlinks(onPath); filepath.IsAbs(onPath) && resolved == self {
		return onPath, nil
	}
	return self, nil
}
