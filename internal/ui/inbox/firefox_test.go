//go:build browser

package inbox

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

// A firefox is headless Firefox, driven through Marionette: WebDriver's commands as counted JSON on a socket.
type firefox struct {
	t       *testing.T
	conn    net.Conn
	replies *bufio.Reader
}

type object = map[string]any

func browseInFirefox(t *testing.T, link string) *firefox {
	program := os.Getenv("WICKET_TEST_FIREFOX")
	if _, err := exec.LookPath("firefox-esr"); err == nil {
		program = cmp.Or(program, "firefox-esr")
	}
	program = cmp.Or(program, "firefox")
	testkit.Needs(t, program)
	home := testkit.NewEmptyScene(t, "profile")
	// Every name resolves to loopback, so that Firefox's own services are never reached.
	home.Write("user.js", `user_pref("marionette.port", 0); user_pref("network.dns.forceResolve", "127.0.0.1"); user_pref("network.proxy.type", 0);`)
	cmd := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", home.Dir, "--width", "1360", "--height", "960")
	cmd.Env = home.Env
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	f := &firefox{t: t}
	for deadline := time.Now().Add(2 * time.Minute); f.conn == nil; time.Sleep(50 * time.Millisecond) {
		if port, err := os.ReadFile(filepath.Join(home.Dir, "MarionetteActivePort")); err == nil && len(port) > 0 {
			f.conn = must(net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port))))
		} else if time.Now().After(deadline) {
			t.Fatal("Firefox did not start")
		}
	}
	f.replies = bufio.NewReader(f.conn)
	f.receive() // its greeting
	f.do("NewSession", object{})
	f.do("Navigate", object{"url": link})
	return f
}

func (f *firefox) receive() []byte {
	message := make([]byte, must(strconv.Atoi(strings.TrimSuffix(must(f.replies.ReadString(':')), ":"))))
	must(io.ReadFull(f.replies, message))
	return message
}

func (f *firefox) do(command string, arguments object) (value any) {
	f.t.Helper()
	message := must(json.Marshal([]any{0, 1, "WebDriver:" + command, arguments}))
	must(fmt.Fprintf(f.conn, "%d:%s", len(message), message))
	var reply [4]any
	if err := json.Unmarshal(f.receive(), &reply); err != nil || reply[2] != nil {
		f.t.Fatalf("%s %v: %v %v", command, arguments, err, reply[2])
	}
	result, _ := reply[3].(object)
	return result["value"]
}

func (f *firefox) until(condition string) any {
	f.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if value := f.do("ExecuteScript", object{"script": "return " + condition}); value != nil && value != false {
			return value
		}
	}
	f.t.Fatalf("never true: %s\n%.2000s", condition, f.do("ExecuteScript", object{"script": "return document.body.innerText"}))
	return nil
}

func (f *firefox) waitFor(text string) {
	f.t.Helper()
	f.until(fmt.Sprintf("document.body?.innerText.includes(%q)", text))
}

func (f *firefox) ready() {
	f.t.Helper()
	f.until(`document.querySelector(".pane:not([hidden]) .detail:not([inert]) footer[aria-busy=false], dialog footer[aria-busy=false]")`)
}

func (f *firefox) press(keys string) {
	var actions []object
	for _, key := range strings.NewReplacer("\r", "\ue007", "\x1b", "\ue00c").Replace(keys) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	f.do("PerformActions", object{"actions": []object{{"type": "key", "id": "keys", "actions": actions}}})
}

func (f *firefox) click(label string) {
	f.t.Helper()
	found := f.until(fmt.Sprintf(`[...document.querySelectorAll("button, summary code")].find(b => b.checkVisibility() && b.firstChild.textContent === %q)`, label))
	for _, id := range found.(object) {
		f.do("ElementClick", object{"id": id})
	}
}

func TestMainFlowsInFirefox(t *testing.T) {
	s := newScene(t)
	s.work("echo one >>README.md", "echo two >>README.md", "rm -r notes")
	card := must(s.book.Pending())[0].ID
	_, result := s.submit("code-review", "A change", fixture("code-review.json"))
	withdrawn, _ := s.submit("markdown", "Plan", fixture("plan.md"))
	last := s.ask(action.L2, "rm -r data")
	page := browseInFirefox(t, s.serve())

	page.waitFor("the only copy")
	page.ready()
	page.press("\rconfirm\r")
	page.waitFor("Revoke the approval")
	s.wantStatus(card, "approved")

	page.press("j")
	page.waitFor("0 of 3 decided")
	page.ready()
	page.do("SwitchToFrame", object{"id": 0})
	page.waitFor("2 files, 3 findings")
	page.until(`!document.body.matches(".loading")`)
	page.click("Accept")
	page.press("jr")
	page.do("SwitchToFrame", object{})
	page.waitFor("2 of 3 decided")
	page.click("Send")
	wantAll(t, result(0), "## Accepted (1)", "## Rejected (1)")

	page.waitFor("(web)")
	page.press("j")
	page.waitFor(withdrawn)
	page.ready()
	page.press("mwait")
	s.Wicket("withdraw", withdrawn)
	page.waitFor("ended while it was open")
	page.press(" j\rconfirm\r")
	s.wantStatus(last, "pending")

	page.press("\x1b5")
	page.waitFor("README.md  +2 -0")
	page.click("echo two >>README.md")
	page.until(`document.querySelector(".step .line.added")?.textContent === "two"`)
	page.click("Go back to here")
	page.ready()
	page.click("Replace 1")
	page.waitFor("Restored.")
	if got := s.Read("README.md"); got != "# Project\none\n" {
		t.Errorf("README.md is %q", got)
	}
}
