package undo

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"wicket/internal/action"
)

func TestEvictionTakesApprovedRequestsLast(t *testing.T) {
	s := newScene(t, Limits{Bytes: 1 << 20})
	fill := func(why Reason) {
		s.Write(why.Request, strings.Repeat("x", 280<<10))
		s.keep(why, false, why.Request)
		must(t, s.store.Close())
	}
	fill(approved("A"))
	for _, id := range []string{"1", "2", "3", "4"} {
		fill(Reason{Request: id})
	}
	s.expect("the list", s.requests(), "4 3 A")
	s.keep(Reason{Request: "5"}, false, "1") // its copy has gone, so it is kept again
	must(t, s.store.Close())
	s.expect("the list", s.requests(), "5 4 A")
	for _, id := range []string{"B", "C", "D"} {
		fill(approved(id))
	}
	fill(Reason{Request: "6"})
	s.expect("the list", s.requests(), "D C B")
}

func TestOldRequestsGoUnlessInUse(t *testing.T) {
	s := newScene(t, Limits{})
	s.keep(approved("old"), false, "README.md")
	must(t, s.store.Close())
	s.keep(approved("running"), false, "README.md")
	Open(s.state, Limits{Age: time.Nanosecond}).sweep()
	s.expect("the list", s.requests(), "running")
}

func TestConcurrentSessionsLoseNothing(t *testing.T) {
	s := newScene(t, Limits{})
	s.Shell("mkdir many; for n in $(seq 0 159); do echo $n > many/$n; done")
	before := s.tree()
	var workers sync.WaitGroup
	for session := range 8 {
		store := Open(s.state, Limits{})
		for worker := range 2 {
			workers.Go(func() {
				for i := range 10 {
					path := s.Path(fmt.Sprint("many/", session*20+worker*10+i))
					if err := store.Keep(Reason{Request: fmt.Sprint(session, i/4)}, action.Keep{Path: path}, true); err != nil {
						t.Error(err)
					}
					_ = os.Remove(path)
					if i%3 == 0 {
						_ = store.Close()
					}
				}
			})
		}
	}
	workers.Wait()
	s.restore(Selection{Path: s.Path("many")})
	s.expect("the tree", s.tree(), before)
}

// TestKeeperProcess is the process that TestKillDuringACopy kills.
func TestKeeperProcess(t *testing.T) {
	state, file, ok := strings.Cut(os.Getenv("KEEPER"), "\n")
	if !ok {
		t.Skip("only a helper")
	}
	store := Open(state, Limits{})
	for n := range 50 {
		must(t, store.Keep(approved(fmt.Sprint(n)), action.Keep{Path: file}, false))
		fmt.Println("kept")
	}
}

func TestKillDuringACopy(t *testing.T) {
	s := newScene(t, Limits{})
	content := bytes.Repeat([]byte("0123456789abcdef"), 1<<18)
	r := rand.New(rand.NewPCG(5, 6))
	for range 10 {
		s.Write("big", string(content))
		state := t.TempDir()
		keeper := exec.Command(os.Args[0], "-test.run=TestKeeperProcess")
		keeper.Env = append(os.Environ(), "KEEPER="+state+"\n"+s.Path("big"))
		out, _ := keeper.StdoutPipe()
		must(t, keeper.Start())
		lines := bufio.NewScanner(out)
		lines.Scan()
		time.Sleep(time.Duration(r.IntN(3000)) * time.Microsecond)
		_ = keeper.Process.Kill()
		reported := 1
		for lines.Scan() && lines.Text() == "kept" {
			reported++
		}
		_ = keeper.Wait()

		store := Open(state, Limits{})
		records, err := store.List()
		must(t, err)
		if len(records) < reported {
			t.Fatalf("%d copies were reported and %d are listed", reported, len(records))
		}
		must(t, os.Remove(s.Path("big")))
		_, err = store.Restore(Selection{Request: records[0].ID})
		must(t, err)
		if s.Read("big") != string(content) {
			t.Fatal("the last copy is not whole")
		}
	}
}

func TestADamagedCopyIsNotRestored(t *testing.T) {
	s := newScene(t, Limits{})
	s.keep(approved("r_1"), false, "README.md")
	s.Write("README.md", "newer")
	blobs, _ := filepath.Glob(s.state + "/undo/*/1")
	must(t, os.Truncate(blobs[0], 3))
	if _, err := s.store.Restore(Selection{Request: "r_1"}); err == nil || s.Read("README.md") != "newer" {
		t.Errorf("got %v", err)
	}
	info, _ := os.Stat(s.store.dir)
	s.expect("the store's mode", info.Mode().String(), "drwx------")
}

// The fixture is a store as format 1 wrote it, with the project's path taken out.
// Its journal ends in a line that a crash cut short.
func TestAStoreOfFormat1StillRestores(t *testing.T) {
	s := newScene(t, Limits{})
	must(t, os.CopyFS(s.store.dir, os.DirFS("testdata/format1")))
	journals, _ := filepath.Glob(s.store.dir + "/*/journal")
	stored, err := os.ReadFile(journals[0])
	must(t, err)
	must(t, os.WriteFile(journals[0], bytes.ReplaceAll(stored, []byte("/PROJECT"), []byte(s.Dir)), 0o600))
	s.restore(Selection{Request: "r_7Q2K"})
	s.expect("what came back",
		s.Shell("cat old/run old/link; find old -perm 750 | sort; [ old/run -ef old/twin ]; git log --format=%s topic; git stash list; git show topic:file"),
		"kept\nkept\nold\nold/run\nold/twin\nOld\nstash@{0}: On topic: half done\ncommitted\n")

	must(t, os.WriteFile(journals[0], []byte(`{"format":2}`), 0o600))
	if _, err := s.store.List(); err == nil || !strings.Contains(err.Error(), "newer wicket") {
		t.Errorf("a later format gave %v", err)
	}
}

func BenchmarkKeptAlready(b *testing.B) {
	s := newScene(b, Limits{})
	what := action.Keep{Path: s.Path("README.md")}
	for b.Loop() {
		must(b, s.store.Keep(Reason{Request: "r_1"}, what, false))
	}
}

func benchmarkKeep(b *testing.B, going bool) {
	s := newScene(b, Limits{})
	paths := make([]string, b.N)
	for i := range paths {
		paths[i] = s.Path(fmt.Sprint("notes/", i))
		must(b, os.WriteFile(paths[i], make([]byte, 4000), 0o644))
	}
	b.ResetTimer()
	for _, path := range paths {
		must(b, s.store.Keep(Reason{Request: "r_1"}, action.Keep{Path: path}, going))
	}
	b.StopTimer()
	must(b, os.RemoveAll(s.Path("notes")))
}

func BenchmarkKeepByLink(b *testing.B) { benchmarkKeep(b, true) }
func BenchmarkKeepByCopy(b *testing.B) { benchmarkKeep(b, false) }

func BenchmarkKeepBranch(b *testing.B) {
	s := newScene(b, Limits{})
	s.Shell(history)
	for b.Loop() {
		must(b, s.store.Keep(approved("r_1"), action.Keep{GitDir: s.Path(".git"), Ref: "refs/heads/main"}, false))
	}
}
