// Package testkit gives tests the real binary and a scratch home to run it in.
package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var buildDir string

var build = sync.OnceValues(func() (string, error) {
	var err error
	if buildDir, err = os.MkdirTemp("", "wicket-build-"); err != nil {
		return "", err
	}
	binary := filepath.Join(buildDir, "wicket")
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "wicket/cmd/wicket")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building wicket: %w\n%s", err, out)
	}
	return binary, nil
})

// Binary builds wicket, once a test process, and returns its path.
// The package's TestMain must call Main.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// Main runs a package's tests and removes the binary that they built.
func Main(m *testing.M) {
	playRole()
	m.Run()
	if buildDir != "" {
		_ = os.RemoveAll(buildDir)
	}
}
