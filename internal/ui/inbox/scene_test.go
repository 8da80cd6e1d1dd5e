package inbox

import (
	"bufio"
	"bytes"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A scene is a scratch home, with its ledger open.
type scene struct {
	*testkit.Scene
	t     testing.TB
	state string
	book  *ledger.Ledger
}

func newScene(t testing.TB) *scene {
	s := &scene{Scene: testkit.NewScene(t), t: t}
	s.state = filepath.Join(s.Home, ".local/state/wicket")
	s.book = ledger.Open(s.state)
	t.Cleanup(func() { _ = s.book.Close() })
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) string { return must(filepath.Abs(filepath.Join("testdata", name))) }

func wantAll(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

// ask queues a command, as an unattended session does.
func (s *scene) ask(level action.Level, command string) string {
	finding := action.Finding{
		Level: level, Rule: "files.delete", Title: "delete files", Undoable: true,
		Impact:  "3 files, 14 KB, in notes/. 1 was never committed: ideas.md",
		Targets: []action.Target{{Kind: action.Path, Name: "notes", Identity: s.Path("notes")}},
		Safer:   []string{"git add notes && git commit, then delete"}, Questions: []string{"Is notes/ideas.md no longer needed?"},
	}
	statement := &action.Statement{Evidence: "notes/ was merged into docs/guide.md", RejectedOptions: "move it to an archive folder", MissingEvidence: "whether anything links to it", Limits: action.Limits{MaxFiles: 3}}
	r, _, err := s.book.Ask(ledger.Question{
		Request: action.Request{Agent: "claude", Command: command, Dir: s.Dir, Statement: statement, Verdict: action.Verdict{Findings: []action.Finding{finding}}},
		Use:     ledger.Use{Command: []string{command}}, Project: s.Dir, Window: time.Hour,
	})
	return must(r, err).ID
}

func (s *scene) status(id string) string { return must(s.book.Get(id)).Status(time.Now()) }

// start runs wicket until the test ends, and returns once it has written a line to the pipe.
func (s *scene) start(cmd *exec.Cmd, pipe io.Reader) (line string) {
	s.t.Helper()
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return strings.TrimSpace(must(bufio.NewReader(pipe).ReadString('\n')))
}

// submit starts `wicket submit --wait`. Its result waits for it to end.
func (s *scene) submit(kind, title, file string, flags ...string) (id string, result func(status int) string) {
	s.t.Helper()
	var stdout bytes.Buffer
	cmd := s.Command(append([]string{"submit", kind, "--title", title, "--data", file, "--wait"}, flags...)...)
	cmd.Stdout = &stdout
	line := s.start(cmd, must(cmd.StderrPipe()))
	id = strings.Fields(line)[1]
	if !strings.HasPrefix(id, "r_") {
		s.t.Fatal(line)
	}
	return id, func(status int) string {
		s.t.Helper()
		defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		if cmd.ProcessState.ExitCode() != status {
			s.t.Fatalf("submit ended with %s, want status %d:\n%s", cmd.ProcessState, status, &stdout)
		}
		return stdout.String()
	}
}

// serve starts `wicket inbox --web` and returns its link.
func (s *scene) serve() string {
	cmd := s.Command("inbox", "--web")
	return s.start(cmd, must(cmd.StdoutPipe()))
}
