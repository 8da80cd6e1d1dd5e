package made

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"
)

type scene struct {
	*Files
	t          testing.TB
	state, dir string
}

func newScene(t testing.TB) *scene {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return (&scene{t: t, state: filepath.Join(t.TempDir(), "state"), dir: dir}).session()
}

// session starts another session on the same state.
func (s scene) session() *scene {
	s.Files = Open(s.state)
	s.t.Cleanup(func() { must(s.t, s.Close()) })
	return &s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *scene) path(name string) string { return filepath.Join(s.dir, name) }

func (s *scene) write(name, content string) {
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s *scene) create(name string) {
	s.Note(s.path(name))
	s.write(name, "made")
}

func (s *scene) move(from, to string) {
	s.Moved(s.path(from), s.path(to))
	must(s.t, os.Rename(s.path(from), s.path(to)))
}

func (s *scene) expect(want bool, names ...string) {
	s.t.Helper()
	for _, name := range names {
		info, err := os.Lstat(s.path(name))
		must(s.t, err)
		if s.Has(s.path(name), info) != want {
			s.t.Errorf("Has(%s) is not %v", name, want)
		}
	}
}

func TestAFileIsOursUntilSomeoneElseChangesIt(t *testing.T) {
	s := newScene(t)
	s.write("theirs", "made")
	for _, name := range []string{"kept", "edited", "touched", "replaced", "forgotten"} {
		s.create(name)
	}
	s.expect(true, "kept")
	if _, err := os.Stat(s.state); err == nil {
		t.Error("the disk was written before Settle")
	}
	s.Settle()

	s.write("edited", "by a person")
	must(t, os.Chtimes(s.path("touched"), time.Time{}, time.Unix(1e9, 0)))
	must(t, os.Rename(s.path("theirs"), s.path("replaced")))
	s.Forget(s.path("forgotten"))
	s.expect(false, "forgotten")
	s.Settle()
	for _, session := range []*scene{s, s.session()} {
		session.expect(true, "kept")
		session.expect(false, "edited", "touched", "replaced", "forgotten")
	}
}

func TestRenames(t *testing.T) {
	for _, settled := range []bool{false, true} {
		s := newScene(t)
		s.write("old", "theirs")
		s.write("source", "theirs")
		for _, name := range []string{"a", "draft", "out", "tmp/deep/file"} {
			s.create(name)
		}
		if settled {
			s.Settle()
		}
		s.move("a", "b")
		s.move("draft", "old")
		s.move("source", "out")
		s.move("tmp", "final")
		s.write("a", "theirs")
		for range 2 {
			s.expect(true, "b", "final/deep/file")
			s.expect(false, "old", "out", "a")
			s.Settle()
		}
	}
}

func TestAFileMadeJustAfterSettleLookedIsOurs(t *testing.T) {
	s := newScene(t)
	s.Note(s.path("late"))
	s.Note(s.path("never"))
	s.Settle()
	s.timer.Stop()
	s.write("late", "made")
	s.Settle()
	s.write("never", "theirs")
	s.expect(true, "late")
	s.expect(false, "never")
}

func TestALogStaysOursWhileItsWriterRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	s := newScene(t)
	s.Note(s.path("log"))
	s.create("input")
	server := exec.Command("sh", "-c", `(exec 3>>log 4<input; echo; while read -r line; do echo "$line" >&3; echo; done); :`)
	server.Dir = s.dir
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	must(t, server.Start())
	replies := bufio.NewScanner(out)
	for range 3 {
		replies.Scan()
		s.Settle()
		fmt.Fprintln(in, "a line")
	}
	replies.Scan()
	s.write("input", "by a person")
	s.expect(false, "input")
	s.session().expect(true, "log")

	in.Close()
	must(t, server.Wait())
	s.expect(true, "log")
	s.Settle()
	s.expect(true, "log")
	s.write("log", "by a person")
	s.expect(false, "log")
}

func TestConcurrentSessionsLoseNothing(t *testing.T) {
	s := newScene(t)
	var sessions sync.WaitGroup
	var names []string
	for n := range 8 {
		session, first := s.session(), len(names)
		for i := range 100 {
			names = append(names, fmt.Sprint(n, "/", i))
		}
		own := names[first:]
		sessions.Go(func() {
			for i, name := range own {
				session.create(name)
				if i%10 == 9 {
					session.Settle()
				}
			}
		})
	}
	sessions.Wait()
	s.expect(true, names...)
}

func TestAFullBucketDropsItsOldest(t *testing.T) {
	var b bucket
	for i := range bucketSlots {
		b.set(i, slot{key: uint64(i + 1), stamp: 1, stored: uint32(100 + (i+5)%bucketSlots)})
	}
	if i, found := b.place(999); found || b.slot(i).stored != 100 {
		t.Errorf("placed over %+v", b.slot(i))
	}
}

type storedInfo struct{ fs.FileInfo }

func (storedInfo) IsDir() bool        { return false }
func (storedInfo) Mode() fs.FileMode  { return 0o644 }
func (storedInfo) Size() int64        { return 5 }
func (storedInfo) ModTime() time.Time { return time.Unix(1700000000, 42) }
func (storedInfo) Sys() any           { return &syscall.Stat_t{Ino: 1234} }

// These are the bytes that version 1 stores for the file above.
func TestATableOfVersion1StillOpens(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "made.v1"), append(make([]byte, 2184704), "\x1b\x33\x02\x5a\xb0\xa3\xab\x32\x6e\x7a\xc9\x81\xed\x90\x33\x5d\x15\x55\xb0\x01\x00\x00\x00\x00"...), 0o600))
	files := Open(dir)
	defer files.Close()
	if !files.Has("/project/out.txt", storedInfo{}) || files.Has("/project/other.txt", storedInfo{}) {
		t.Error("the stored table reads differently")
	}
}

func BenchmarkNote(b *testing.B) {
	s := newScene(b)
	path := s.path("src/pkg/file.go")
	for b.Loop() {
		s.Note(path)
	}
}

func BenchmarkHasSettled(b *testing.B) {
	s := newScene(b)
	s.create("file")
	s.Settle()
	path := s.path("file")
	info, _ := os.Lstat(path)
	for b.Loop() {
		s.Has(path, info)
	}
}

func BenchmarkSettle1000(b *testing.B) {
	s := newScene(b)
	for i := range 1000 {
		s.create(fmt.Sprint(i))
	}
	for b.Loop() {
		for i := range 1000 {
			s.Note(s.path(fmt.Sprint(i)))
		}
		s.Settle()
	}
}
