package rules

import (
	"testing"

	"wicket/internal/action"
)

func TestLoadingDotenvIntoVariablesShowsNothing(t *testing.T) {
	e := scene(t)
	for script, want := range map[string]bool{
		"export $(cat .env)":                              false,
		"export $(grep -v '^#' .env | xargs) && npm test": false,
		"echo $(cat .env)":                                true,
		"export $(cat .env); cat .env | head":             true,
		"export $(cat ~/.aws/credentials)":                true,
	} {
		if asks := e.Judge(action.Action{Depth: action.AtScript, Script: script}).Level() == action.L3; asks != want {
			t.Errorf("%s asks: %v", script, asks)
		}
	}
}

func TestASearchToolThatIsToldToTakeInDotenvAsksWhereNothingDeeperSeesIt(t *testing.T) {
	e := scene(t)
	for glob, want := range map[string]action.Level{".env*": action.L3, "**/*.{env,py}": action.L3, "*": action.L3, "*.py": action.L0, "src/**": action.L0} {
		search := action.Action{Depth: action.AtTool, Tool: "grep", Shallow: true, Effects: []action.Effect{{Op: action.Read, Target: e.options.Dir, Among: glob}}}
		if got := e.Judge(search).Level(); got != want {
			t.Errorf("%s is %s", glob, got)
		}
	}
}
