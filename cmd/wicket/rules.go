package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"wicket"
	"wicket/internal/plain"
	"wicket/rules"
	"wicket/rules/facts"
	"wicket/rules/policy"
)

func init() { register(rulesCommand) }

// rulesVerbs are the verbs under `wicket rules`. Another file may add to them from its init.
var rulesVerbs = []func() *cobra.Command{rulesInitCommand, rulesCheckCommand, rulesListCommand}

func rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rules", GroupID: groupSetUp, Short: "Write, test and list rules", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, build := range rulesVerbs {
		cmd.AddCommand(build())
	}
	return cmd
}

func rulesInitCommand() *cobra.Command {
	var forProject bool
	cmd := &cobra.Command{
		Use: "init", Short: "Write a commented rules file to start from", Args: cobra.NoArgs, PreRunE: personOnly,
		RunE: func(*cobra.Command, []string) error {
			sources, err := rules.Locate(rules.Options{})
			if err != nil {
				return err
			}
			path := sources.UserFile()
			if forProject {
				path = sources.ProjectFile()
			}
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s is already there; edit it, or move it away first", path)
			} else if err != nil {
				return err
			}
			_, err = file.WriteString(wicket.DefaultRules)
			if err = errors.Join(err, file.Close()); err == nil {
				say("wrote %s. Edit it, then run `wicket rules check`.", path)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&forProject, "project", false, "write this project's "+policy.ProjectFile+" instead of your own file")
	return cmd
}

func rulesCheckCommand() *cobra.Command {
	var options rules.Options
	cmd := &cobra.Command{
		Use: "check [FILE…]", Short: "Load the rule files and judge their examples",
		Long: `Loads the rule files and judges their examples. The exit status is 2 if a file is broken,
and 1 if one of the administrator's is not in force. With FILE, it is about that file alone.`,
		RunE: func(cmd *cobra.Command, files []string) error {
			options.Files = append(options.Files, files...)
			engine, examples, err := tryRules(options)
			if installed := err; err != nil && len(files) > 0 { // FILE may be what mends it
				options.Lenient = true
				engine, examples, err = tryRules(options)
				if err == nil {
					say("an installed file has a fault, which does not count here: %v", installed)
				}
			}
			if err != nil {
				return err
			}
			sources := engine.Sources()
			drafts := sources.Files[len(sources.Files)-len(files):]
			sayEach(slices.Concat(engine.Policy().Notices, engine.Policy().Overruled(), sources.Ignored(engine.Policy(), drafts)))
			for _, layer := range engine.Policy().Layers() {
				fmt.Fprintln(cmd.OutOrStdout(), describeLayer(layer))
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Rules in force: %d. Examples of yours that hold: %d.\n", len(engine.Policy().Summaries()), examples)
			if err == nil && len(files) == 0 && engine.Policy().Unhonoured {
				return exitStatus(1)
			}
			return err
		},
	}
	ruleFlags(cmd, &options)
	return cmd
}

func tryRules(options rules.Options) (engine *rules.Engine, examples int, err error) {
	engine, err = rules.Open(options)
	if err == nil {
		examples, err = engine.CheckExamples()
	}
	return engine, examples, err
}

func rulesListCommand() *cobra.Command {
	var options rules.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list [WORD]", Short: "List the rules in force, or those that mention a word", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			engine, err := rules.Open(options)
			if err != nil {
				return err
			}
			sayEach(engine.Policy().Notices)
			list := slices.DeleteFunc(engine.Policy().Summaries(), func(r policy.Summary) bool {
				return !strings.Contains(r.ID+" "+strings.Join(r.On, " "), strings.Join(args, ""))
			})
			slices.SortStableFunc(list, func(a, b policy.Summary) int { return strings.Compare(a.ID, b.ID) })
			table, encoder := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0), json.NewEncoder(cmd.OutOrStdout())
			for _, r := range list {
				if asJSON {
					err = errors.Join(err, encoder.Encode(r))
					continue
				}
				level := r.Level.String()
				if r.Block {
					level = "block"
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", plain.Line(r.ID), level, originOf(r), plain.Line(r.Reason))
			}
			return errors.Join(err, table.Flush())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one object a line")
	ruleFlags(cmd, &options)
	return cmd
}

// originOf says whose a rule is, and in which file.
func originOf(r policy.Summary) string {
	layer := string(r.Layer)
	if r.Administrator && r.Layer == policy.BuiltIn {
		layer = "locked"
	}
	return layer + "\t" + plain.Line(filepath.Base(r.File))
}

// describeLayer says what a file in use is, and how far it counts.
func describeLayer(layer policy.Layer) string {
	text := fmt.Sprintf("%s: %s of its own", layer.Path, facts.Count(layer.Rules, "rule"))
	switch {
	case layer.Origin == policy.Administrator:
		text += "; the administrator's, so nothing loosens it"
	case layer.SignedBy != "":
		text += "; trusted, as signed by " + layer.SignedBy
	case !layer.Trusted:
		text += "; it can only tighten until you run `wicket trust`"
	}
	return plain.Line(text)
}

// administrators returns the administrator's rules alone, which with an error are none.
func administrators() (*policy.Policy, error) { return policy.Sources{Env: os.Environ()}.LoadFloor() }
