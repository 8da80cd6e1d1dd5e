package testkit

import (
	"os"
	"os/exec"
	"testing"
)

// Lacks skips a test that this machine cannot run. Where WICKET_TEST_ALL is set, as in CI, it fails instead.
func Lacks(t testing.TB, reason ...any) {
	t.Helper()
	if os.Getenv("WICKET_TEST_ALL") != "" {
		t.Fatal(reason...)
	}
	t.Skip(reason...)
}

// Needs is Lacks, unless every program is installed.
func Needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Lacks(t, err)
		}
	}
}
