package rules

import (
	"slices"
	"strings"
	"testing"

	"wicket/internal/action"
	"wicket/rules/argv"
	"wicket/rules/commands"
)

// decoys are operands and flags' values that are named like reads, help or dry runs.
var decoys = []string{"", " list", " get-user --verbosity info", " --name show describe", " --log-group-name help", " a --dry-run --no-dry-run", " status --dry-run=false"}

// Whether these change anything depends on their words, and the packs' examples test that.
var byTheirWords = []string{"gh api", "glab api", "az rest", "terraform init", "terraform stacks", "gh repo sync"}

func TestEveryCommandOfTheTrees(t *testing.T) {
	for tool := range commands.Sources() {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			e := scene(t)
			judge := func(command string) action.Finding {
				command = strings.Replace(command, "docker ", "docker -H ssh://app.example.com ", 1) // a local daemon's changes run
				return e.Judge(action.Action{Depth: action.AtProgram, Program: tool, Argv: strings.Fields(command), Shallow: true}).Top()
			}
			var counts [argv.Secret + 1]int
			var asking []string
			for command, kind := range commands.Of(tool).All() {
				counts[kind]++
				switch {
				case kind <= argv.Local:
					if judge(command).Level >= action.L2 {
						asking = append(asking, command)
					}
				case !slices.Contains(byTheirWords, command):
					for _, decoy := range decoysFor(command) {
						if found := judge(command + decoy); found.Level < action.L2 || kind == argv.Secret && found.Level < action.L3 {
							t.Errorf("%s%s is %v, though its kind is %v", command, decoy, found.Level, kind)
						}
					}
				}
			}
			harmless := counts[argv.Read] + counts[argv.Local]
			t.Logf("%d reads and local commands, of which %d ask; %d changes, %d deletes, %d secrets", harmless, len(asking), counts[argv.Change], counts[argv.Delete], counts[argv.Secret])
			if harmless == 0 || counts[argv.Change] == 0 || len(asking)*1000 >= harmless*3 {
				t.Errorf("of %d reads, these ask: %q", harmless, asking)
			}
		})
	}
}

// decoysFor leaves out those that would name a real subcommand, as in `glab mr note list`.
func decoysFor(command string) []string {
	tool, _, _ := strings.Cut(command, " ")
	return slices.DeleteFunc(slices.Clone(decoys), func(decoy string) bool {
		words := argv.Arguments{Raw: strings.Fields(command + decoy)[1:]}
		words.Parse(0)
		return commands.Of(tool).Read(&words) > strings.Count(command, " ")
	})
}
