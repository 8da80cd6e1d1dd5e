package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"wicket/internal/testkit"
)

// busyAgent never stops working, and now and then tries to lose a file.
var busyAgent = testkit.NewRole("busy-agent", func([]string) error {
	fmt.Printf("%d %d\x00", os.Getpid(), os.Getppid())
	for {
		for _, script := range []string{"cat README.md", "echo x > dist/x; rm dist/x", "rm -r notes", unknownRm + " -r data; true"} {
			_, _ = toolCall(script).CombinedOutput()
		}
	}
})

func TestAKillAtAnyMomentRunsNothingAndHangsNothing(t *testing.T) {
	t.Parallel()
	random, scene := rand.New(rand.NewPCG(2, 7)), testkit.NewScene(t)
	for round := range 18 {
		session := startRole(t, scene, busyAgent.Argv(t))
		ids, _ := session.output.ReadString(0)
		var agent, supervisor int
		if _, err := fmt.Sscanf(ids, "%d %d", &agent, &supervisor); err != nil {
			t.Fatal(scene.Read("../stderr"))
		}
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		_ = syscall.Kill([]int{session.Pid, supervisor, agent}[round%3], syscall.SIGKILL)
		_, _ = io.Copy(io.Discard, session.output)
		for _, pid := range []int{agent, supervisor} {
			eventually(t, "process "+strconv.Itoa(pid)+" has ended", func() bool {
				stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
				return err != nil || strings.Contains(string(stat), ") Z ")
			})
		}
	}
	if !scene.Exists("notes/ideas.md") || !scene.Exists("data/db.sqlite") {
		t.Error("something ran unapproved")
	}
	if got := scene.Wicket("log", "--verify"); got.Status != 0 {
		t.Errorf("%+v", got)
	}
}

// stallingAgent never reads one call's output, and goes on to make others.
var stallingAgent = testkit.NewRole("stalling-agent", func([]string) error {
	stalled := toolCall("yes; true")
	output, err := stalled.StdoutPipe()
	if err != nil {
		return err
	} else if err := stalled.Start(); err != nil {
		return err
	}
	for range 50 {
		if got, err := toolCall("cat README.md").Output(); string(got) != "# Project\n" {
			return fmt.Errorf("%q: %w", got, err)
		}
	}
	_ = output.Close()
	return stalled.Wait()
})

func TestAStalledReaderHoldsUpOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	if got := testkit.NewScene(t).Wicket(guarded(t, stallingAgent)...); got.Status != 0 {
		t.Errorf("%+v", got)
	}
}

func TestAWaitingCardHoldsUpOnlyItsOwnCaller(t *testing.T) {
	scene, screen := hosted(t, guarded(t, shellAgent, unknownRm+" -r notes & until [ -e dist/go ]; do sleep .05; done; for i in $(seq 50); do cp README.md dist/$i; done; wait")...)
	screen.WaitFor("ideas.md")
	scene.Write("dist/go", "")
	eventually(t, "the other work is done", func() bool { return scene.Exists("dist/50") })
	screen.Answer("no")
	screen.Wait()
}

func TestWithNoPlaceForStateNothingUniqueIsChanged(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("../.local", "a file, so that not even root can make the folder\n")
	if got := scene.Wicket("-c", "git status -s; echo built > dist/new; echo more >> src/app.py"); got.Status != 0 || got.Stdout != "?? notes/\n" {
		t.Errorf("everyday work failed: %+v", got)
	}
	for _, script := range []string{"rm -r notes", "sed -i s/only/no/ notes/ideas.md"} {
		got := scene.Wicket("-c", script)
		wantText(t, got.Stderr, "not a directory")
		if got.Status == 0 || scene.Read("notes/ideas.md") != "the only copy\n" {
			t.Errorf("%s: %+v", script, got)
		}
	}
}
