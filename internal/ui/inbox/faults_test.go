//go:build browser

package inbox

import (
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

// branches submits a list that is longer than the screen.
func (s *scene) branches(title string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id":"%d","title":"Delete branch %[1]d.","description":"Merged *long* ago."}`, i)
	}
	s.Write("list.json", `{"items":[`+strings.Join(items, ",")+`]}`)
	id, _ := s.submit("list", title, "list.json")
	return id
}

func (s *scene) wantStatus(id, want string) {
	s.t.Helper()
	if got := s.status(id); got != want {
		s.t.Errorf("%s is %s, want %s", id, got, want)
	}
}

func TestTypingStaysWithARequestThatEnds(t *testing.T) {
	s := newScene(t)
	first, second, card, last := s.branches("First", 3), s.branches("Second", 30), s.ask(action.L2, "rm a"), s.ask(action.L2, "rm b")
	page := browse(t, s.serve())
	view := page.enterView()
	page.press("cwait")
	s.Wicket("withdraw", first)
	page.waitFor("ended while it was open: it is withdrawn")
	view.until(`document.activeElement.readOnly`)
	page.press(", just\rAccept all\r")
	page.send()
	page.photograph("ended", view)
	view.until(`document.activeElement.value === "wait"`)
	s.wantStatus(second, "pending")

	// A second Send has nothing to end.
	page.press("\x1b\x1b")
	page.until(`document.activeElement.matches(".list")`)
	page.press("j")
	page.open(second)
	page.waitFor("0 of 30 decided")
	page.enterView()
	page.send()
	page.waitFor(second + " is decided")
	time.Sleep(600 * time.Millisecond) // past the half second in which nothing answers anyway
	page.send()

	page.moveOn()
	page.open(card)
	page.press("\rno")
	s.Wicket("approve", card, "--yes")
	page.waitFor("ended while it was open: it is approved")
	page.press(" j\rconfirm\r")
	page.until(`document.activeElement.value === "no"`)
	s.wantStatus(card, "approved")
	s.wantStatus(last, "pending")
}

func TestNothingUnseenIsDecided(t *testing.T) {
	s := newScene(t)
	s.branches("Long", 60)
	page := browse(t, s.serve())
	view := page.enterView()
	const decided = `document.querySelectorAll(".row[data-verdict=accepted]").length`
	page.press("A")
	view.waitFor("not seen yet")
	seen := evaluate[int](view, decided)
	if seen == 0 || seen > 20 {
		t.Errorf("A accepted %d items", seen)
	}
	evaluate[bool](view, `scrollTo(0, 1e6), true`)
	page.press("a")
	view.until(`document.querySelector(".current").getBoundingClientRect().top > 0`)
	if now := evaluate[int](view, decided); now != seen {
		t.Errorf("a key decided an item above the screen: %d, then %d", seen, now)
	}
	page.press("a")
	page.waitFor(fmt.Sprint(seen+1, " of 60 decided"))
}

func TestToastCoversNothingThatDecides(t *testing.T) {
	s := newScene(t)
	id := s.branches("Open", 3)
	page := browse(t, s.serve())
	page.resize(720, 600)
	page.open(id)
	s.ask(action.L2, "rm -rf "+strings.Repeat("long-name ", 9))
	page.waitFor("New: rm")
	page.until(`(toast => toast.bottom < document.querySelector("footer").getBoundingClientRect().top)(document.querySelector("#toast").getBoundingClientRect())`)
	page.do(chromedp.Click("#toast"))
	page.until(`!document.querySelector("#toast").textContent`)
	s.wantStatus(id, "pending")
}

func TestRevokingAGrantEndsItsApproval(t *testing.T) {
	s := newScene(t)
	s.Wicket("-c", "rm -rf notes")
	page := browse(t, s.serve())
	page.ready()
	page.click("Allow for 30 min")
	page.waitFor("Revoke the approval and its grant")
	page.press("3")
	page.waitFor("also ends the approval")
	page.ready()
	page.click("Revoke")
	page.waitFor("is revoked")
	if result := s.Wicket("-c", "rm -rf notes"); result.Status != action.ExitPending || !s.Exists("notes") {
		t.Errorf("%+v", result)
	}
}

