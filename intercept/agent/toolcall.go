package agent

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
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
