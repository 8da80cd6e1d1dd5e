package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"wicket/intercept/standin"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/doctor"
	"wicket/internal/files"
	"wicket/internal/launch"
	"wicket/rules/argv"
)

func init() { register(runVerb) }

func runVerb() *cobra.Command {
	return guarding(&cobra.Command{
		Use:     "run [flags] -- PROGRAM [ARG…]",
		Short:   "Guard any program, also one named like a command of wicket's",
		GroupID: groupGuard,
	})
}

// guarding makes a command start a session.
func guarding(cmd *cobra.Command) *cobra.Command {
	var options launch.Options
	var isScript, login bool
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVarP(&isScript, "command", "c", false, "run the first argument as one guarded tool call")
	flags.BoolVarP(&login, "login", "l", false, "with -c, use a login shell")
	flags.StringArrayVar(&options.RuleFiles, "rules", nil, "add a rules `FILE`, above all the others")
	flags.StringVar((*string)(&options.Mode), "mode", "", "interactive, unattended, background or relaxed (default: the mode setting, or by whether there is a terminal)")
	flags.DurationVar(&options.Wait, "wait", 0, "hold a queued request this long for an answer")
	flags.StringVar((*string)(&options.Enforce), "enforce", string(launch.Auto), "auto, kernel or portable")
	flags.StringVar(&options.Goal, "goal", "", "what you asked the agent for, for the model reviewer")
	flags.StringArrayVar(&options.Workspaces, "workspace", nil, "count `DIR` as part of the project")
	flags.BoolVar(&options.FailOnRefusal, "fail-on-refusal", false, "exit 77 if anything was refused or left pending")

	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			if cmd.HasParent() || cmd.Flags().NFlag() > 0 {
				return errors.New("nothing to guard: name an agent, as in `wicket claude`, or give -c a script")
			}
			return cmd.Help()
		}
		options.Argv = args
		if isScript {
			options.Argv = append(shellCommand(login), args...)
		}
		if enclosing, err := wire.Dial(); err == nil {
			return launch.Join(enclosing, options.Argv, say)
		}
		if err := complete(&options, isScript); err != nil {
			return err
		}
		status, err := launch.Run(options, say)
		if err == nil {
			standin.EndAs(status)
		}
		return err
	}
	return cmd
}

// shellCommand runs a script with bash, which agents write for, or else with the user's shell.
func shellCommand(login bool) []string {
	shell := "bash"
	if _, err := exec.LookPath(shell); err != nil {
		shell = os.Getenv("SHELL")
		if !argv.IsShell(shell) {
			shell = "/bin/sh"
		}
	}
	if login {
		return []string{shell, "-lc"}
	}
	return []string{shell, "-c"}
}

// complete checks the flags, and fills in what follows from where wicket was started.
func complete(options *launch.Options, isScript bool) (err error) {
	self, _ := os.Executable()
	options.Canary = doctor.IsCanary(options.Argv) && files.Same(options.Argv[0], self) // a name alone must not silence notify
	person, hostable := launch.HasTerminal()
	// The terminal of -c may be the agent's own, so nothing typed there counts unless --mode says so.
	options.Hosted, options.Quiet = hostable && !isScript, isScript
	if options.Mode == "" {
		options.Mode, options.ModeIsDefault = action.Unattended, true
		if person && !isScript {
			options.Mode = action.Interactive
		}
	}
	if !slices.Contains(action.Modes, options.Mode) {
		return fmt.Errorf("--mode %q is not one of interactive, unattended, background and relaxed", options.Mode)
	}
	if !slices.Contains([]launch.Enforcement{launch.Auto, launch.Kernel, launch.Portable}, options.Enforce) {
		return fmt.Errorf("--enforce %q is not one of auto, kernel and portable", options.Enforce)
	}
	if options.Enforce == launch.Portable {
		floor, err := administrators()
		if err != nil {
			return err
		}
		if !floor.AllowsPortable() {
			say("--enforce portable is left out: the administrator's rules need kernel enforcement wherever it works.")
			options.Enforce = launch.Auto
		}
	}
	for _, paths := range [][]string{options.RuleFiles, options.Workspaces} {
		for i := range paths {
			paths[i], err = filepath.Abs(paths[i])
			if err == nil {
				_, err = os.Stat(paths[i])
			}
			if err != nil {
				return fmt.Errorf("check --rules and --workspace: %w", err)
			}
		}
	}
	options.Dir, err = syscall.Getwd()
	if err != nil { // not os.Getwd, whose answer may hold links
		return fmt.Errorf("the working directory is gone; change to the project's folder: %w", err)
	}
	return nil
}
