package ledger

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain doubles as a writer in a process of its own. It prints the id of
// each approval once it may be acted on.
func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != "writer" {
		m.Run()
		return
	}
	l, rounds := Open(os.Args[2]), must(strconv.Atoi(os.Args[3]))
	if limit := must(strconv.ParseUint(os.Args[4], 10, 64)); limit > 0 {
		check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}))
	}
	for i := range rounds {
		command := fmt.Sprint("rm ", os.Getpid(), "-", i)
		l.call(command)
		check(l.Flush())
		fmt.Println(must(l.Spend(l.approve(command), question(command).Use, question(command).Request.Verdict)).ID)
	}
	check(l.Close())
}

func writer(l *Ledger, rounds, sizeLimit int) *exec.Cmd {
	return exec.Command(must(os.Executable()), "writer", l.dir, strconv.Itoa(rounds), strconv.Itoa(sizeLimit))
}

func checkUsed(t *testing.T, l *Ledger, ids []string) {
	t.Helper()
	for _, id := range ids {
		if r, err := l.Get(id); err != nil || r.Used == nil {
			t.Fatalf("%s was acted on and is lost: %v", id, err)
		}
	}
	must(l.Verify())
}

func TestEightWritersLoseNothing(t *testing.T) {
	const writers, rounds = 8, 15
	l := fresh(t)
	outputs := make(chan string)
	for range writers {
		go func() {
			out, err := writer(l, rounds, 0).CombinedOutput()
			if err != nil {
				t.Errorf("%v: %s", err, out)
			}
			outputs <- string(out)
		}()
	}
	var ids []string
	for range writers {
		ids = append(ids, strings.Fields(<-outputs)...)
	}
	checkUsed(t, l, ids)
	if events := len(l.events(Filter{})); len(ids) != writers*rounds || events != 4*writers*rounds {
		t.Fatalf("%d approvals, %d events", len(ids), events)
	}
}

func TestKillLosesNothingActedOn(t *testing.T) {
	l, random := fresh(t), rand.New(rand.NewPCG(1, 2))
	var ids []string
	for round := range 25 {
		cmd := writer(l, 1_000_000, 0)
		out := bufio.NewReader(must(cmd.StdoutPipe()))
		check(cmd.Start())
		if round >= 5 { // the first few die while they create or open the ledger
			ids = append(ids, strings.TrimSpace(must(out.ReadString('\n'))))
		}
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		check(cmd.Process.Kill())
		ids = append(ids, strings.Fields(string(must(io.ReadAll(out))))...)
		_ = cmd.Wait()
	}
	checkUsed(t, l, ids)
	seen := map[string]bool{}
	for _, event := range l.events(Filter{Kinds: []EventKind{EventCall}}) {
		if seen[event.Command] {
			t.Fatalf("%s is logged twice", event.Command)
		}
		seen[event.Command] = true
	}
}

// A limit on file size fails writes as a full disk does, and needs no mount.
func TestFullDisk(t *testing.T) {
	l := fresh(t)
	var stderr strings.Builder
	cmd := writer(l, 1_000_000, 400<<10)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil || len(out) == 0 || !strings.Contains(stderr.String(), "the disk is full") {
		t.Fatalf("%v: %s", err, &stderr)
	}
	checkUsed(t, l, strings.Fields(string(out)))
}
