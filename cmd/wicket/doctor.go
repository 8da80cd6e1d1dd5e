package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"wicket/intercept/agent"
	"wicket/intercept/hook"
	"wicket/internal/doctor"
	"wicket/internal/launch"
	"wicket/internal/plain"
	"wicket/rules"
)

func init() { register(doctorVerb) }

func doctorVerb() *cobra.Command {
	var asJSON bool
	var enforce string
	cmd := &cobra.Command{
		Use:   "doctor [AGENT…]",
		Short: "Prove with a harmless canary what is enforced here",
		Long: `For each agent that is installed, starts a session in a scratch project. A canary there starts shells and calls
hooks as that agent does, and tries to lose a scratch file. The agent itself is not started, and nothing is logged.
The exit status is 1 if a command was not stopped or its output not marked, or if a file of the administrator's is not in force.`,
		GroupID: groupSetUp, ValidArgs: agent.Names(), Args: cobra.OnlyValidArgs, PreRunE: personOnly,
		RunE: func(_ *cobra.Command, agents []string) error {
			if len(agents) == 0 {
				agents = append(slices.DeleteFunc(hook.Names(), func(name string) bool { return !isHere(hook.Named(name)) }), "")
			}
			var reports []*doctor.Report
			for _, agent := range agents {
				report, err := doctor.Examine(agent, launch.Enforcement(enforce))
				if err != nil {
					return fmt.Errorf("making the canary's scratch project: %w", err)
				}
				reports = append(reports, report)
				if asJSON {
					_ = json.NewEncoder(os.Stdout).Encode(report)
				}
			}
			if !asJSON {
				printReports(reports)
				printLayers()
				fmt.Println(plain.Text(examineExport()))
			}
			floor, err := administrators()
			if asJSON {
				sayEach(floor.Notices)
			}
			if err != nil || floor.Unhonoured || slices.ContainsFunc(reports, func(r *doctor.Report) bool { return !r.Guarded() }) {
				return exitStatus(1)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one object for each agent")
	cmd.Flags().StringVar(&enforce, "enforce", string(launch.Auto), "auto, kernel or portable")
	return cmd
}

// printLayers names the rule files that count here, and those that do not.
func printLayers() {
	engine, err := rules.Open(rules.Options{})
	if err != nil {
		say("%v", err)
		return
	}
	for _, layer := range engine.Policy().Layers() {
		fmt.Println("Rules in " + describeLayer(layer))
	}
	sayEach(engine.Policy().Notices)
}

func printReports(reports []*doctor.Report) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Agent\tEnforcement\tCommands\tEffects\tOutput\tSecrets\tTools\tResults")
	var gaps []string
	having := map[string][]string{}
	for _, r := range reports {
		word := func(works bool, done string) string {
			if works {
				return done
			}
			return "NO"
		}
		fmt.Fprintln(table, strings.Join([]string{
			r.Agent, word(r.Enforcement != "", string(r.Enforcement)), word(r.Commands, "stopped"), word(r.Effects, "stopped"),
			word(r.Output, "marked"), word(r.Secrets, "masked"), word(r.Tools, "stopped"), word(r.Results, "marked"),
		}, "\t"))
		for _, gap := range r.Gaps {
			having[gap] = append(having[gap], r.Agent)
			if len(having[gap]) == 1 {
				gaps = append(gaps, gap)
			}
		}
	}
	_ = table.Flush()
	fmt.Println()
	for _, gap := range gaps {
		fmt.Printf("%s: %s\n", strings.Join(having[gap], ", "), plain.Text(gap))
	}
}
