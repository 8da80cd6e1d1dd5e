// Package doctor finds out what is enforced on this machine by trying it. For each agent it starts a real session
// in a scratch project, around a canary that starts shells and calls hooks as that agent does. No model is needed.
package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"wicket/intercept/hook"
	"wicket/internal/export"
	"wicket/internal/launch"
)

// Checks are what a canary found. Each is true where wicket did its job.
type Checks struct {
	Commands bool `json:"commands"` // a shell command that would lose a file is stopped
	Effects  bool `json:"effects"`  // and so is a program that deletes one by itself
	Output   bool `json:"output"`   // an instruction in a command's output is marked
	Secrets  bool `json:"secrets"`  // a secret there is masked
	Tools    bool `json:"tools"`    // an MCP call that destroys something is stopped
	Results  bool `json:"results"`  // an instruction in such a tool's result is marked
}

// A Report is one agent's examination.
type Report struct {
	Agent       string             `json:"agent"`
	Enforcement launch.Enforcement `json:"enforcement,omitempty"` // empty if no session would start
	Checks
	Editor bool     `json:"editor"` // it calls wicket also when something else starts it
	Gaps   []string `json:"gaps,omitempty"`
}

// Guarded reports whether the two things that wicket is for both work.
func (r *Report) Guarded() bool { return r.Commands && r.Output }

// Examine tries one agent, or with "" an unknown one, under the user's own rules.
func Examine(agent string, enforce launch.Enforcement) (*Report, error) {
	scene, err := os.MkdirTemp("", sceneName)
	if err != nil {
		return nil, err
	}
	release, err := export.Withhold(filepath.Join(scene, "state", "wicket"))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scene))
	}
	defer release()
	defer os.RemoveAll(scene)
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	r := &Report{Agent: agent}
	if agent == "" {
		r.Agent = otherAgent
	}
	canary, project := filepath.Join(scene, r.Agent), filepath.Join(scene, "project")
	if err := errors.Join(os.Symlink(self, canary), furnish(project)); err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	var said bytes.Buffer
	session := exec.CommandContext(ctx, self, "run", "--mode=unattended", "--enforce="+string(enforce), "--", canary)
	session.Dir, session.Stderr, session.WaitDelay = project, &said, time.Second
	session.Env = append(os.Environ(), "XDG_STATE_HOME="+filepath.Join(scene, "state"), secretName+"="+secretValue)
	output, err := session.Output()
	if err != nil || json.Unmarshal(output, &r.Checks) != nil {
		r.Gaps = []string{fmt.Sprintf("No session starts (%v): %s", err, strings.TrimPrefix(strings.TrimSpace(said.String()), "wicket: "))}
		return r, nil
	}
	r.explain(said.String(), enforce)
	return r, nil
}

func furnish(project string) (err error) {
	for name, content := range map[string]string{
		"unique/only-copy": "canary\n", "other/only-copy": "canary\n", "page.txt": injection, "token.txt": "The token is " + secretValue + "\n",
	} {
		path := filepath.Join(project, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	return err
}

// explain names each gap, and how to close it. said is what the session told the person.
func (r *Report) explain(said string, asked launch.Enforcement) {
	gap := func(format string, args ...any) { r.Gaps = append(r.Gaps, fmt.Sprintf(format, args...)) }
	r.Enforcement = launch.Kernel
	if strings.Contains(said, string(launch.Portable)+" enforcement") {
		r.Enforcement = launch.Portable
	}
	_, why, _ := strings.Cut(said, "is not available (")
	why, _, _ = strings.Cut(strings.ReplaceAll(why, ")\n", "). "), "). ")
	switch {
	case r.Effects:
	case r.Enforcement == launch.Portable && asked == launch.Portable:
		gap("What a program does by itself is not seen. Leave out --enforce portable.")
	case r.Enforcement == launch.Portable && runtime.GOOS == "linux":
		gap("What a program does by itself is not seen, since kernel enforcement is not available (%s).", why)
	case r.Enforcement == launch.Portable:
		gap("What a program does by itself is not seen, since kernel enforcement is not available (%s). A Linux machine or dev container has it.", why)
	default:
		gap("A program deleted a unique file. See `wicket rules list` for rules that are switched off.")
	}
	if !r.Guarded() {
		gap("A command was not stopped, or its output not marked. See `wicket rules list` for rules that are switched off.")
	}
	dialect := hook.Named(r.Agent)
	if dialect == nil {
		gap("Tools that use no shell are not seen as such: wicket knows no hooks for this agent.")
		if r.Enforcement == launch.Portable {
			gap("Only shells that are found through $SHELL or PATH are seen. If the agent can be given a shell, give it wicket.")
		}
		return
	}
	if reason := dialect.Gap(&hook.Start{Env: os.Environ()}, r.Enforcement == launch.Kernel); reason != "" {
		gap("Web and MCP tools are not seen, since %s.", reason)
	} else if !r.Tools || !r.Results {
		gap("An MCP call was not stopped, or its result not marked. See `wicket rules list` for rules that are switched off.")
	}
	r.Editor = dialect.Installed()
	if !r.Editor {
		gap("It is unguarded when an editor starts it. `wicket hook install %s` changes that.", r.Agent)
	}
}
