package export

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"wicket/internal/ledger"
	"wicket/internal/testkit"
)

const userRules = "../.config/wicket/rules.toml"

func exportTo(url string) string {
	return fmt.Sprintf("[export]\notlp = %q\nheaders_file = '~/team/headers'\n", url)
}

func exportingScene(t *testing.T, url string) *testkit.Scene {
	scene := testkit.NewScene(t)
	scene.Write(userRules, exportTo(url))
	scene.Write("../team/headers", "X-Team: "+token+"\n")
	return scene
}

func expect(t *testing.T, got testkit.Result, status int, text string) {
	t.Helper()
	if said := got.Stdout + got.Stderr; got.Status != status || !strings.Contains(said, text) || strings.Contains(said, token) {
		t.Fatalf("want status %d and %q, got %+v", status, text, got)
	}
}

func logOf(scene *testkit.Scene) (events []ledger.Event) {
	for line := range strings.Lines(scene.Wicket("log", "--json").Stdout) {
		var event ledger.Event
		check(json.Unmarshal([]byte(line), &event))
		events = append(events, event)
	}
	return events
}

func TestShortSessionsSendAfterTheyEnd(t *testing.T) {
	t.Parallel()
	to := newServer(t)
	to.answerWith(func(w http.ResponseWriter, r *http.Request, body []byte) bool {
		return r.Header.Get("X-Team") != token && status(401, "")(w, r, body)
	})
	scene := exportingScene(t, to.URL)
	var sessions []*exec.Cmd
	for i := range 6 {
		sessions = append(sessions, scene.Command("-c", fmt.Sprintf("touch new%d; exit 3", i)))
		check(sessions[i].Start())
	}
	for _, session := range sessions {
		_ = session.Wait()
	}
	waitUntil(t, "all have arrived", func() bool { return len(to.taken()) >= len(sessions) })
	expect(t, scene.Wicket("export"), 0, "Sent 0 events")
	to.hasInOrder(t, len(sessions))
	if r := to.taken()[0]; r["process.exit.code"] != "3" || r["service.name"] != "wicket" || r["host.name"] == "" || r["user.id"] == "" {
		t.Error(r)
	}
}

func TestALiveSessionFollowsTheSettingAndSendsAnAnswer(t *testing.T) {
	t.Parallel()
	to := newServer(t)
	scene := exportingScene(t, "")
	expect(t, scene.Wicket("-c", "rm -r notes"), 73, "r_")
	session := scene.Command("run", "--", "cat")
	input, output := must(session.StdinPipe()), must(session.StdoutPipe())
	check(session.Start())
	must(input.Write([]byte("\n")))
	must(output.Read(make([]byte, 1)))

	scene.Write(userRules, exportTo(to.URL))
	waitUntil(t, "the request arrives", func() bool { return to.find(":name", "wicket.asked") != nil })
	id := to.find(":name", "wicket.asked")["wicket.id"]
	expect(t, scene.Wicket("deny", id, "--reason", "keep them"), 0, "")
	waitUntil(t, "its answer arrives", func() bool { return to.find(":name", "wicket.denied") != nil })
	if r := to.find(":name", "wicket.denied"); r["wicket.id"] != id || r["wicket.detail"] != "keep them" {
		t.Error(r)
	}
	input.Close()
	check(session.Wait())
}

// The collector answers only once the session has ended, so a session that waited for it would have its request time out.
func TestAHangingCollectorHoldsUpNoSession(t *testing.T) {
	t.Parallel()
	to, ended := newServer(t), make(chan struct{})
	to.answerWith(func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
		select {
		case <-ended:
		case <-r.Context().Done():
			t.Error("the request was given up")
		}
		return false
	})
	scene := exportingScene(t, to.URL)
	terminal := testkit.NewTerminal(t, scene.Command("bash", "--norc"))
	terminal.Type("touch first\r")
	waitUntil(t, "a request hangs", func() bool { return to.asked() > 0 })
	expect(t, scene.Wicket("-c", "touch second"), 0, "")
	expect(t, scene.Wicket("export", "--retry", "0"), 1, "has not answered")
	terminal.Type("touch third; exit 7\r")
	if status := terminal.Wait(); status != 7 {
		t.Error(status)
	}
	close(ended)
	logged := len(logOf(scene))
	waitUntil(t, "all have arrived", func() bool { return len(to.taken()) >= logged })
	to.hasInOrder(t, logged)
}

