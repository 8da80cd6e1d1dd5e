package facts

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"wicket/internal/action"
)

// reportCPU measures processor time, which other load disturbs less than it does the clock.
func reportCPU(b *testing.B, who int) (stop func()) {
	used := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := used()
	return func() { b.ReportMetric(float64(used()-before)/float64(b.N), "cpu-ns/op") }
}

func BenchmarkSystemCall(b *testing.B) {
	s := newScene(b, "mkdir -p node_modules/a/lib; touch node_modules/a/lib/b.js")
	time.Sleep(50 * time.Millisecond) // until file times have settled
	by := actor("tar xf x")
	for _, c := range []struct {
		op   action.Op
		path string
	}{
		{action.Delete, "node_modules/a/lib/b.js"}, {action.Create, "node_modules/a/lib/c.js"}, {action.Delete, "dist/app.js"},
		{action.Overwrite, "/tmp/no-such-thing.s"}, {action.Create, "~/.cache/go-build/00/a"}, {action.Create, "src/new.py"}, {action.Overwrite, "README.md"},
	} {
		effect, a := action.Effect{Op: c.op, Target: s.abs(c.path)}, &action.Action{Depth: action.AtEffect}
		b.Run(string(c.op)+" "+c.path, func(b *testing.B) {
			defer reportCPU(b, syscall.RUSAGE_SELF)()
			for b.Loop() {
				s.machine.View(a, true).Apply(effect, by)
			}
		})
	}
}

func BenchmarkMayBeSecret(b *testing.B) {
	s := newScene(b, "")
	path := s.Path("src/deep/er/module.py")
	for b.Loop() {
		s.machine.MayBeSecret(path)
	}
}

func BenchmarkFirstAnswer(b *testing.B) {
	s := newScene(b, "")
	for b.Loop() {
		New(Config{Dir: s.Dir, Env: s.Env, Knowledge: packs()}).MayBeSecret("/etc/hosts")
	}
}

// Each delete is judged by a new Machine, which has to read the index first.
func BenchmarkLargeRepository(b *testing.B) {
	s := newScene(b, "")
	for i := range 100_000 {
		s.Write(fmt.Sprintf("all/%d/%d/file%d.go", i/2000, i/50%40, i), "package p\n")
	}
	s.Shell("sleep 1; git add all; git -c gc.auto=0 commit -qm All")
	b.Run("git status", func(b *testing.B) {
		defer reportCPU(b, syscall.RUSAGE_CHILDREN)()
		for b.Loop() {
			status := exec.Command("git", "status", "--porcelain")
			status.Dir, status.Env = s.Dir, s.Env
			if status.Run() != nil {
				b.Fatal("git status failed")
			}
		}
	})
	for _, path := range []string{"all/7/7/file14350.go", "all/7", "all"} {
		b.Run("delete "+path, func(b *testing.B) {
			defer reportCPU(b, syscall.RUSAGE_SELF)()
			for b.Loop() {
				s.machine = New(Config{Dir: s.Dir, Env: s.Env, Knowledge: packs()})
				if got := s.do(s.script(), "rm", "delete -r "+path)[0].Tags; !got.Any(Tracked) {
					b.Fatal(got)
				}
			}
		})
	}
}
