package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"wicket/internal/testkit"
)

var soakCalls = flag.Int("soak", 2000, "how many tool calls the soak test makes")

const soakDrafts = 499

// soakAgent makes tool calls 32 at a time, cancels some, and after each round says how many it has made and waits for a line.
var soakAgent = testkit.NewRole("soak-agent", func(args []string) error {
	const workers, rounds = 32, 4
	calls, _ := strconv.Atoi(args[0])
	var next atomic.Int64
	for round := 1; round <= rounds; round++ {
		faults := make([]error, workers)
		var busy sync.WaitGroup
		for worker := range workers {
			busy.Go(func() {
				for n := int(next.Add(1)); n <= calls*round/rounds && faults[worker] == nil; n = int(next.Add(1)) {
					faults[worker] = soakCall(n)
				}
			})
		}
		busy.Wait()
		if err := errors.Join(faults...); err != nil {
			return err
		}
		fmt.Printf("%d\x00", os.Getppid())
		_, _ = fmt.Scanln()
	}
	return nil
})

func soakCall(n int) error {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	script, want := fmt.Sprintf("echo a%d; echo b >&2", n), fmt.Sprintf("a%d\nb\n", n)
	switch random.IntN(10) {
	case 0: // killed at any moment of its start
		call := toolCall([]string{"echo up; sleep 600; true", "sleep 600"}[n%2])
		call.Stdout = &strings.Builder{}
		if err := call.Start(); err != nil {
			return err
		}
		time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
		_ = syscall.Kill(-call.Process.Pid, syscall.SIGKILL)
		_ = call.Wait()
		return nil
	case 1:
		script, want = "cat README.md", "# Project\n"
	case 2:
		script = fmt.Sprintf("{ %s; } > dist/%d 2>&1; cat dist/%[2]d; rm dist/%[2]d", script, n)
	case 3:
		script, want = fmt.Sprintf("printf %%0100000d %d", n), fmt.Sprintf("%0100000d", n)
	case 4: // for the timeline
		script = fmt.Sprintf("echo %d >>drafts/%d; echo %[1]d >made/%[1]d; %[3]s", n, n%soakDrafts, script)
	}
	if got, err := toolCall(script).CombinedOutput(); err != nil || string(got) != want {
		return fmt.Errorf("%s gave %.200q: %w", script, got, err)
	}
	return nil
}

// TestSoak is short by default. Run it in full with -soak 100000 -timeout 1h.
func TestSoak(t *testing.T) {
	scene := testkit.NewScene(t)
	scene.Shell(fmt.Sprintf("mkdir drafts made; for i in $(seq 0 %d); do echo mine $i >drafts/$i; done", soakDrafts-1))
	const listing = "ls made; cat drafts/*"
	before := scene.Shell(listing)
	session := startRole(t, scene, soakAgent.Argv(t, strconv.Itoa(*soakCalls)))
	done := make(chan struct{})
	var reloading sync.WaitGroup
	defer reloading.Wait()
	defer close(done)
	reloading.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-done:
				return
			case <-time.After(300 * time.Millisecond):
				scene.Write("../.config/wicket/rules.toml", fmt.Sprintf("[[rule]]\nid = 'team.r'\nmatch = 'tool%d'\nlevel = 'L2'\nreason = 'No.'\n", i))
			}
		}
	})
	var megabytes, descriptors []int
	for supervisor, err := session.output.ReadString(0); err == nil; supervisor, err = session.output.ReadString(0) {
		folder := "/proc/" + strings.TrimSuffix(supervisor, "\x00")
		var pages, size int
		_, _ = fmt.Sscanf(scene.Shell("cat "+folder+"/statm"), "%d %d", &size, &pages)
		megabytes = append(megabytes, pages*os.Getpagesize()>>20)
		size, _ = strconv.Atoi(strings.Fields(scene.Shell("grep FDSize " + folder + "/status"))[1])
		descriptors = append(descriptors, size)
		fmt.Fprintln(session.input)
	}
	t.Logf("after each quarter: %v MB, room for %v descriptors", megabytes, descriptors)
	if len(megabytes) != 4 {
		t.Fatal(scene.Read("../stderr"))
	}
	if megabytes[3] > megabytes[0]+24 || descriptors[3] > 1024 {
		t.Error("the supervisor grows")
	}
	_, _ = session.Wait()
	steps := len(strings.Fields(scene.Shell("ls made")))
	kilobytes, _ := strconv.Atoi(strings.Fields(scene.Shell("du -sk ~/.local/state/wicket/timeline"))[0])
	t.Logf("%d calls changed files, and the store has %d MB", steps, kilobytes>>10)
	if steps < *soakCalls/20 || kilobytes > 16<<10+12*steps {
		t.Error("the store is out of proportion")
	}
	if undone := scene.Wicket("undo", "--since", "start", "--yes"); undone.Status != 0 || scene.Shell(listing) != before {
		t.Errorf("not all was taken back: %d\n%.2000s%.2000s", undone.Status, undone.Stdout, undone.Stderr)
	}
}