func TestTheVerbSaysWhatIsLeft(t *testing.T) {
	t.Parallel()
	to := newServer(t)
	scene := testkit.NewScene(t)
	expect(t, scene.Wicket("-c", "touch new"), 0, "")
	expect(t, scene.Wicket("export"), 2, "export is off")
	if scene.Exists("../.local/state/wicket/" + string(ledger.NextSender)) {
		t.Error("a session with no setting prepared to send")
	}
	scene.Write(userRules, fmt.Sprintf("export.otlp = %q", to.URL))
	to.answerWith(status(401, ""))
	expect(t, scene.Wicket("export"), 1, "keeps 1 event for later: the collector answered 401")
	expect(t, scene.Wicket("export", "--status"), 1, "Waiting: 1 event.")
	to.answerWith(status(200, `{"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"\u001b[2Jfull"}}`))
	expect(t, scene.Wicket("export"), 1, `threw away 1 event (\x1b[2Jfull)`)
	expect(t, scene.Wicket("export", "--status"), 1, "Thrown away by the collector: 1.")
	to.answerWith(nil)
	expect(t, scene.Wicket("export", "--again", "--json"), 0, `"sent":1,`)
	expect(t, scene.Wicket("export", "--status"), 0, "Waiting: 0 events.")
	to.hasInOrder(t, 1)
}

func TestTheDoctorSendsNothingOfItsCanary(t *testing.T) {
	t.Parallel()
	to := newServer(t)
	scene := exportingScene(t, to.URL)
	expect(t, scene.Wicket("doctor", "claude"), 0, "Export to "+to.URL)
	expect(t, scene.Wicket("-c", "touch new"), 0, "")
	waitUntil(t, "a later session's event arrives", func() bool { return to.find("process.command_line", "touch new") != nil })
	to.hasInOrder(t, 1)
}

func TestAWicketInsideASessionLeavesTheTokenAlone(t *testing.T) {
	t.Parallel()
	scene := exportingScene(t, newServer(t).URL)
	scene.Write("more.toml", "")
	expect(t, scene.Wicket("--fail-on-refusal", "-c", "wicket check ls; wicket check --rules more.toml ls; wicket rules list >/dev/null; wicket scan README.md; wicket -c 'echo inner'"), 0, "inner")
	for _, event := range logOf(scene) {
		if event.Kind != ledger.EventCall {
			t.Errorf("%+v", event)
		}
	}
}

func TestTheTokenReachesNoAgent(t *testing.T) {
	t.Parallel()
	for _, enforce := range []string{"auto", "portable"} {
		to := newServer(t)
		scene := exportingScene(t, to.URL)
		scene.Write("pasted.txt", "before "+token+" after\n")
		run := func(script string) testkit.Result { return scene.Wicket("--enforce", enforce, "-c", script) }
		expect(t, run("cat ~/team/headers"), 77, "wicket.state")
		expect(t, run("echo 'X-Team: other' > ~/team/headers"), 77, "wicket.state")
		expect(t, run("cat pasted.txt; touch "+token), 0, "before [wicket: masked")
		expect(t, run("env; cat ~/.config/wicket/rules.toml; grep -r Team ~; echo done"), 0, "done")
		expect(t, scene.Wicket("rules", "list"), 0, "")
		expect(t, scene.Wicket("log"), 0, "touch [wicket: masked")
		expect(t, run("wicket export --status"), 77, "")
		expect(t, scene.Wicket("export"), 0, "")
	}
}

func TestOnlyTheCredentialsAmongTheHeadersAreMasked(t *testing.T) {
	t.Parallel()
	scene := exportingScene(t, newServer(t).URL)
	scene.Write("../team/headers", "Authorization: Bearer "+token+"\nX-Api-Key: winter-deploy-key\nX-Honeycomb-Team: 9f8e7d6c5b4a39281706f5e4\n"+
		"X-Scope-OrgID: platform-engineering\nContent-Type: application/json\nX-Dataset: coding-agents\n")
	const open = "platform-engineering application/json coding-agents"
	for _, secret := range []string{token, "winter-deploy-key", "9f8e7d6c5b4a39281706f5e4"} {
		expect(t, scene.Wicket("-c", "touch new; echo "+open+" "+secret), 0, open+" [wicket: masked")
		expect(t, scene.Wicket("log", "--json", "-n1"), 0, open+" [wicket: masked")
	}
}
