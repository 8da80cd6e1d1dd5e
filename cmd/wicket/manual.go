//go:build manual

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// This file is built only to write the manual pages, from the same text as --help:
//
//	go run -tags manual ./cmd/wicket manual FOLDER

func init() { register(manualVerb) }

const manualDescription = `wicket starts a coding agent as usual, judges every command before it runs, and asks a person only when something could really be lost. What runs unasked is recorded: wicket report sums it up, and wicket undo takes it back. It also marks tool output that tries to instruct the agent, and masks secrets in it.

It guards against mistakes and hijacked agents. It is not a sandbox against code written to attack it. The full manual is in docs/ of the archive, or in /usr/share/doc/wicket/docs.

# EXIT STATUS
A session exits with its agent's status. A command that did not run exits with:

73
: Pending: queued for a person.

74
: Withdrawn: closed with no answer.

75
: Expired.

76
: The statement is missing or incomplete.

77
: Denied by a rule, the mode or a person.

78
: Stop the whole task.

# FILES
/etc/wicket/rules.toml, /etc/wicket/rules.d/
: The administrator's rules, which nothing else can loosen.

~/.config/wicket/rules.toml
: Your rules and settings; under $XDG_CONFIG_HOME if that is set.

\.wicket.toml
: A project's rules, which can only tighten until **wicket trust**, or a listed key signs them.

~/.local/state/wicket/
: The ledger and the timeline; under $XDG_STATE_HOME if that is set.
`

func manualVerb() *cobra.Command {
	return &cobra.Command{Use: "manual FOLDER", Hidden: true, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		root := cmd.Root()
		root.Long, root.DisableAutoGenTag = manualDescription, true
		return doc.GenManTree(root, &doc.GenManHeader{Source: "wicket", Manual: "User Commands"}, args[0])
	}}
}
