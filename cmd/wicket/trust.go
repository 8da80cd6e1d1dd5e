package main

import (
	"github.com/spf13/cobra"

	"wicket/rules"
	"wicket/rules/policy"
)

func init() { register(trustCommand) }

func trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use: "trust", GroupID: groupSetUp, Args: cobra.NoArgs, PreRunE: personOnly,
		Short: "Let this project's " + policy.ProjectFile + " loosen rules, as it is now",
		Long: "Let this project's " + policy.ProjectFile + " loosen rules, as it is now.\n" +
			"A file stays trusted as it changes if a key under [trust] in your rules, or the administrator's, signed it:\n\n  " + policy.SignCommand,
		RunE: func(*cobra.Command, []string) error {
			sources, err := rules.Locate(rules.Options{})
			if err != nil {
				return err
			}
			if !revoke {
				return trust(sources)
			}
			err = sources.Distrust()
			if err == nil {
				say("%s can now only tighten the rules.", sources.ProjectFile())
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting it, signed or not")
	return cmd
}

// trust keeps no hash of a file that a listed key signed: that would outlast the key's removal.
func trust(sources policy.Sources) error {
	if before, err := sources.Load(); err == nil { // Trust reports a fault of the project's file, and no other is in its way
		sayEach(before.Notices)
	}
	if err := sources.Trust(); err != nil {
		return err
	}
	signer := sources.Signer()
	if signer == "" {
		say("%s is trusted until it changes.", sources.ProjectFile())
		return nil
	}
	say("%s is trusted for as long as it is signed by %s.", sources.ProjectFile(), signer)
	return sources.Forget()
}
