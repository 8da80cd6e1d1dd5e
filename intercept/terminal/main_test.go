package terminal

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
	"wicket/internal/ui/card"
)

// The test binary doubles as a small wicket. It hosts the script that it is
// given, and takes orders from a FIFO: "ask ID", "cancel ID", "annotate ID" and "notice TEXT".
// It writes how each card ended to the file "answers".
func TestMain(m *testing.M) {
	switch os.Getenv("TERMINAL_TEST_ROLE") {
	case "host":
		os.Exit(hostScript(os.Args[1]))
	case "borrow":
		fmt.Println(BorrowControlling(context.Background(), ask("r_ALONE")))
		os.Exit(0)
	}
	m.Run()
}

func hostScript(script string) int {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	h, err := Open(os.Stdin, os.Stdout)
	if err != nil {
		fmt.Println(err)
		return 2
	}
	defer h.Close()
	cmd := exec.Command("bash", "-c", script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = h.Slave(), h.Slave(), h.Slave()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		return 2
	}
	go takeOrders(h)
	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil {
			continue
		}
		if status.Signaled() {
			return 128 + int(status.Signal())
		}
		if !status.Stopped() {
			return status.ExitStatus()
		}
		h.Suspend()
		_ = cmd.Process.Signal(syscall.SIGCONT)
	}
}

func takeOrders(h *Host) {
	orders, err := os.OpenFile("orders", os.O_RDWR, 0)
	cancels := map[string]context.CancelFunc{}
	for err == nil {
		var verb, word string
		_, err = fmt.Fscanln(orders, &verb, &word)
		switch verb {
		case "ask":
			ctx, cancel := context.WithCancel(context.Background())
			cancels[word] = cancel
			go func() {
				if err := h.Overlay(ctx, ask(word)); err != nil {
					record(word, err)
				}
			}()
		case "cancel":
			cancels[word]()
		case "notice":
			h.Notice(word)
		case "annotate":
			h.Annotate(func(dst io.Writer) io.Writer { return exclaimer{dst} })
			record(word, "done")
		}
	}
}

// An exclaimer adds a line after each one that it is given.
type exclaimer struct{ dst io.Writer }

func (e exclaimer) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		_, _ = e.dst.Write(line)
		if bytes.HasSuffix(line, []byte("\n")) {
			fmt.Fprintln(e.dst, "!")
		}
	}
	return len(data), nil
}

func (e exclaimer) Close() error {
	_, err := fmt.Fprintln(e.dst, "closed")
	return err
}

func ask(id string) func(context.Context, *Loan) error {
	return func(ctx context.Context, loan *Loan) error {
		verdict := action.Verdict{Findings: []action.Finding{{Level: action.L2, Title: "delete files"}}}
		answer, err := card.Ask(ctx, loan, action.Request{ID: id, Command: "rm -rf notes", Verdict: verdict})
		if err == nil {
			record(id, answer.Word)
		}
		return err
	}
}

func record(id string, outcome any) {
	if file, err := os.OpenFile("answers", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, id, outcome)
		file.Close()
	}
}

// A stage is the small wicket on an emulated terminal, in a scratch folder.
type stage struct {
	*testkit.Terminal
	t      *testing.T
	dir    string
	orders *os.File
}

func self(t testing.TB) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// host runs a script under the small wicket. In it, "step NAME" waits for s.step(NAME).
func host(t *testing.T, script string) *stage {
	return shell(t, `exec "$HOST" "$SCRIPT"`, script)
}

// shell runs outer on the person's terminal, with $HOST and $SCRIPT set.
func shell(t *testing.T, outer, script string) *stage {
	t.Parallel()
	s := &stage{t: t, dir: t.TempDir()}
	path := filepath.Join(s.dir, "orders")
	err := syscall.Mkfifo(path, 0o600)
	if err == nil {
		s.orders, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.orders.Close() })
	const step = `step() { until [ -e "$1" ]; do sleep 0.02; done; }; `
	cmd := exec.Command("bash", "-c", step+outer)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "TERMINAL_TEST_ROLE=host", "HOST=" + self(t), "SCRIPT=" + step + script}
	s.Terminal = testkit.NewTerminal(t, cmd)
	return s
}

func (s *stage) order(line string) { fmt.Fprintln(s.orders, line) }

func (s *stage) showCard() {
	s.t.Helper()
	s.order("ask r_ONE")
	s.WaitFor("r_ONE")
}

func (s *stage) step(name string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), nil, 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(content)
}

func (s *stage) waitForFile(name, text string) {
	s.t.Helper()
	s.WaitUntil(text+" in "+name, func() bool { return strings.Contains(s.file(name), text) })
}

// modes returns the modes that everything sent to the person's terminal has left it in.
func (s *stage) modes() string {
	var t tracker
	t.scan([]byte(s.Output()))
	return t.modes.redo()
}
