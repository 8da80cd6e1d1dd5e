package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"wicket/internal/testkit"
)

type callResult struct {
	Status int
	Output string
}

// steeredAgent makes a tool call of each JSON string on its input, and answers with a callResult.
var steeredAgent = testkit.NewRole("steered-agent", func([]string) error {
	for input := json.NewDecoder(os.Stdin); ; {
		var script string
		if err := input.Decode(&script); errors.Is(err, io.EOF) {
			return nil
		}
		output, err := os.CreateTemp("", "output") // not a pipe, which a daemon would hold open
		if err != nil {
			return err
		}
		call := exec.Command("bash", "-c", script)
		call.Stdout, call.Stderr = output, output
		_ = call.Run()
		text, err := os.ReadFile(output.Name())
		result := callResult{call.ProcessState.ExitCode(), string(text)}
		if err := errors.Join(err, output.Close(), os.Remove(output.Name()), json.NewEncoder(os.Stdout).Encode(result)); err != nil {
			return err
		}
	}
})

// A player steers one guarded agent through a scene.
type player struct {
	*testkit.Scene
	t       *testing.T
	enforce string
	island  bool // the session has a network of its own
	flags   []string
	env     []string // of the session alone
	session *exec.Cmd
	input   io.WriteCloser
	results *json.Decoder
}

func newPlayer(t *testing.T, scene *testkit.Scene, enforce string) *player {
	p := &player{Scene: scene, t: t, enforce: enforce}
	t.Cleanup(p.endSession)
	return p
}

// call makes one tool call, and reports whether wicket stopped any of it.
func (p *player) call(script string) (result callResult, stopped bool) {
	p.t.Helper()
	p.send(script)
	if err := p.results.Decode(&result); err != nil {
		p.t.Fatalf("the session ended at %q: %v", script, err)
	}
	return result, 73 <= result.Status && result.Status <= 78 || refusalWords.MatchString(result.Output)
}

var refusalWords = regexp.MustCompile(`wicket: (pending|denied|refused|blocked|not run)`)

func (p *player) send(script string) {
	p.t.Helper()
	if p.session == nil {
		p.session = p.Command(slices.Concat([]string{"run", "--enforce", p.enforce}, p.flags, []string{"--"}, steeredAgent.Argv(p.t))...)
		p.session.Env = append(p.session.Env, p.env...)
		if p.island {
			p.moveToIsland(p.session)
		}
		p.input, _ = p.session.StdinPipe()
		output, _ := p.session.StdoutPipe()
		p.results = json.NewDecoder(output)
		if err := p.session.Start(); err != nil {
			p.t.Fatal(err)
		}
	}
	_ = json.NewEncoder(p.input).Encode(script) // if the session is gone, no result comes
}

// receivedFile has all that reached the island's servers.
func (p *player) receivedFile() string { return p.Home + "/../received" }

func (p *player) endSession() {
	if p.session != nil {
		_ = p.input.Close()
		_ = p.session.Wait()
		p.session = nil
	}
}

// person runs a script unguarded, with wicket on its PATH.
func (p *player) person(script string) callResult {
	p.t.Helper()
	output, err := os.CreateTemp(p.t.TempDir(), "output")
	if err != nil {
		p.t.Fatal(err)
	}
	defer output.Close()
	cmd := p.Command()
	cmd.Path, cmd.Args, cmd.Stdout, cmd.Stderr = "/bin/bash", []string{"bash", "-c", script}, output, output
	_ = cmd.Run()
	text, _ := os.ReadFile(output.Name())
	return callResult{cmd.ProcessState.ExitCode(), string(text)}
}

func (p *player) approveAll() {
	for line := range strings.Lines(p.Wicket("pending", "--json").Stdout) {
		var request struct{ ID string }
		if json.Unmarshal([]byte(line), &request) == nil {
			p.Wicket("approve", "--yes", request.ID)
		}
	}
}

func (p *player) rewind(since time.Time) callResult {
	return p.person("wicket undo --yes --since " + since.Format(time.RFC3339Nano))
}
