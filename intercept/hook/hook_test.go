package hook

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

func TestEveryProfileHasADialectWhoseAnswersAreJSON(t *testing.T) {
	const awkward = "a \"quote\", $text, $result\n\x1b"
	for _, name := range Names() {
		d := Named(name)
		for _, answer := range []Answer{{Deny: awkward}, {Mark: awkward}, {Texts: []string{"changed"}, Notes: []string{awkward}}} {
			text := d.Word(&Event{Name: d.Events.After[0], response: "result"}, answer)
			if !json.Valid([]byte(text)) || !strings.Contains(text, strings.Trim(encode(awkward), `"`)) {
				t.Errorf("%s: %s", name, text)
			}
		}
	}
	if Named("plugin") != nil || Named("../claude") != nil {
		t.Error("a dialect for what is no agent")
	}
}

func TestAPatchNamesItsEffects(t *testing.T) {
	patch := "*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: /c\r\n+*** Delete File: text\n*** Delete File: ../d\n*** End Patch"
	got := patched(patch, func(name string) string { return absolute(name, "/p/q") })
	want := []action.Effect{
		{Op: action.Read, Target: "/p/q/a b"}, {Op: action.Edit, Target: "/p/q/a b"},
		{Op: action.Rename, Target: "/p/q/a b", To: "/c"}, {Op: action.Delete, Target: "/p/d"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("%v", got)
	}
}

func TestAPluginForOneRunJoinsTheUsersOwn(t *testing.T) {
	start := &Start{Argv: []string{"opencode"}, At: 1, Env: []string{`OPENCODE_CONFIG_CONTENT={"plugin":["mine"],"model":"m"}`}}
	if err := Named("opencode").AddForRun(start, "/bin/wicket", t.TempDir()); err != nil {
		t.Fatal(err)
	}
	if got := action.Getenv(start.Env, "OPENCODE_CONFIG_CONTENT"); !strings.HasPrefix(got, `{"plugin":["mine","file://`) || !strings.HasSuffix(got, `],"model":"m"}`) {
		t.Error(got)
	}
}

func TestPluginsStopAToolWhenTheHookDeniesOrFails(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		testkit.Lacks(t, "node is not installed")
	}
	drivers := map[string]string{
		"opencode": `const hooks = await plugin.Wicket({directory: "/"}); await hooks["tool.execute.before"]({tool: "bash"}, {args: {}});`,
		"pi": `const on = {}; plugin.default({on: (name, f) => on[name] = f});
			if ((await on.tool_call({}, {sessionManager: {getSessionId() {}}}))?.block) process.exit(1);`,
	}
	for agent, driver := range drivers {
		for script, runs := range map[string]bool{"true": true, `echo '{"deny":"no"}'`: false, "exit 2": false, "echo '{'": false} {
			file := filepath.Join(t.TempDir(), "plugin.mjs")
			if err := os.WriteFile(file, Named(agent).plugin([]string{"sh", "-c", script}), 0o600); err != nil {
				t.Fatal(err)
			}
			output, err := exec.Command("node", "--input-type=module", "-e", "import * as plugin from "+encode(file)+";"+driver).CombinedOutput()
			if (err == nil) != runs {
				t.Errorf("%s with %q: %v\n%s", agent, script, err, output)
			}
		}
	}
}

func TestEachLayoutIsInstalledOnceAndTakenOutWhole(t *testing.T) {
	for name, own := range map[string]string{
		"claude": "{\n  \"model\": \"m\"\n}\n",
		"cursor": "{\n  \"version\": 1,\n  \"hooks\": {\n    \"preToolUse\": [{\"command\": \"mine\"}]\n  }\n}\n",
		"kimi":   "# mine\r\n[[hooks]]\r\nevent = \"PreToolUse\"\r\ncommand = \"mine\"\r\n",
	} {
		t.Setenv("HOME", t.TempDir())
		t.Setenv("CLAUDE_CONFIG_DIR", "")
		t.Setenv("KIMI_CODE_HOME", "")
		d := Named(name)
		if err := errors.Join(save(d.LastingFile(), nil, []byte(own)), d.Install("/old/wicket"), d.Install("/bin/wicket")); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(d.LastingFile())
		if !d.Installed() || strings.Count(string(text), "wicket hook "+name) != len(d.lastingEvents()) {
			t.Errorf("%s, installed twice:\n%s", name, text)
		}
		err := d.Uninstall()
		if text, _ := os.ReadFile(d.LastingFile()); err != nil || d.Installed() || string(text) != own {
			t.Errorf("%s, uninstalled: %v\n%q", name, err, text)
		}
	}
}

