package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/guard"
	"wicket/internal/launch"
	"wicket/internal/plain"
	"wicket/internal/session"
	"wicket/rules"
	"wicket/rules/shell"
)

func init() { register(checkCommand) }

// ruleFlags adds the flags that choose rules and workspaces.
func ruleFlags(cmd *cobra.Command, options *rules.Options) {
	cmd.Flags().StringArrayVar(&options.Files, "rules", nil, "put the rules in `FILE` on top")
	cmd.Flags().StringArrayVar(&options.Workspaces, "workspace", nil, "count `DIR` as a workspace too")
}

func checkCommand() *cobra.Command {
	var options rules.Options
	var asJSON, asLines bool
	var dialect string
	cmd := &cobra.Command{
		Use:     "check [flags] COMMAND",
		GroupID: groupGuard,
		Short:   "Judge and explain a command, without running it",
		Long:    "Judge and explain a command, without running it. The exit status is 0 if it would run, and otherwise 77.",
		Example: "  wicket check 'rm -rf notes && git push'\n  wicket check - < script.sh",
		RunE: func(cmd *cobra.Command, args []string) error {
			if asLines == (len(args) > 0) {
				return fmt.Errorf("give a command, as in `wicket check 'git push'`, or --jsonl and commands on standard input")
			}
			check, err := launch.NewChecker(session.Options{RuleFiles: options.Files, Workspaces: options.Workspaces, Shell: dialect})
			if err != nil {
				return err
			}
			input := files.TextReader(cmd.InOrStdin())
			if asLines {
				return checkLines(check, input, cmd.OutOrStdout())
			}
			script, err := scriptOf(args, input)
			if err != nil {
				return err
			}
			preview, err := check(script, true)
			if err != nil {
				return err
			}
			sayEach(preview.Notices)
			return checkOne(preview, asJSON, cmd.OutOrStdout())
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	cmd.Flags().BoolVar(&asLines, "jsonl", false, `judge {"id","command"} lines from standard input`)
	cmd.Flags().StringVar(&dialect, "shell", "bash", "read the command as `SHELL` would: bash or zsh")
	ruleFlags(cmd, &options)
	return cmd
}

// scriptOf takes one argument as a script, "-" as standard input, and several as a command's words.
func scriptOf(args []string, input io.Reader) (string, error) {
	switch {
	case len(args) > 1:
		return action.Quote(args), nil
	case args[0] != "-":
		return args[0], nil
	}
	text, err := io.ReadAll(io.LimitReader(input, shell.MaxScript+1))
	return string(text), err
}

type checked struct {
	ID       json.RawMessage  `json:"id,omitempty"`
	Level    action.Level     `json:"level"`
	Decision string           `json:"decision"`
	Rule     string           `json:"rule"`
	Grants   []string         `json:"grants,omitempty"`
	Findings []action.Finding `json:"findings,omitempty"`
}

func summarize(preview guard.Preview) checked {
	top := preview.Verdict.Top()
	decision := map[guard.Step]string{guard.Run: "run", guard.Release: "run", guard.Ask: "ask"}[preview.Step]
	return checked{Level: top.Level, Decision: cmp.Or(decision, "block"), Rule: top.Rule, Grants: preview.Grants}
}

// maxCheckLine leaves room for a script at the limit with every byte escaped.
const maxCheckLine = 8 * shell.MaxScript

// checkLines answers each line as it comes. A bad line is reported, and the others are still judged.
func checkLines(check launch.Checker, input io.Reader, output io.Writer) (failure error) {
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, maxCheckLine)
	encoder := json.NewEncoder(output)
	number := 1
	var once sync.Once
	for ; lines.Scan(); number++ {
		var row struct {
			ID      json.RawMessage `json:"id"`
			Command *string         `json:"command"`
		}
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if err := json.Unmarshal(lines.Bytes(), &row); err != nil || row.Command == nil {
			say(`line %d is not an object with a "command" string; write {"id": 1, "command": "ls"}`, number)
			failure = exitStatus(exitUsage)
			continue
		}
		preview, err := check(*row.Command, false)
		if err != nil {
			return err
		}
		once.Do(func() { sayEach(preview.Notices) })
		result := summarize(preview)
		result.ID = row.ID
		if err := encoder.Encode(result); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d cannot be read (%w); a command may be %d MiB at most", number, err, shell.MaxScript>>20)
	}
	return failure
}

func checkOne(preview guard.Preview, asJSON bool, output io.Writer) error {
	verdict, result := preview.Verdict, summarize(preview)
	var err error
	if asJSON {
		result.Findings = verdict.Findings
		err = json.NewEncoder(output).Encode(result)
	} else {
		_, err = io.WriteString(output, explanation(verdict, result))
	}
	if err == nil && result.Decision != "run" {
		return exitStatus(action.ExitDenied)
	}
	return err
}

func explanation(verdict action.Verdict, result checked) string {
	var out strings.Builder
	outcome := map[string]string{"run": "would run", "ask": "would ask", "block": "would never run"}[result.Decision]
	if top := verdict.Top(); result.Decision != "run" {
		outcome += ": " + top.Title + " (" + top.Rule + ")"
	}
	if result.Grants != nil {
		outcome += ", under the grant " + strings.Join(result.Grants, ", ")
	}
	fmt.Fprintf(&out, "%s  %s\n", result.Level, plain.Line(outcome))
	dir, _ := os.Getwd()
	for i, f := range verdict.Findings {
		if next := verdict.Findings[min(i+1, len(verdict.Findings)-1)]; f.Rule == "" && f.Effects == nil && next.Effects != nil && (next.Command == f.Command || strings.HasPrefix(next.Command, f.Command+" >")) && next.Level >= f.Level {
			continue // the command's effects say more
		}
		fmt.Fprintf(&out, "\n%s  %s\n", f.Level, plain.Line(f.Command))
		field := func(label string, values ...string) {
			for i, value := range values {
				if i == 8 && len(values) > 9 {
					fmt.Fprintf(&out, "    %-7s and %d more\n", label, len(values)-i)
					return
				}
				if value != "" {
					fmt.Fprintf(&out, "    %-7s %s\n", label, plain.Line(value))
					label = ""
				}
			}
		}
		effects := make([]string, len(f.Effects))
		for i, effect := range f.Effects {
			effects[i] = strings.ReplaceAll(effect.String(), " "+dir+"/", " ")
		}
		field("Effect", effects...)
		field("Fact", f.Facts...)
		if f.Unknown {
			field("Fact", "no rule describes this program")
		}
		if f.Rule != "" {
			rule := f.Rule + strings.TrimSuffix(", in "+f.RuleFile, ", in ")
			if f.Administrator {
				rule += ", set by the administrator"
			}
			field("Rule", rule, f.Reason)
		}
		if f.Level >= action.L2 {
			field("Impact", f.Impact)
			field("Safer", f.Safer...)
		}
	}
	return out.String()
}