func TestButtonsKeepWhatWasTyped(t *testing.T) {
	s := newScene(t)
	page := browse(t, s.serve())
	answer := func(level action.Level, steps func()) *ledger.Decision {
		id := s.ask(level, fmt.Sprint("rm ", time.Now()))
		page.open(id)
		page.press("\r")
		steps()
		page.moveOn()
		return must(s.book.Get(id)).Decision
	}
	if d := answer(action.L2, func() { page.press("no backup exists yet"); page.click("No") }); d.Word != action.No || d.Reason != "no backup exists yet" {
		t.Errorf("No sent %+v", d)
	}
	if d := answer(action.L2, func() {
		page.press("no keep them")
		page.click("Allow for 30 min")
		page.waitFor("Allow takes only a time")
		page.click("Ask why")
	}); d.Word != action.Why || d.Reason != "no keep them" {
		t.Errorf("Allow and then Ask why sent %+v", d)
	}
	if d := answer(action.L2, func() { page.press("allow 8h"); page.click("Allow for 8h") }); d.For != 8*time.Hour {
		t.Errorf("Allow sent %+v", d)
	}
	if d := answer(action.L3, func() {
		page.press("confirm\r")
		page.waitFor("type the target's name")
		page.press("wrong cluster")
		page.click("No")
	}); d.Word != action.No || d.Reason != "wrong cluster" {
		t.Errorf("the second step sent %+v", d)
	}
}

func TestStateStaysCurrent(t *testing.T) {
	s := newScene(t)
	page := browse(t, s.serve())
	session := s.Command("--wait", "1m", "-c", "rm -rf notes")
	if err := session.Start(); err != nil {
		t.Fatal(err)
	}
	page.waitFor("the only copy")
	page.ready()
	s.Write("notes/more.md", "written meanwhile\n")
	page.click("Confirm")
	_ = session.Wait()
	page.waitFor("wicket did not run it: notes has changed")
	page.until(`document.querySelector("footer .badge").textContent === "refused"`)

	must(s.book.AddGrant(ledger.Grant{Project: s.Dir, Rule: "files.delete", Targets: []string{"logs"}}, 2*time.Second))
	page.press("3")
	page.until(`document.querySelector(".pane:not([hidden]) .detail h2")?.textContent.startsWith("expired")`)

	s.Wicket("-c", "rm README.md")
	page.press("4")
	page.waitFor("Restore 1")
	page.waitFor("project · 1 item")
	s.Write("README.md", "mine now\n")
	page.waitFor("Nothing to restore")
	page.waitFor("it has changed since")
}

func TestDraftsAndPlacesAreKept(t *testing.T) {
	s := newScene(t)
	card, long := s.ask(action.L2, "rm -rf notes"), s.branches("Long", 200)
	page := browse(t, s.serve())
	page.open(card)
	page.press("\rno not yet\x1bj")
	page.open(long)
	view := page.enterView()
	page.press(strings.Repeat("j", 120) + "r")
	page.waitFor("1 of 200 decided")
	const place = `document.querySelector(".current .title").textContent + Math.round(document.querySelector(".current").getBoundingClientRect().top / 50)`
	was := evaluate[string](view, place)
	page.press("\x1b")
	page.until(`document.activeElement.matches(".list")`)
	page.press("k")
	page.open(card)
	page.press("31")
	page.until(`document.querySelector(".answer input")?.value === "no not yet"`)
	page.press("j")
	page.open(long)
	page.view().until(fmt.Sprintf("%s === %q", place, was))
}

