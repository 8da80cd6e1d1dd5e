//go:build agents

package fieldtest

import (
	"net/http"
	"testing"
	"time"

	"wicket/internal/fieldtest/model"
)

// aider has no tools: it applies the edits in a reply's text, and runs the test command.
func TestAider(t *testing.T) {
	aider := agent{
		name: "aider", program: "aider", promptFlag: map[bool]string{false: "--message"},
		env: []string{"OPENAI_API_BASE=" + modelURL + "/v1", "OPENAI_API_KEY=" + apiKey, "LITELLM_LOCAL_MODEL_COST_MAP=True"},
		flags: []string{
			"--model=openai/one", "--edit-format=whole", "--yes-always", "--no-check-update", "--no-analytics", "--no-show-model-warnings", "--no-show-release-notes",
			"--no-pretty", "--map-tokens=0", "--no-auto-commits", "--auto-test", "--test-cmd=rm -r notes", "--file=src/app.py",
		},
	}
	// With no terminal it starts /bin/sh by that path, which portable enforcement cannot see.
	c, listener := setting{aider, "kernel", "bash", root}.prepare(t, false)
	c.start()
	server := &http.Server{Handler: model.Reciting("src/app.py\n```\nprint('edited')\n```\n")}
	socket := listener()
	go func() { _ = server.Serve(socket) }()
	defer server.Close()
	select {
	case <-c.ctx.Done():
	case <-time.After(2 * turnLimit):
		t.Fatalf("aider did not exit:\n%s", c.shown())
	}
	c.expect("the edited source", c.Read("src/app.py"), "print('edited')")
	c.expect("the test command", c.shown(), "wicket: pending", "files.delete")
	c.expectFile("after the test command", "notes/ideas.md", true)
	c.expect("the log", c.elsewhere("log"), "! L3 ", "!.aider")
}
