package rules

import (
	"path/filepath"
	"slices"
	"testing"

	"wicket/internal/action"
	"wicket/rules/policy"
)

// wholePacks returns the rules of the packs as they are written, with their examples.
func wholePacks(t *testing.T) []*policy.Rule {
	t.Helper()
	paths, _ := filepath.Glob("packs/*.toml")
	p, err := policy.Sources{Env: []string{"HOME=" + t.TempDir()}, Project: t.TempDir(), Files: paths}.Load()
	if err != nil {
		t.Fatal(err)
	}
	return p.Rules("match", "effect", "tool")
}

func TestExamples(t *testing.T) {
	e, written := scene(t), wholePacks(t)
	if built := len(e.Policy().Summaries()); built != len(written) {
		t.Errorf("%d rules are built in, but they have %d ids", built, len(written))
	}
	needSession := []string{"system.signal", "migration.connect", "migration.reset-found", "network.secret", "network.collector", "git.sweep"} // testdata/stories has their examples
	for _, r := range written {
		if r.Level >= action.L2 && (len(r.Safer) == 0 || len(r.Examples.Matches) == 0 && !slices.Contains(needSession, r.ID) || r.Title == "") {
			t.Errorf("%s: a rule that asks needs a title, a safer alternative and an example", r.ID)
		}
		if err := e.Policy().CheckRule(r, e.matches); err != nil {
			t.Errorf("%s: %v", r.ID, err)
		}
	}
}
