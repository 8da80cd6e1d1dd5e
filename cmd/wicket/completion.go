package main

import (
	"slices"

	"wicket/intercept/agent"

	"github.com/spf13/cobra"
)

// completeAgent offers the known agents beside the verbs, and leaves an agent's own arguments to the shell.
func completeAgent(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 || cmd.Flags().Changed("command") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return slices.Sorted(slices.Values(agent.Names())), cobra.ShellCompDirectiveNoFileComp
}

// completeSessionFlags is for the command that starts a session.
func completeSessionFlags(cmd *cobra.Command) {
	cmd.ValidArgsFunction = completeAgent
	for flag, words := range map[string][]string{
		"mode":    {"interactive", "unattended", "background", "relaxed"},
		"enforce": {"auto", "kernel", "portable"},
	} {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // fails only for a flag that is not there
	}
}
