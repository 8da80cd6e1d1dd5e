package testkit

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// patience is long because it only matters when a test is failing, or the machine is loaded.
const patience = 60 * time.Second

// A Terminal is an emulated terminal with a command running on it.
type Terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	master *os.File
	slave  *os.File
	exited chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	output   []byte
}

// NewTerminal starts cmd as the session leader of an 80×24 terminal. Streams
// that cmd already has are left alone. It is killed when the test ends.
func NewTerminal(t testing.TB, cmd *exec.Cmd) *Terminal {
	t.Helper()
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	s := &Terminal{t: t, cmd: cmd, master: interruptible(t, master), slave: slave, exited: make(chan struct{}), emulator: vt.NewEmulator(80, 24)}
	s.Resize(80, 24)
	if cmd.Stdin == nil {
		cmd.Stdin = slave
	}
	if cmd.Stdout == nil {
		cmd.Stdout = slave
	}
	if cmd.Stderr == nil {
		cmd.Stderr = slave
	}
	controlling := slices.Index([]any{cmd.Stdin, cmd.Stdout, cmd.Stderr}, any(slave))
	if controlling < 0 {
		controlling, cmd.ExtraFiles = 3+len(cmd.ExtraFiles), append(cmd.ExtraFiles, slave)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: controlling}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go s.emulate()
	go s.answerQueries()
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	t.Cleanup(s.end)
	return s
}

// interruptible reopens a file so that closing it ends a read, as a hang-up needs.
func interruptible(t testing.TB, file *os.File) *os.File {
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		t.Fatal(err)
	}
	return os.NewFile(uintptr(fd), file.Name())
}

func (s *Terminal) emulate() {
	defer s.emulator.InputPipe().(io.Closer).Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := s.master.Read(buffer)
		if err != nil {
			return
		}
		s.mu.Lock()
		s.output = append(s.output, buffer[:n]...)
		_, _ = s.emulator.Write(buffer[:n])
		s.mu.Unlock()
	}
}

// answerQueries keeps reading after a hang-up, since the emulator blocks on an unread reply.
func (s *Terminal) answerQueries() {
	_, _ = io.Copy(s.master, s.emulator)
	_, _ = io.Copy(io.Discard, s.emulator)
}

func (s *Terminal) end() {
	s.HangUp()
	select {
	case <-s.exited:
	case <-time.After(2 * time.Second):
		_ = s.cmd.Process.Kill()
	}
	_ = s.slave.Close()
}

// Type sends keys in one write. Enter is "\r".
func (s *Terminal) Type(keys string) {
	s.t.Helper()
	if _, err := s.master.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

// Answer waits until a card takes answers, then types a line and Enter.
// Before answering a second card or step, WaitFor something that only it shows.
func (s *Terminal) Answer(line string) {
	s.t.Helper()
	s.WaitUntil("a card's prompt", func() bool { return strings.HasSuffix(s.Screen(), "\n>") })
	s.Type(line + "\r")
}

// Screen returns the visible text, without trailing spaces or trailing empty rows.
func (s *Terminal) Screen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows := strings.Split(s.emulator.String(), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}

// Output returns every byte that the terminal has received.
func (s *Terminal) Output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

// Inspect gives a look at the emulator, for cursor, colours and the like.
func (s *Terminal) Inspect(look func(*vt.Emulator)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	look(s.emulator)
}

// TTY returns the command's side of the terminal.
func (s *Terminal) TTY() *os.File { return s.slave }

// WaitFor waits until text is on the screen, and returns that screen.
func (s *Terminal) WaitFor(text string) (screen string) {
	s.t.Helper()
	s.WaitUntil(text, func() bool {
		screen = s.Screen()
		return strings.Contains(screen, text)
	})
	return screen
}

// WaitForGone waits until text is not on the screen.
func (s *Terminal) WaitForGone(text string) {
	s.t.Helper()
	s.WaitUntil(text+" to go", func() bool { return !strings.Contains(s.Screen(), text) })
}

// WaitUntil waits for a condition, and fails the test with the screen if it never holds.
func (s *Terminal) WaitUntil(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %q; the screen is:\n%s", what, s.Screen())
		}
	}
}

// Resize changes the terminal's size.
func (s *Terminal) Resize(columns, rows int) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(columns, rows)
	if err := pty.Setsize(s.slave, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}); err != nil {
		s.t.Fatal(err)
	}
}

// HangUp closes the terminal, as closing its window does.
func (s *Terminal) HangUp() { _ = s.master.Close() }

// Wait waits for the command to end and for its output to be on the screen.
// It returns the exit status, which is -1 after a signal.
func (s *Terminal) Wait() int {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.t.Fatalf("the command did not end; the screen is:\n%s", s.Screen())
	}
	// A daemon may keep the terminal open, so follow the output with a mark rather than wait for its end.
	const mark = "\x1b_end of test\x1b\\"
	if _, err := s.slave.WriteString(mark); err == nil {
		s.WaitUntil("the last output", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			before, after, found := strings.Cut(string(s.output), mark)
			s.output = []byte(before + after)
			return found
		})
	}
	return s.cmd.ProcessState.ExitCode()
}
