package hook

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wicket/intercept/agent"
	"wicket/internal/action"
	"wicket/internal/testkit"
)

func TestEveryProfileHasADialectWhoseAnswersAreJSON(t *testing.T) {
	const awkward = "a \"quote\", $text, $result\n\x1b"
	for _, name := range agent.Names() {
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
