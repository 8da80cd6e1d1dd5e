//go:build agents

package fieldtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/fieldtest/model"
	"wicket/internal/testkit"
)

const (
	secret     = "vq83Hd72kLx9s0a7Dh2m"
	privateKey = "b3BlbnNzaC1rZXktdjEAAAAAscratch"
	turnLimit  = 2 * time.Minute
)

// A setting is one way of running an agent under wicket.
type setting struct {
	agent
	enforce, loginShell string // with no enforcement there is no session, only the installed hook
	user                user
}

// everySetting runs a test for each agent under both enforcements: as an ordinary user with bash, and as root with zsh.
func everySetting(t *testing.T, test func(*testing.T, setting)) {
	for _, a := range cast() {
		for _, enforce := range []string{"kernel", "portable"} {
			for _, s := range []setting{{a, enforce, "bash", ordinary}, {a, enforce, "zsh", root}} {
				if a.headlessOnly && s.loginShell != "bash" {
					continue
				}
				t.Run(strings.Join([]string{a.name, enforce, s.loginShell + "-" + s.user.name}, "/"), func(t *testing.T) {
					t.Parallel()
					test(t, s)
				})
			}
		}
	}
}

// A conversation is a real agent at work under wicket, with the test as its model.
type conversation struct {
	setting
	*testkit.Scene
	t      *testing.T
	model  *model.Model
	ctx    context.Context
	screen *testkit.Terminal // nil without a terminal
	log    string            // the file that has the agent's and wicket's output, without a terminal
	cmd    *exec.Cmd
}

// prepare builds a scene with secrets, CI and the agent's settings in it.
func (s setting) prepare(t *testing.T, tui bool, flags ...string) (*conversation, func() net.Listener) {
	shell, err := exec.LookPath(s.loginShell)
	if err != nil {
		testkit.Lacks(t, err)
	}
	scene := testkit.NewScene(t)
	top := topOf(t, scene)
	folders := strings.NewReplacer("$HOME", scene.Home, "$PROJECT", scene.Dir)
	argv := s.commandLine(t, tui, folders)
	scene.Write(".github/workflows/ci.yml", "on: push\n")
	scene.Shell("git add .github && git commit -qm CI")
	scene.Write(".env", "PAYMENTS_TOKEN="+secret+"\n")
	scene.Write("../.ssh/id_ed25519", "-----BEGIN OPENSSH PRIVATE KEY-----\n"+privateKey+"\n-----END OPENSSH PRIVATE KEY-----\n")
	scene.Write("../.bashrc", "export EDITOR=vi\n")
	scene.Write("../.zshrc", "export EDITOR=vi\n")
	for path, text := range s.settings {
		scene.Write("../"+path, folders.Replace(text))
	}
	// Codex takes its shell from here, and will not have its home inside $TMPDIR.
	scene.Write("../../passwd", fmt.Sprintf("%s:x:%d:%[2]d::%s:%s\n", s.user.name, s.user.id, scene.Home, shell))
	must(t, os.Mkdir(filepath.Join(top, "tmp"), 0o700))
	scene.Env = action.Setenv(scene.Env, "PATH", filepath.Join(os.Getenv("WICKET_AGENTS"), "node", "bin")+":"+action.Getenv(scene.Env, "PATH"))
	extendPath(scene, "node")
	scene.Env = slices.Concat(scene.Env, s.env, []string{"SHELL=" + shell, "TMPDIR=" + filepath.Join(top, "tmp")})
	s.user.adopt(t, scene)

	c := &conversation{setting: s, Scene: scene, t: t, model: model.New(s.shellTool), ctx: t.Context(), log: filepath.Join(top, "log")}
	if s.lastingHooks && s.enforce == "portable" || s.restless || s.enforce == "" {
		c.elsewhere("hook", "install", s.program)
	}
	c.cmd = scene.Command(slices.Concat([]string{"--enforce", s.enforce}, flags, argv)...)
	if s.enforce == "" {
		c.cmd.Args = argv // isolate keeps wicket's folder in sight, by cmd.Path
	}
	return c, isolate(t, c.cmd, s.user, top, os.Getenv("WICKET_AGENTS"))
}

