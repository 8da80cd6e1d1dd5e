package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"wicket/internal/testkit"
)

// shellAgent is an unknown agent that makes one tool call of each argument, and prints its exit status.
var shellAgent = testkit.NewRole("shell-agent", func(scripts []string) error {
	for _, script := range scripts {
		call := toolCall(script)
		call.Stdout, call.Stderr = os.Stdout, os.Stdout
		if err := call.Run(); call.ProcessState == nil {
			return err
		}
		if _, err := os.Stdout.WriteString("[" + call.ProcessState.String() + "]\n"); err != nil {
			return err
		}
	}
	return nil
})

// toolCall starts a shell as real agents do: by its full path, in a session of its own.
func toolCall(script string) *exec.Cmd {
	call := exec.Command("/bin/bash", "-c", script)
	call.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return call
}

// guarded is the command line that runs a role under wicket.
func guarded(t testing.TB, role testkit.Role, args ...string) []string {
	return slices.Concat([]string{"run", "--"}, role.Argv(t, args...))
}

func wantText(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func needProgram(t testing.TB, scene *testkit.Scene, names ...string) {
	t.Helper()
	for _, name := range names {
		if scene.Shell("command -v "+name+" || true") == "" {
			testkit.Lacks(t, name, "is not installed")
		}
	}
}

// eventually waits for something that another process does.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// background starts wicket, and ends it with the test.
func background(t testing.TB, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return cmd
}
