package main

import (
	"runtime"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

func TestVersionIsWicketsOnlyBeforeTheAgent(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	wantText(t, scene.Wicket("--version").Stdout, "wicket version ", runtime.GOOS+"/"+runtime.GOARCH)
	if got := scene.Wicket("git", "--version"); !strings.HasPrefix(got.Stdout, "git version ") {
		t.Errorf("%+v", got)
	}
}

func TestCompletionOffersAgentsVerbsAndModes(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	wantText(t, scene.Wicket("__complete", "c").Stdout, "claude\n", "check\t")
	wantText(t, scene.Wicket("__complete", "--mode", "").Stdout, "relaxed\n")
}
