package timeline

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/testkit"
	"wicket/rules/facts/repo"
)

// A bench is a project with a store, whose steps name their paths.
type bench struct {
	*testkit.Scene
	t      *testing.T
	limits Limits
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	return &bench{testkit.NewScene(t), t, Limits{Bytes: 1 << 30, FileBytes: 1 << 30, Age: time.Hour}}
}

func (b *bench) state() string { return b.Path("../state") }

func (b *bench) recorder() *Recorder {
	return Open(b.state(), b.limits).Record(Options{
		Session: "s_1", Project: b.Dir, Repos: repo.NewReader(b.Env), WorthOf: func(string, bool) action.Worth { return action.Personal },
	})
}

// step records a script that changes some paths of one worth. The script does not run if they cannot be kept.
func (b *bench) step(id string, worth action.Worth, script string, names ...string) error {
	r := b.recorder()
	defer r.Close()
	var changes []action.Change
	for _, name := range names {
		changes = append(changes, action.Change{Path: b.Path(name), Worth: worth})
	}
	err := r.Begin(func() Label { return Label{ID: id} }).Before(changes, Named)
	if err == nil {
		b.Shell(script)
	}
	return err
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) undo(sel Selection) (Result, error) {
	r := b.recorder()
	defer r.Close()
	sel.Project = b.Dir
	plan, err := r.Plan(sel)
	if err != nil {
		return Result{}, err
	}
	return plan.Restore(func(int, int) {})
}

func (b *bench) stored() (size int64) {
	for _, pack := range entriesOf(b.state() + "/timeline/packs") {
		stamp, _ := files.Stat(pack)
		size += stamp.Size
	}
	return size
}

func TestEqualContentIsStoredOnceAndAnInsertionCostsAChunk(t *testing.T) {
	b := newBench(t)
	b.Shell("head -c 12000000 /dev/urandom >a; cp a b; (head -c 5000000 a; echo new; tail -c +5000001 a) >c")
	b.must(b.step("r_AAAA", action.Personal, "rm a b c", "a", "b", "c"))
	if size := b.stored(); size < 12_000_000 || size > 12_000_000+4*largestChunk {
		t.Errorf("three versions of 12 MB take %d bytes", size)
	}
}

func TestAFileThatWasOnlyOpenedLeavesNothing(t *testing.T) {
	b := newBench(t)
	b.must(b.step("r_AAAA", action.Personal, "true", "notes/ideas.md"))
	if steps := Open(b.state(), b.limits).stepDirs("*"); b.stored() != 0 || steps != nil {
		t.Errorf("%d bytes and the steps %v are left", b.stored(), steps)
	}
}

func TestADamagedChunkIsNamedAndTheRestRestores(t *testing.T) {
	b := newBench(t)
	b.must(b.step("r_AAAA", action.Personal, "rm notes/ideas.md data/db.sqlite", "notes/ideas.md", "data/db.sqlite"))
	b.Shell("sed 's/only/ONLY/' ../state/timeline/packs/* >../damaged; cat ../damaged >../state/timeline/packs/*")
	result, err := b.undo(Selection{ID: "r_AAAA"})
	b.must(err)
	if result.Complete() || !strings.Contains(result.Left[0].Why, "damaged") || b.Exists("notes/ideas.md") || b.Read("data/db.sqlite") != "rows\n" {
		t.Errorf("%+v", *result.Plan)
	}
}

