package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"wicket/internal/action"
	"wicket/internal/guard"
	"wicket/internal/ledger"
	"wicket/rules"
	"wicket/rules/policy"
)

func init() { register(newGrant) }

func newGrant() *cobra.Command {
	cmd := &cobra.Command{Use: "grant", Short: "Give, list and revoke standing permission", GroupID: groupDecide, Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(newGrantAdd(), newGrantList(), newGrantRevoke())
	return cmd
}

func newGrantAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add RULE TARGET…", Short: "Let one L2 rule pass on some targets, in this project", Args: cobra.MinimumNArgs(2),
		Long: "Let one L2 rule pass on some targets, in this project. A target is a path, which covers all under it, or a glob.\n" +
			"For anything else, `wicket show ID` prints the targets as they must be written.",
		Example: "  wicket grant add files.delete logs --for 8h --files 200\n  wicket grant add lend GITHUB_TOKEN --for 1h --uses 5",
	}
	length := period(ledger.DefaultGrantPeriod)
	cmd.Flags().Var(&length, "for", "how long it lasts")
	uses := cmd.Flags().Int("uses", 0, fmt.Sprintf("how many commands it releases (%d if there is no limit in files)", ledger.DefaultGrantUses))
	files := cmd.Flags().Int("files", 0, "how many files those may touch in all")
	asJSON := cmd.Flags().Bool("json", false, "print the grant")
	var options rules.Options
	ruleFlags(cmd, &options)
	return ledgerVerb(cmd, func(book *ledger.Ledger, args []string) error {
		if cmd.Flags().Changed("uses") && *uses < 1 || cmd.Flags().Changed("files") && *files < 1 {
			return errors.New("--uses and --files must be at least 1")
		}
		project, err := grantProject(options, args[0])
		if err != nil {
			return err
		}
		maskFor(book, project)
		g := ledger.Grant{Project: project, Rule: args[0], Glob: true, MaxUses: *uses, MaxFiles: *files, By: ledger.Person(ledger.ViaCLI).By}
		for _, target := range args[1:] {
			if !doublestar.ValidatePattern(target) {
				return fmt.Errorf("%q is not a valid glob; put a backslash before a literal [ or {", target)
			}
			if g.Rule != ledger.LendRule {
				target = resolveGrantTarget(target)
			}
			g.Targets = append(g.Targets, target)
		}
		added, err := book.AddGrant(g, time.Duration(length))
		if err != nil {
			return err
		}
		return writeGrants([]*ledger.Grant{added}, *asJSON)
	})
}

// resolveGrantTarget gives a path the form in which rules report it: absolute,
// with links resolved. Any other target, such as a host, stays as written.
func resolveGrantTarget(target string) string {
	first, _, _ := strings.Cut(target, "/")
	if matches, _ := filepath.Glob(first); target == "" || first == "**" || len(matches) == 0 && !filepath.IsAbs(target) {
		return target
	}
	existing, _ := filepath.Abs(target)
	for rest := ""; ; existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest) {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil || existing == filepath.Dir(existing) {
			return filepath.Join(resolved, rest)
		}
	}
}

func newGrantList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the active grants of every project", Args: cobra.NoArgs}
	all := cmd.Flags().Bool("all", false, "include those that are spent, expired or revoked")
	asJSON := cmd.Flags().Bool("json", false, "print one object a line")
	return ledgerVerb(cmd, func(book *ledger.Ledger, _ []string) error {
		grants, err := book.Grants(*all)
		if err != nil {
			return err
		}
		if len(grants) == 0 && !*asJSON {
			say("there are no grants.")
			return nil
		}
		return writeGrants(grants, *asJSON)
	})
}

func newGrantRevoke() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke ID", Short: "End a grant at once", Args: cobra.ExactArgs(1)}
	return ledgerVerb(cmd, func(book *ledger.Ledger, args []string) error {
		g, err := book.RevokeGrant(args[0], ledger.Person(ledger.ViaCLI).By)
		if err == nil && g.Request != "" {
			say("%s is revoked, and so is all else that the answer to %s allowed.", g.ID, g.Request)
		} else if err == nil {
			say("%s is revoked.", g.ID)
		}
		return err
	})
}

func writeGrants(grants []*ledger.Grant, asJSON bool) error {
	rows := [][]string{{"ID", "LEFT", "USES", "FILES", "PROJECT", "RULE", "TARGETS"}}
	outOf := func(used, limit int) string {
		if limit == 0 {
			return "-"
		}
		return fmt.Sprint(used, "/", limit)
	}
	for _, g := range grants {
		state := g.State(time.Now())
		if asJSON {
			if err := writeJSONLine(os.Stdout, struct {
				*ledger.Grant
				State string `json:"state"`
			}{g, state}); err != nil {
				return err
			}
		}
		if state == "active" {
			state = roughly(time.Until(g.Expires))
		}
		rows = append(rows, []string{g.ID, state, outOf(g.Uses, g.MaxUses), outOf(g.Files, g.MaxFiles), filepath.Base(g.Project), g.Rule, strings.Join(g.Targets, ", ")})
	}
	if asJSON {
		return nil
	}
	return writeColumns(rows)
}

// grantProject returns the project that a grant made here belongs to, if its rule can ever be granted.
func grantProject(options rules.Options, id string) (string, error) {
	engine, err := rules.Open(options)
	if err != nil {
		return "", err
	}
	inForce := engine.Policy().Summaries()
	switch i := slices.IndexFunc(inForce, func(r policy.Summary) bool { return r.ID == id }); {
	case id == ledger.LendRule, id == guard.RaisedRule:
	case i < 0:
		return "", fmt.Errorf("there is no rule %q; `wicket check COMMAND` names the one that asks, and --rules adds a file", id)
	case slices.ContainsFunc(inForce, func(r policy.Summary) bool { return r.ID == id && r.Administrator }):
		return "", fmt.Errorf("%s is the administrator's, and no grant covers it; each such command needs its own approval", id)
	case inForce[i].Block || inForce[i].Level > action.L2:
		return "", fmt.Errorf("%s is %s, and only L2 can be granted; each such command needs its own approval", id, inForce[i].Level)
	}
	if workspaces := engine.Facts().Workspaces(); len(workspaces) > 0 {
		return workspaces[0], nil
	}
	return os.Getwd()
}
