package terminal

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

var samples = []struct{ name, line string }{
	{"text", "the quick brown fox jumps over the lazy dog, and then does it all over again\r\n"},
	{"frames", "\x1b[?2026h\x1b[12;3H\x1b[38;2;215;119;87m✻\x1b[39m \x1b[1mWorking…\x1b[22m (12s · esc to interrupt)\x1b[K\x1b[?2026l"},
}

func megabyteOf(line string) []byte { return bytes.Repeat([]byte(line), 1<<20/len(line)) }

// besideScript runs a benchmark on a program with no wrapper, under script(1), and under a Host.
func besideScript(b *testing.B, program string, run func(b *testing.B, master *os.File)) {
	program = "stty raw -echo; printf R; " + program
	for _, wrapper := range []struct {
		name string
		argv []string
	}{
		{"bare", []string{"bash", "-c", program}},
		{"script", []string{"script", "-qc", program, "/dev/null"}},
		{"wicket", []string{self(b), program}},
	} {
		b.Run(wrapper.name, func(b *testing.B) {
			cmd := exec.Command(wrapper.argv[0], wrapper.argv[1:]...)
			if cmd.Err != nil || wrapper.name == "script" && runtime.GOOS != "linux" {
				b.Skip("needs the script of util-linux")
			}
			cmd.Dir, cmd.Env = b.TempDir(), append(os.Environ(), "TERMINAL_TEST_ROLE=host", "SHELL=/bin/bash")
			master, err := pty.Start(cmd)
			if err != nil {
				b.Fatal(err)
			}
			if _, err := term.MakeRaw(int(master.Fd())); err != nil {
				b.Fatal(err)
			}
			defer func() {
				master.Close()
				_ = cmd.Process.Signal(syscall.SIGKILL)
				_ = cmd.Wait()
			}()
			receive(b, master, make([]byte, 1))
			run(b, master)
		})
	}
}

func receive(b *testing.B, master *os.File, buffer []byte) {
	if _, err := io.ReadFull(master, buffer); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkEcho(b *testing.B) {
	besideScript(b, "exec cat", func(b *testing.B, master *os.File) {
		key := []byte("k")
		for b.Loop() {
			_, _ = master.Write(key)
			receive(b, master, key)
		}
	})
}

func BenchmarkThroughput(b *testing.B) {
	for _, sample := range samples {
		b.Run(sample.name, func(b *testing.B) {
			data, path := megabyteOf(sample.line), filepath.Join(b.TempDir(), "sample")
			if err := os.WriteFile(path, data, 0o600); err != nil {
				b.Fatal(err)
			}
			besideScript(b, "f="+path+"; while cat"+strings.Repeat(" $f", 100)+"; do :; done", func(b *testing.B, master *os.File) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					receive(b, master, data)
				}
			})
		})
	}
}

func BenchmarkTracker(b *testing.B) {
	for _, sample := range samples {
		b.Run(sample.name, func(b *testing.B) {
			var t tracker
			data := megabyteOf(sample.line)
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				t.scan(data)
			}
		})
	}
}
