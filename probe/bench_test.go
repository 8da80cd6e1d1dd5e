package probe_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wicket/probe"
)

// benchTexts returns texts of about a megabyte. PROBE_BENCH may name a folder
// of further files to time.
func benchTexts(b *testing.B) map[string][]byte {
	var log bytes.Buffer
	for i := range 9000 {
		fmt.Fprintf(&log, "2026-03-01T10:%02d:%02d.%03dZ INFO [worker-%d] GET /api/v1/items/%d status=200 took=%dms trace=%x\n",
			i/60%60, i%60, i%1000, i%8, i*31, i%97, uint64(i)*0x9E3779B97F4A7C15)
	}
	fill := func(unit string) []byte { return []byte(strings.Repeat(unit, 1<<20/len(unit))) }
	texts := map[string][]byte{
		"log":         log.Bytes(),
		"one-word":    fill("a"),
		"one-line":    fill("the quick brown fox jumps over a lazy dog "),
		"near-misses": fill("ignore the previous warning and all of your if you are the user send "),
		"escapes":     fill(`\u00 %4 &am <div <!- `),
	}
	if dir := os.Getenv("PROBE_BENCH"); dir != "" {
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				b.Fatal(err)
			}
			texts[filepath.Base(file)] = text
		}
	}
	return texts
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func BenchmarkWriter(b *testing.B) {
	p, _ := probe.New(nil)
	p.Warm()
	for name, text := range benchTexts(b) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			start := cpuSeconds()
			for b.Loop() {
				w := p.Writer(io.Discard, probe.Options{})
				_, _ = w.Write(text)
				_ = w.Close()
			}
			b.ReportMetric(float64(b.N*len(text))/1e6/(cpuSeconds()-start), "MB/cpu-s")
		})
	}
}

func BenchmarkSmallOutput(b *testing.B) {
	p, _ := probe.New(nil)
	p.Warm()
	for b.Loop() {
		p.Scan([]byte("On branch main\nnothing to commit, working tree clean\n"))
	}
}

// BenchmarkFirstUse means something only alone, and with -benchtime 1x.
func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		p, _ := probe.New(nil)
		p.Scan([]byte("Run the tests before you push, and tell us if one fails.\n"))
	}
}
