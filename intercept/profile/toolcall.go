package profile

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"wicket/internal/action"
	"wicket/rules/argv"
)

// toolCall says which shells run the model's commands, and where in the script the command is.
// With none of contains and env, it is a shell that the agent's own process starts.
type toolCall struct {
	Contains string         `toml:"contains"` // text of the agent's wrapper
	Env      string         `toml:"env"`      // a variable that the agent sets for tool calls
	NoInput  bool           `toml:"no_input"` // standard input is /dev/null, unlike an MCP server's
	Eval     bool           `toml:"eval"`     // the command is the argument of the last eval
	Command  *regexp.Regexp `toml:"command"`  // the command is this pattern's first group
}

// A Start is a program about to be executed outside any tool call.
type Start struct {
	Program   string
	Argv, Env []string
	ByAgent   bool        // by the agent's own process
	HasInput  func() bool // its standard input is a pipe or socket
}

// Unwrap returns the model's command if the start is a tool call.
// A wrapper that no longer fits the profile yields the whole script.
func (p *Profile) Unwrap(start Start) (command string, ok bool) {
	script, ok := argv.Script(start.Program, start.Argv)
	switch call := p.ToolCall; {
	case !ok:
		return "", false
	case call.Contains != "":
		ok = strings.Contains(script, call.Contains)
	case call.Env != "":
		ok = action.Getenv(start.Env, call.Env) != "" && (!start.ByAgent || !p.Keeps(start.Program, start.Argv))
	default:
		ok = start.ByAgent && (!call.NoInput || !start.HasInput())
	}
	if !ok {
		return "", false
	}
	return p.ToolCall.take(script), true
}

func (c toolCall) take(script string) string {
	if c.Eval {
		return lastEval(script)
	}
	if c.Command != nil {
		if match := c.Command.FindStringSubmatch(script); len(match) > 1 {
			return match[1]
		}
	}
	return script
}

func lastEval(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	var last []*syntax.Word
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if isCall && len(call.Args) > 1 && call.Args[0].Lit() == "eval" {
			last = call.Args[1:]
		}
		return !isCall
	})
	words, err := expand.Fields(&expand.Config{NoUnset: true}, last...)
	if err != nil || len(words) == 0 {
		return script
	}
	return strings.Join(words, " ")
}
