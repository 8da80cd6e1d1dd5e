package testkit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A Scene is a scratch home with a git project in it. The project has a
// committed README.md and src/app.py, an untracked notes/ideas.md, an ignored
// but unique data/db.sqlite, and an ignored, rebuildable dist/app.js.
type Scene struct {
	Home string
	Dir  string // the project
	Env  []string
	t    testing.TB
	user *syscall.Credential
}

// NewScene builds a scene that is removed when the test ends.
func NewScene(t testing.TB) *Scene {
	t.Helper()
	s := NewEmptyScene(t, "project")
	s.Write("README.md", "# Project\n")
	s.Write("src/app.py", "print('hello')\n")
	s.Write(".gitignore", "dist/\ndata/\nnode_modules/\n.env\n")
	s.Shell("git init -q && git add -A && git commit -qm Start")
	s.Write("notes/ideas.md", "the only copy\n")
	s.Write("data/db.sqlite", "rows\n")
	s.Write("dist/app.js", "built\n")
	return s
}

// NewEmptyScene is NewScene with nothing in the project's folder.
func NewEmptyScene(t testing.TB, project string) *Scene {
	t.Helper()
	// Not t.TempDir, which fails the test if a killed session's supervisor is still writing its last row.
	root, err := os.MkdirTemp("", "wicket-scene-")
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(root) })
		root, err = filepath.EvalSymlinks(root)
	}
	s := &Scene{Home: filepath.Join(root, "home"), Dir: filepath.Join(root, "home", project), t: t}
	if err != nil || os.MkdirAll(s.Dir, 0o755) != nil {
		t.Fatalf("making %s: %v", s.Dir, err)
	}
	s.Env = []string{
		"HOME=" + s.Home, "PATH=/usr/local/bin:/usr/bin:/bin", "SHELL=/bin/bash",
		"LANG=C.UTF-8", "TERM=xterm-256color", "GIT_CONFIG_NOSYSTEM=1",
	}
	s.Write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
	return s
}

// DropRoot gives the scene to an ordinary user, who runs its commands, if the tests run as root.
func (s *Scene) DropRoot() {
	const nobody = 65534
	if os.Geteuid() == 0 {
		s.Shell(fmt.Sprintf("chown -R %d:%[1]d ~/..", nobody))
		s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}

func (s *Scene) runAsUser(cmd *exec.Cmd) {
	if s.user != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user, Setsid: true}
	}
}

// Path returns the absolute form of a path relative to the project.
func (s *Scene) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write makes a file, relative to the project, with its folders.
func (s *Scene) Write(name, content string) {
	s.t.Helper()
	path := s.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		s.t.Fatal(err)
	}
}

// Read returns a file's content, and fails the test if it has none.
func (s *Scene) Read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.Path(name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(content)
}

// Exists reports whether anything is at a path relative to the project.
func (s *Scene) Exists(name string) bool {
	_, err := os.Lstat(s.Path(name))
	return err == nil
}

// Shell runs set-up commands in the project, unguarded, and returns their output.
func (s *Scene) Shell(script string) string {
	s.t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	s.runAsUser(cmd)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// Command prepares a run of the real binary in the project.
func (s *Scene) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	binary := Binary(s.t)
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = s.Dir, raceEnv()
	s.runAsUser(cmd)
	for _, entry := range s.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			entry = "PATH=" + filepath.Dir(binary) + ":" + path
		}
		cmd.Env = append(cmd.Env, entry)
	}
	return cmd
}

// A Result is how a run ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Wicket runs the real binary in the project, with no terminal.
func (s *Scene) Wicket(args ...string) Result {
	s.t.Helper()
	return s.Run(s.Command(args...))
}

// Run runs a prepared command to its end.
func (s *Scene) Run(cmd *exec.Cmd) Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