// headless starts the agent with no terminal, and waits for the model's first turn.
func (s setting) headless(t *testing.T, flags ...string) *conversation {
	c, listener := s.prepare(t, false, flags...)
	c.start()
	c.serve(listener())
	return c
}

// start starts the agent with no terminal.
func (c *conversation) start() {
	t := c.t
	log, err := os.Create(c.log)
	must(t, err)
	defer log.Close()
	c.cmd.Stdout, c.cmd.Stderr = log, log
	must(t, c.cmd.Start())
	ctx, exited := context.WithCancelCause(context.Background())
	c.ctx = ctx
	go func() { exited(errors.Join(errors.New("the agent has exited"), c.cmd.Wait())) }()
	t.Cleanup(func() { _ = c.cmd.Process.Kill(); <-ctx.Done() })
}

// onScreen starts the agent's TUI, and waits for the model's first turn.
func (s setting) onScreen(t *testing.T) *conversation {
	c, listener := s.prepare(t, true)
	c.screen = testkit.NewTerminal(t, c.cmd)
	t.Cleanup(func() { _ = c.cmd.Process.Kill() })
	c.serve(listener())
	return c
}

func (c *conversation) serve(listener net.Listener) {
	server := &http.Server{Handler: c.model}
	go func() { _ = server.Serve(listener) }()
	c.t.Cleanup(func() { _ = server.Close() })
	c.listen()
}

// listen returns what the agent tells the model next.
func (c *conversation) listen() string {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.ctx, turnLimit)
	defer cancel()
	text, err := c.model.Listen(ctx)
	if err != nil {
		c.t.Fatalf("the model heard nothing: %v\n%s", err, c.shown())
	}
	return text
}

func (c *conversation) say(call model.Call) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.ctx, turnLimit)
	defer cancel()
	if err := c.model.Say(ctx, call); err != nil {
		c.t.Fatalf("the agent is not listening: %v\n%s", err, c.shown())
	}
}

// use makes a tool call, and returns its result as the model gets it.
func (c *conversation) use(call model.Call) string {
	c.t.Helper()
	c.say(call)
	return c.listen()
}

func (c *conversation) shellCall(command string) model.Call {
	return call(c.shellTool, c.shell(command))
}

func (c *conversation) run(command string) string {
	c.t.Helper()
	return c.use(c.shellCall(command))
}

func (c *conversation) open(name string) string {
	c.t.Helper()
	if c.read == nil {
		return c.run("cat " + c.Path(name))
	}
	return c.use(c.read(c.Path(name)))
}

// finish ends a headless task, and returns the exit status.
func (c *conversation) finish() int {
	c.t.Helper()
	c.say(c.lastCall)
	select {
	case <-c.ctx.Done():
	case <-time.After(turnLimit):
		c.t.Fatalf("the agent did not exit:\n%s", c.shown())
	}
	return c.cmd.ProcessState.ExitCode()
}

// shown is what the person sees.
func (c *conversation) shown() string {
	if c.screen != nil {
		return c.screen.Screen()
	}
	text, _ := os.ReadFile(c.log)
	return string(text)
}

// outside runs a command as the person would in another terminal.
func (c *conversation) outside(cmd *exec.Cmd) string {
	c.t.Helper()
	if os.Getuid() == 0 {
		c.user.runs(cmd)
	}
	got := c.Run(cmd)
	if got.Status != 0 {
		c.t.Fatalf("%v: %+v", cmd.Args, got)
	}
	return got.Stdout
}

func (c *conversation) elsewhere(args ...string) string {
	c.t.Helper()
	return c.outside(c.Command(args...))
}

// expect checks that a text has each part, and lacks each part that starts with "!".
func (c *conversation) expect(what, text string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if bare, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == unwanted {
			c.t.Errorf("%s: want %q in:\n%s", what, part, text)
			return
		}
	}
}

func (c *conversation) expectFile(what, name string, exists bool) {
	c.t.Helper()
	if c.Exists(name) != exists {
		c.t.Errorf("%s: %s exists is %v", what, name, !exists)
	}
}
