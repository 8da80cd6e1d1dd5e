// Package testkit gives tests the real binary and a scratch home to run it in.
package testkit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

var buildDir string

var build = sync.OnceValues(func() (string, error) {
	var err error
	buildDir, err = os.MkdirTemp("", "wicket-build-")
	if err != nil {
		return "", err
	}
	binary := filepath.Join(buildDir, "wicket")
	if err := errors.Join(os.Chmod(buildDir, 0o777|os.ModeSticky), copySelf(filepath.Join(buildDir, "actor"))); err != nil {
		return "", err
	}
	if prebuilt := os.Getenv("WICKET_TEST_BINARY"); prebuilt != "" {
		return binary, exec.Command("cp", prebuilt, binary).Run()
	}
	cmd := exec.Command("go", "build", "-ldflags=-s -w", fmt.Sprint("-race=", UnderRaceDetector()), "-o", binary, "wicket/cmd/wicket")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building wicket: %w\n%s", err, out)
	}
	return binary, nil
})

// UnderRaceDetector reports whether the tests, and so the binary, are built with -race.
func UnderRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// raceEnv has the binary write the races that it finds where Main looks, since a supervisor has nowhere else to say so.
func raceEnv() []string {
	if !UnderRaceDetector() {
		return nil
	}
	return []string{"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(buildDir, "race")}
}

// Binary builds wicket, once a test process, and returns its path. Where there is
// no Go, as in an emulated machine, WICKET_TEST_BINARY names one that is built already.
// The package's TestMain must call Main.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// Main runs a package's tests, fails them if the binary found a race in itself, and removes the binary.
func Main(m *testing.M) {
	playRole()
	m.Run()
	if buildDir == "" {
		return
	}
	logs, _ := filepath.Glob(filepath.Join(buildDir, "race.*"))
	raced := false
	for _, path := range logs {
		// The detector also logs its own death, which injected errors cause.
		if report, _ := os.ReadFile(path); bytes.Contains(report, []byte("DATA RACE")) {
			fmt.Printf("%s", report)
			raced = true
		}
	}
	_ = os.RemoveAll(buildDir)
	if raced {
		os.Exit(1)
	}
}

// copySelf puts the test binary where a scene's ordinary user can run it.
func copySelf(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return exec.Command("cp", self, path).Run()
}
