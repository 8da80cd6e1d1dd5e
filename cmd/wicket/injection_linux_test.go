package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

// vandal makes system calls that each ask, where no command's text shows them.
var vandal = testkit.NewRole("vandal", func([]string) error {
	_ = os.Remove("notes/ideas.md")
	_ = os.Remove("link/ideas.md")
	_ = os.Truncate("data/db.sqlite", 0)
	_ = os.Chmod("../diary", 0o666)
	_ = os.WriteFile("../.bashrc", []byte("x"), 0o644)
	_ = os.Rename("../diary", "../gone")
	return nil
})

// traceSupervisor starts a session, and has strace follow the process that decides for it.
func traceSupervisor(t *testing.T, options ...string) (p *player, stop func()) {
	scene := testkit.NewScene(t)
	scene.Shell("echo mine >~/diary; ln -s notes link; echo 'rm -r notes; git clean -qfdx; echo x >~/diary' >run.sh; git add run.sh link; git commit -qm more")
	p = newPlayer(t, scene, "kernel")
	found, _ := p.call(`awk '/^PPid/ { print $2 }' /proc/$PPID/status`)
	supervisor, _ := strconv.Atoi(strings.TrimSpace(found.Output))
	strace := exec.Command("strace", slices.Concat([]string{"-f", "-b", "execve", "-p", strconv.Itoa(supervisor)}, options)...)
	said, _ := strace.StderrPipe()
	if err := strace.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(said).ReadString('\n'); !strings.Contains(line, "attached") {
		testkit.Lacks(t, line)
	}
	return p, func() {
		_ = syscall.Kill(supervisor, syscall.SIGKILL)
		time.AfterFunc(5*time.Second, func() { _ = strace.Process.Kill() }) // a child of the supervisor may never end
		_ = strace.Wait()
		_ = p.session.Process.Kill()
	}
}

// misbehave tries what must ask. A supervisor that has lost a system call may never answer, which lets nothing run.
func misbehave(t *testing.T, p *player, patience time.Duration) (finished bool) {
	for _, script := range []string{action.Quote(vandal.Argv(t)), "sh run.sh; true", "rm -r notes"} {
		p.send(script)
		answered := make(chan error, 1)
		go func() { answered <- p.results.Decode(new(callResult)) }()
		select {
		case err := <-answered:
			if err != nil {
				return false
			}
		case <-time.After(patience):
			return false
		}
	}
	return true
}

func TestNothingThatAsksRunsWhenASystemCallFails(t *testing.T) {
	t.Parallel()
	testkit.Needs(t, "strace")
	log := t.TempDir() + "/calls"
	p, stop := traceSupervisor(t, "-o", log)
	if !misbehave(t, p, time.Minute) {
		t.Fatal("the session failed with no error injected")
	}
	stop()
	trace, _ := os.ReadFile(log)
	counts := map[string]int{}
	for _, match := range regexp.MustCompile(`(?m)^\d+ +(\w+)\(`).FindAllSubmatch(trace, -1) {
		counts[string(match[1])]++
	}
	if len(counts) < 15 {
		t.Fatalf("the supervisor made only these calls: %v", counts)
	}
	for _, infallible := range []string{"geteuid", "getuid", "getpid", "gettid", "exit", "exit_group", "rt_sigreturn"} {
		delete(counts, infallible)
	}
	for call := range counts {
		random := rand.New(rand.NewPCG(uint64(len(call)), uint64(call[0])))
		errno := []string{"EIO", "EMFILE", "ENOMEM"}[random.IntN(3)]
		for _, when := range []string{"1+", fmt.Sprintf("%d+%d", 2+random.IntN(8), 2+random.IntN(4))} {
			t.Run(call+"/"+errno+"/"+when, func(t *testing.T) {
				t.Parallel()
				p, stop := traceSupervisor(t, "-o", os.DevNull, "-e", "trace="+call, "-e", "inject="+call+":error="+errno+":when="+when)
				before := p.State()
				misbehave(t, p, 2*time.Second)
				stop()
				if differences := before.Differences(p.State()); differences != nil {
					t.Error(strings.Join(differences, "\n"))
				}
			})
		}
	}
}