// A power cut can leave any part of the journal, and of the pack.
func TestNoCutOffStoreGivesAWrongCopy(t *testing.T) {
	b := newBench(t)
	b.must(b.step("r_AAAA", action.Personal, "rm notes/ideas.md", "notes/ideas.md"))
	restored := 0
	for _, path := range entriesOf(Open(b.state(), b.limits).stepDirs("*")[0]) {
		whole, err := os.ReadFile(path)
		b.must(err)
		for length := 0; length < len(whole); length += 7 {
			b.must(os.WriteFile(path, whole[:length], 0o600))
			_, _ = b.undo(Selection{ID: "r_AAAA"})
			if text, err := os.ReadFile(b.Path("notes/ideas.md")); err == nil && string(text) != "the only copy\n" {
				t.Fatalf("with %d bytes of %s it restored %q", length, path, text)
			} else if err == nil {
				restored++
			}
			_ = os.Remove(b.Path("notes/ideas.md"))
		}
		b.must(os.WriteFile(path, whole, 0o600))
	}
	if restored == 0 {
		t.Error("a journal that lacks only its last line restored nothing")
	}
}

func TestEvictionGoesByWorthAndSinceRefusesToCrossIt(t *testing.T) {
	b := newBench(t)
	b.limits.Bytes = 10 << 20
	for i, worth := range []action.Worth{action.Personal, action.Work, action.Scratch, action.Output, action.Scratch} {
		name := fmt.Sprint("f", i)
		b.Shell("head -c 3000000 /dev/urandom >" + name)
		b.must(b.step(fmt.Sprint("r_AAA", i), worth, "rm "+name, name))
	}
	if _, err := b.undo(Selection{Since: "r_AAA0"}); err == nil || !strings.Contains(err.Error(), "evicted") || b.Exists("f0") {
		t.Errorf("going back across an evicted step gave %v", err)
	}
	b.limits.Bytes = 1 << 30
	for i, kept := range []bool{true, true, false, false, true} {
		if _, err := b.undo(Selection{ID: fmt.Sprint("r_AAA", i)}); err != nil || b.Exists(fmt.Sprint("f", i)) != kept {
			t.Errorf("step %d came back: %v (%v)", i, !kept, err)
		}
	}
}

func TestThePersonsWorkIsNeverEvictedForRoom(t *testing.T) {
	b := newBench(t)
	b.limits.Bytes = 5 << 20
	b.Shell("head -c 3000000 /dev/urandom >a; head -c 3000000 /dev/urandom >b")
	b.must(b.step("r_AAAA", action.Personal, "rm a", "a"))
	if err := b.step("r_BBBB", action.Personal, "rm b", "b"); !errors.Is(err, errFull) {
		t.Errorf("a full store gave %v", err)
	}
	if _, err := b.undo(Selection{ID: "r_AAAA"}); err != nil || !b.Exists("a") {
		t.Errorf("the first copy is gone: %v", err)
	}
}

func TestOldStepsGoAndLeaveAHorizon(t *testing.T) {
	b := newBench(t)
	b.must(b.step("r_AAAA", action.Personal, "rm notes/ideas.md", "notes/ideas.md"))
	// A child that another test is starting shares the step's lock for a moment.
	for tries := 0; tries < 1000 && b.stored() != 0; tries++ {
		Open(b.state(), Limits{Bytes: 1 << 30, Age: time.Nanosecond}).sweep(0)
		time.Sleep(10 * time.Millisecond)
	}
	if _, err := b.undo(Selection{Since: "1h"}); err == nil || !strings.Contains(err.Error(), "evicted") || b.stored() != 0 {
		t.Errorf("got %v, with %d bytes stored", err, b.stored())
	}
}

func TestTheStoreIsPrivate(t *testing.T) {
	b := newBench(t)
	b.must(b.step("r_AAAA", action.Personal, "rm notes/ideas.md; echo x >new", "notes/ideas.md", "new"))
	if open := b.Shell("find ../state -perm -004 -o -perm -040"); open != "" {
		t.Errorf("others can read:\n%s", open)
	}
}

