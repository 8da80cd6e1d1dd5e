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