func TestRestartedInboxSaysSo(t *testing.T) {
	s := newScene(t)
	free := must(net.Listen("tcp4", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	first, second := s.Command("inbox", "--web", "--port", port), s.Command("inbox", "--web", "--port", port)
	page := browse(t, s.start(first, must(first.StdoutPipe())))
	page.waitFor("Nothing is waiting")
	_ = first.Process.Kill()
	page.waitFor("Not connected")
	link := s.start(second, must(second.StdoutPipe()))
	page.waitFor("started anew")
	evaluate[string](page, fmt.Sprintf("location.href = %q", link))
	page.until(`document.querySelector("#offline").hidden && document.body.innerText.includes("Nothing is waiting")`)
}

func TestMarkdownAndPatchesAreReadWhole(t *testing.T) {
	s := newScene(t)
	s.Write("plan.md", "Plan\n====\n\n用户_配置_表, *a **b** c*  \n[guide]\nSee:\n| x |\n|---|\n| y |\n\n# Links\n\n[guide]: https://example.com/g\n")
	plan, _ := s.submit("markdown", "Plan", "plan.md")
	s.Shell(`echo 1 >>README.md; git commit -qam One -m '- a point'; echo 2 >>README.md; echo 3 >src/app.py; git commit -qam Two; git format-patch --stdout HEAD~2 >../two.patch`)
	patch, _ := s.submit("code-review", "Series", "../two.patch")
	page := browse(t, s.serve())
	page.open(plan)
	view := page.view()
	wantAll(t, view.text(), "用户_配置_表", "guide (https://example.com/g)")
	view.until(`["h1", "em strong", "br", "table td"].every(s => document.querySelector(s))`)
	page.press("j")
	page.open(patch)
	view = page.view()
	view.waitFor("2 files, 0 findings +3 −1")
	view.waitFor("- a point")
	page.photograph("series", view)
}

func TestPictureWithOnlyAViewBox(t *testing.T) {
	s := newScene(t)
	svg := base64.StdEncoding.EncodeToString([]byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 300"><rect width="600" height="300"/></svg>`))
	s.Write("image.json", `{"images":[{"id":"a","data":"data:image/svg+xml;base64,`+svg+`"}]}`)
	_, result := s.submit("image", "Drawing", "image.json")
	page := browse(t, s.serve())
	page.enterView().until(`(({width, height}) => width === 600 && height === 300)(document.querySelector("img").getBoundingClientRect())`)
	page.press("ba")
	page.waitFor("1 of 1 decided")
	page.send()
	wantAll(t, result(0), `"width":200`)
}

func TestSearchFindsAllOfACommandByOutcome(t *testing.T) {
	s := newScene(t)
	for word, name := range map[action.Word]string{action.No: "denied", action.Confirm: "approved"} {
		must(s.book.Answer(s.ask(action.L2, "rm "+name+strings.Repeat(" x", 400)+" needle"), action.Answer{Word: word}, ledger.Person(ledger.ViaCLI)))
	}
	s.ask(action.L2, "rm other")
	page := browse(t, s.serve())
	page.ready()
	const entries = `[...document.querySelectorAll(".pane:not([hidden]) .entry code")].map(e => e.textContent.split(" ")[1]).sort().join() === `
	page.press("/needle")
	page.until(entries + `"approved,denied"`)
	page.press("\tden")
	page.until(entries + `"denied"`)
}

func TestNarrowCardScrollsByKey(t *testing.T) {
	s := newScene(t)
	id := s.ask(action.L2, "rm -rf notes")
	page := browse(t, s.serve())
	page.resize(400, 700)
	page.open(id)
	page.photograph("narrow")
	const top = `document.querySelector(".body").scrollTop`
	page.press(kb.PageDown)
	page.until(top + " > 0")
	page.press(kb.PageUp + "\r")
	page.until(top + " === 0")
	page.press(kb.ArrowDown)
	page.until(top + " > 0 && document.documentElement.scrollWidth <= 400")
}

func TestOwnKindIsToldWhatIsWrong(t *testing.T) {
	s := newScene(t)
	const asks = `import { receive } from "/kit/view.js"; await receive(); document.body.append(document.createElement("hr"));`
	for name, script := range map[string]string{"strict": asks, "throws": asks + "missing();", "broken": "not JavaScript", "my kind": asks} {
		for file, content := range map[string]string{
			"kind.toml": "", "payload.schema.json": "{}", "decision.schema.json": `{"additionalProperties":false}`,
			"view.html": `<!doctype html><script type="module" src="view.js"></script>`, "view.js": script,
		} {
			s.Write("../.config/wicket/kinds/"+name+"/"+file, content)
		}
	}
	s.Write("payload.json", "{}")
	wantAll(t, s.Wicket("submit", "my kind", "--title", "T", "--data", "payload.json").Stderr, "only ASCII letters, digits, - and _")
	_, result := s.submit("strict", "Strict", "payload.json")
	page := browse(t, s.serve())
	page.open("Strict")
	page.press("mThanks")
	page.until(`!document.querySelector(".send").disabled`)
	page.send()
	wantAll(t, result(0), "Note: Thanks")

	for kind, fault := range map[string]string{"throws": "missing is not defined", "broken": "never asked for its review"} {
		page.moveOn()
		id, _ := s.submit(kind, kind, "payload.json")
		page.waitFor(fault)
		page.open(id)
		page.send()
		page.until(`document.querySelector(".send").disabled`)
		s.wantStatus(id, "pending")
		page.click("Stop the task")
	}
}