func TestFormat1OpensWhole(t *testing.T) {
	b := newBench(t)
	b.must(os.CopyFS(b.state()+"/undo", os.DirFS("testdata/format1")))
	b.Shell(`sed -i.bak "s#/PROJECT#$PWD#g" ../state/undo/*/journal`)
	_, err := b.undo(Selection{ID: "r_7Q2K"})
	b.must(err)
	got := b.Shell("cat old/run old/link; find old -perm 750 | sort; [ old/run -ef old/twin ]; git log --format=%s topic; git stash list; git show topic:file")
	if want := "kept\nkept\nold\nold/run\nold/twin\nOld\nstash@{0}: On topic: half done\ncommitted\n"; got != want || b.Exists("../state/undo") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	b := newBench(t)
	b.must(b.step("r_AAAA", action.Personal, "rm notes/ideas.md", "notes/ideas.md"))
	b.Shell(`echo '{"format":3}' >../state/timeline/steps/*/*/journal`)
	if _, err := b.undo(Selection{ID: "r_AAAA"}); err == nil || !strings.Contains(err.Error(), "newer wicket") {
		t.Errorf("got %v", err)
	}
}

// The bytes are those that the first release wrote for a file of this name, inode, size and time.
func TestMadeV1IsReadAsTheFirstReleaseWroteIt(t *testing.T) {
	b := newBench(t)
	slot, _ := hex.DecodeString("8416e3d9259ce3aa53c1ea2732baaa08e67ac90100000000")
	b.must(os.MkdirAll(b.state(), 0o700))
	b.must(os.WriteFile(b.state()+"/made.v1", append(make([]byte, 1393152), slot...), 0o600))
	stamp := files.Stamp{Inode: 4242, Size: 5, Mtime: 1798884851115290995}
	if whole, _ := b.recorder().Origin(b.Path("scratch.py"), stamp); !whole {
		t.Error("the file is not the agent's")
	}
	stamp.Size++
	if whole, _ := b.recorder().Origin(b.Path("scratch.py"), stamp); whole {
		t.Error("the changed file is still the agent's")
	}
}

func TestWhenIsRead(t *testing.T) {
	now := time.Date(2027, 1, 2, 13, 0, 0, 0, time.UTC)
	for text, ago := range map[string]time.Duration{
		"20m": 20 * time.Minute, "2d": 48 * time.Hour, "12:30": 30 * time.Minute, "9:00": 4 * time.Hour, "14:00": 23 * time.Hour, "2027-01-02T13:00:00+01:00": time.Hour,
	} {
		if got, err := parseTime(text, now); err != nil || now.Sub(got) != ago {
			t.Errorf("%s is %v ago (%v), want %v", text, now.Sub(got), err, ago)
		}
	}
	for _, text := range []string{"20", "-5m", "25:00", "yesterday", "2027-01-03T00:00:00Z"} {
		if _, err := parseTime(text, now); err == nil {
			t.Errorf("%s was taken for a time", text)
		}
	}
}

// A file that is only held is looked at once a second, which must not put off the end of the agent's next edit.
func TestAnEditBringsTheNextLookForward(t *testing.T) {
	b := newBench(t)
	r := b.recorder()
	defer r.Close()
	r.mu.Lock()
	r.tickSoon()
	seldom := r.nextTick
	r.live(r.Between(func() string { return "edit" }))
	next := r.nextTick
	r.mu.Unlock()
	if !next.Before(seldom) {
		t.Errorf("the next look is at %v, as before the edit", next)
	}
}

func TestEditsWithAPauseBetweenAreTwoSteps(t *testing.T) {
	b := newBench(t)
	r := b.recorder()
	edit := func(name string, worth action.Worth) {
		b.must(r.Between(func() string { return "edit" }).Before([]action.Change{{Path: b.Path(name), Worth: worth}}, Held))
		b.Write(name, time.Now().String())
	}
	edit("src/app.py", action.Work)
	first := b.Read("src/app.py")
	for range 6 {
		time.Sleep(tick)
		edit("../transcript", action.ToolState)
	}
	since := time.Now().Format(time.RFC3339Nano)
	edit("src/app.py", action.Work)
	r.Close()
	_, err := b.undo(Selection{Since: since})
	b.must(err)
	if now := b.Read("src/app.py"); now != first {
		t.Errorf("going back to the pause gives %q, not %q", now, first)
	}
}
