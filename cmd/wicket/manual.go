//go:build manual

package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// This file is built only to write the manual page, from the same text as --help:
//
//	go run -tags manual ./cmd/wicket manual > wicket.1

func init() { register(manualVerb) }

const manualDescription = `wicket starts a coding agent as usual, judges every command before it runs, and asks a person only when something could really be lost. It also marks tool output that tries to instruct the agent, and masks secrets in it.

It guards against mistakes and hijacked agents. It is not a sandbox against code written to attack it.`

const manualEnd = `.SH EXIT STATUS
A session exits with its agent's status. A command that did not run exits with:
.TP
.B 73
Pending: queued for a person.
.TP
.B 74
Withdrawn by whoever asked.
.TP
.B 75
Expired.
.TP
.B 76
The statement is missing or incomplete.
.TP
.B 77
Denied by a rule, the mode or a person.
.TP
.B 78
Stop the whole task.
.SH FILES
.TP
.I $XDG_CONFIG_HOME/wicket/rules.toml
Your rules and settings; by default under ~/.config.
.TP
.I .wicket.toml
A project's rules, which can only tighten until \fBwicket trust\fR.
.TP
.I $XDG_STATE_HOME/wicket/
The ledger and the undo store; by default under ~/.local/state.
.SH SEE ALSO
The full manual, in docs/ of the archive or /usr/share/doc/wicket/docs.
`

func manualVerb() *cobra.Command {
	return &cobra.Command{Use: "manual", Hidden: true, RunE: func(cmd *cobra.Command, _ []string) error {
		var page manPage
		root := cmd.Root()
		fmt.Fprintf(&page, ".TH WICKET 1 \"\" wicket \"User Commands\"\n.nh\n.ad l\n.SH NAME\nwicket \\- %s\n", strings.ToLower(root.Short))
		fmt.Fprintf(&page, ".SH SYNOPSIS\n.nf\n%s\nwicket [flags] \\-c SCRIPT\nwicket COMMAND [flags] [ARG...]\n.fi\n", roff(root.Use))
		fmt.Fprintf(&page, ".SH DESCRIPTION\n%s\n.SH OPTIONS\n", roff(manualDescription))
		page.flags(root)
		fmt.Fprintf(&page, ".SH EXAMPLES\n.nf\n%s\n.fi\n.SH COMMANDS\n", roff(root.Example))
		page.verbs(root)
		_, err := fmt.Fprint(cmd.OutOrStdout(), page.String(), manualEnd)
		return err
	}}
}

type manPage struct{ strings.Builder }

func (p *manPage) verbs(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		description := cmd.Long
		if description == "" || parent.Name() == "completion" {
			description = cmd.Short + "."
		}
		fmt.Fprintf(p, ".SS\n%s\n%s\n", roff(cmd.UseLine()), roff(description))
		p.flags(cmd)
		if cmd.Example != "" {
			fmt.Fprintf(p, ".PP\n.nf\n%s\n.fi\n", roff(cmd.Example))
		}
		p.verbs(cmd)
	}
}

func (p *manPage) flags(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		name := "--" + flag.Name
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		value, usage := pflag.UnquoteUsage(flag)
		fmt.Fprintf(p, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(name), roff(value), roff(usage))
	})
}

// roff keeps text from being read as markup, and keeps commands fit to paste.
func roff(text string) string {
	return `\&` + strings.NewReplacer(
		`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "…", "...", "\n\n", "\n.sp\n\\&", "\n", "\n\\&",
	).Replace(strings.TrimRight(text, "\n"))
}