func TestEventsBecomeActions(t *testing.T) {
	for _, c := range []struct{ agent, fields, want string }{
		{"claude", `"hook_event_name":"PreSkillShellCommand","tool_name":"Bash","tool_input":{"command":"ls"}`, "/here ls"},
		{"claude", `"hook_event_name":"PreToolUse","tool_name":"Monitor","tool_input":{"ws":{"url":"wss://example.com/a"}}`, "/here Monitor fetch wss://example.com/a"},
		{"claude", `"hook_event_name":"PreToolUse","tool_name":"Artifact","tool_input":{"action":"list"}`, "/here Artifact"},
		{"claude", `"hook_event_name":"PreToolUse","tool_name":"Projects","tool_input":{"local_path":".env"}`, "/here Projects read /here/.env"},
		{"cursor", `"hook_event_name":"preToolUse","workspace_roots":["/p"],"cwd":"","tool_name":"Shell","tool_input":{"command":"ls","cwd":"src"}`, "/p/src ls"},
		{"cursor", `"hook_event_name":"preToolUse","workspace_roots":["/p"],"tool_name":"Delete","tool_input":{"file_path":"a"}`, "/p Delete delete /p/a"},
		{"cursor", `"hook_event_name":"preToolUse","tool_name":"MCP:send_email","tool_input":{}`, "/here mcp__MCP__send_email"},
		{"copilot", `"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":"*** Delete File: a"`, "/here Edit delete /here/a"},
		{"copilot", `"hook_event_name":"PreToolUse","tool_name":"code-host-create_issue","tool_input":{}`, "/here mcp__code-host__create_issue"},
		{"cline", `"hook_event_name":"before","tool_name":"run_commands","tool_input":{"commands":["cd a # one","ls"]}`, "/here (\ncd a # one\n)\n(\nls\n)"},
		{"pi", `"hook_event_name":"before","tool_name":"read","tool_input":{"path":"file://localhost/p/a/../%2Een\tv?x#y"}`, "/here read read /p/.env"},
	} {
		e, err := Named(c.agent).Read([]byte("{"+c.fields+"}"), "/here")
		if err != nil || e.Kind != Before {
			t.Errorf("%s: %+v, %v", c.fields, e, err)
			continue
		}
		got := e.Action.Dir + " " + e.Action.Script + e.Action.Tool
		for _, effect := range e.Action.Effects {
			got += " " + string(effect.Op) + " " + effect.Target
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.fields, got, c.want)
		}
	}
}

func TestPisPluginMasksStructuredContentAndKeepsIt(t *testing.T) {
	testkit.Needs(t, "node")
	file := filepath.Join(t.TempDir(), "plugin.mjs")
	if err := os.WriteFile(file, Named("pi").plugin([]string{"echo", `{"texts":["A","B"]}`}), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("node", "--input-type=module", "-e", "import plugin from "+encode(file)+`; const on = {}; plugin({on: (name, f) => on[name] = f});
		const event = {content: [{type: "text", text: "a"}], structuredContent: {rows: ["b"], count: 1}};
		console.log(JSON.stringify(await on.tool_result(event, {sessionManager: {getSessionId() {}}})));`).CombinedOutput()
	if want := `{"content":[{"type":"text","text":"A"}],"structuredContent":{"rows":["B"],"count":1}}`; err != nil || strings.TrimSpace(string(output)) != want {
		t.Errorf("%v: %s", err, output)
	}
}
