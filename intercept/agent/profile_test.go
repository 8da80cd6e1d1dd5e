package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func load(t *testing.T, argv ...string) *Profile {
	t.Helper()
	p, err := For(argv)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAToolCallIsTakenOutOfItsWrapper(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	const claude = `source /s.sh || true && { 'eval' 'x=1' || :; } && eval `
	const gemini = "shopt -u promptvars; _f=/tmp/b\n(\n  trap 'jobs -p > \"$_f\"' EXIT\n"
	const no = "not a tool call"
	for _, c := range []struct {
		agent, script, env string
		helper, input      bool
		want               string
	}{
		{agent: "claude", script: claude + `'echo '"'"'a b'"'"' "$HOME" *' < /dev/null && pwd -P >| /tmp/c`, want: `echo 'a b' "$HOME" *`},
		{agent: "claude", script: claude + "ls < /dev/null && pwd -P >| /tmp/c", want: "ls"},
		{agent: "claude", script: claude + "'# c\neval \"rm x\"' && pwd -P >| /tmp/c", want: "# c\neval \"rm x\""},
		{agent: "claude", script: "run ls; pwd -P >| /tmp/c", want: "run ls; pwd -P >| /tmp/c"},
		{agent: "claude", script: "env", want: no},
		{agent: "gemini", script: gemini + "(\nls\n)\n)\n__code=$?\nexit $__code", want: "(\nls\n)"},
		{agent: "gemini", script: "shopt -u promptvars; { ls; }", want: "shopt -u promptvars; { ls; }"},
		{agent: "gemini", script: "command -v code", want: no},
		{agent: "codex", script: "__CODEX_SNAPSHOT_OVERRIDE_SET_0=x; exec bash -c ls", env: "CODEX_TOOL_CALL_ID=1", want: no},
		{agent: "codex", script: "ls # __CODEX_SNAPSHOT_OVERRIDE_SET_0=", env: "CODEX_TOOL_CALL_ID=1", helper: true, want: "ls # __CODEX_SNAPSHOT_OVERRIDE_SET_0="},
		{agent: "codex", script: "ls", want: no},
		{agent: "opencode", script: "ls", want: "ls"},
		{agent: "opencode", script: "mcp-server", input: true, want: no},
		{agent: "aider", script: "ls", input: true, want: "ls"},
		{agent: "aider", script: "mcp-server", helper: true, want: no},
	} {
		start := Start{Program: "/bin/bash", Argv: []string{"bash", "-c", c.script}, Env: []string{c.env}, HasInput: c.input}
		if !c.helper {
			start.By = &Process{}
		}
		class := load(t, c.agent).Classify(start)
		got := class.Script
		if !class.ToolCall {
			got = no
		}
		if got != c.want {
			t.Errorf("%s, %q: got %q, want %q", c.agent, c.script, got, c.want)
		}
	}
}

func TestCommandAndNames(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for line, want := range map[string]string{
		"/bin/codex exec hi":          "/bin/codex --no-daemon exec hi",
		"codex --no-daemon":           "codex --no-daemon",
		"npx -y @openai/codex@latest": "npx -y @openai/codex@latest --no-daemon",
		"npx prettier codex":          "npx prettier codex",
	} {
		argv := strings.Fields(line)
		if got := strings.Join(load(t, argv...).Command(argv), " "); got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
	for _, name := range Names() {
		if !load(t, name).Known {
			t.Errorf("%s is not known", name)
		}
	}
}

func TestAUsersProfile(t *testing.T) {
	config := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", config)
	t.Setenv("HOME", "/home/dev")
	file := filepath.Join(config, "wicket", "agents", "aider.toml")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	_ = os.WriteFile(file, []byte("state = ['~/.aider', './.aider*', '$UNSET_IN_TESTS/x']\n"), 0o600)
	if got := load(t, "aider").StatePaths("/p"); !slices.Equal(got, []string{"/home/dev/.aider", "/p/.aider*"}) {
		t.Error(got)
	}
	beside := func(name string) string { return filepath.Join(filepath.Dir(file), name+".toml") }
	for text, fault := range map[string]string{"stat = []": `acme.toml: unknown key "stat"`, "[hooks]": "needs events.before"} {
		_ = os.WriteFile(beside("acme"), []byte(text), 0o600)
		if _, err := For([]string{"acme"}); err == nil || !strings.Contains(err.Error(), fault) {
			t.Error(err)
		}
	}
	_ = os.WriteFile(beside("pi"), []byte("\ufeffown = ['helper']\r\n"), 0o600)
	if pi := load(t, "pi"); pi.Hooks == nil || pi.State != nil {
		t.Errorf("the user's profile should replace all but the hooks: %+v", pi)
	}
}

func TestWhatAProgramIsToTheAgent(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, c := range []struct{ agent, by, starts, want string }{
		{"acme", "exec /usr/bin/env bash launch go", "/bin/bash launch go", "self"},
		{"acme", "exec /bin/bash launch go", "/bin/python3 go", "self"},
		{"acme", "fork /bin/bash launch go", "/bin/python3 main.py go", "self"},
		{"acme", "fork /bin/bash launch go", "/bin/dirname launch", ""},
		{"acme", "exec /usr/bin/env bash", "/bin/bash", ""},
		{"acme", "fork /bin/python3 main.py", "/bin/git status", ""},
		{"gemini", "fork /bin/node cli.js", "/bin/node --more cli.js", "self routine"},
		{"gemini", "fork /bin/node cli.js", "/bin/node server.js", "helper"},
		{"claude", "fork /bin/claude", "/bin/gh auth token", "helper routine"},
		{"claude", "call", "/bin/gh auth token", ""},
		{"claude", "call", "/bin/claude", ""},
		{"claude", "fork /bin/claude", "/bin/wicket hook claude --for-run", "helper routine"},
		{"claude", "fork /bin/claude", "/bin/wicket approve r_1", "helper"},
	} {
		words, by := strings.Fields(c.starts), strings.Fields(c.by)
		start := Start{Program: words[0], Argv: words, InCall: c.by == "call"}
		if !start.InCall {
			start.By = &Process{Binary: by[1], Argv: by[1:], InPlace: by[0] == "exec"}
		}
		class := load(t, c.agent).Classify(start)
		for word, got := range map[string]bool{"self": class.Self, "helper": class.Helper, "routine": class.Routine} {
			if got != strings.Contains(c.want, word) {
				t.Errorf("%+v: %s is %v", c, word, got)
			}
		}
	}
}
