package main

import (
	"slices"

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

// trust records no hash of a file that a listed key signed: that would outlast the key's removal.
func trust(sources policy.Sources) error {
	if err := sources.Forget(); err != nil {
		return err
	}
	if p, err := sources.Load(); err == nil { // Trust reports a fault of the project's file, and no other is in its way
		layers := p.Layers()
		if at := slices.IndexFunc(layers, func(layer policy.Layer) bool { return layer.SignedBy != "" }); at >= 0 {
			say("%s is trusted for as long as it is signed by %s.", layers[at].Path, layers[at].SignedBy)
			return nil
		}
		sayEach(p.Notices)
	}
	err := sources.Trust()
	if err == nil {
		say("%s is trusted until it changes.", sources.ProjectFile())
	}
	return err
}
