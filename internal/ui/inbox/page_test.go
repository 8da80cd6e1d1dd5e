//go:build browser

package inbox

import (
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/timeline"
	"wicket/rules/facts/repo"
)

func TestCardsInBrowser(t *testing.T) {
	s := newScene(t)
	first, second, third := s.ask(action.L2, "rm -rf notes"), s.ask(action.L3, "rm -rf notes # again"), s.ask(action.L2, "rm -r notes")
	page := browse(t, s.serve())
	page.ready()
	page.press("\r\ryes\r")
	page.waitFor("That is not an answer")
	page.press("\b\b\bconfirm")
	page.photograph("card")
	page.press("\r")
	page.waitFor(first + " is approved")

	page.moveOn()
	page.open(second)
	page.click("Confirm…")
	page.waitFor("type the target's name: notes")
	page.press("note\r")
	page.waitFor("That is not the target's name")
	page.photograph("card-l3")
	if status := s.status(second); status != "pending" {
		t.Fatalf("an L3 card is %s without its target's name", status)
	}
	page.press("s\r")
	page.waitFor(second + " is approved")

	page.moveOn()
	page.open(third)
	page.press("\rkeep them")
	page.click("No")
	page.waitFor("Nothing is waiting")
	if r := must(s.book.Get(third)); r.Approved() || r.Decision.Reason != "keep them" || r.Decision.Via != ledger.ViaWeb {
		t.Errorf("the last card ended as %+v", r.Decision)
	}
}

func TestBrowserReleasesAHeldCommand(t *testing.T) {
	s := newScene(t)
	page := browse(t, s.serve())
	session := s.Command("--wait", "1m", "-c", "rm -rf notes")
	if err := session.Start(); err != nil {
		t.Fatal(err)
	}
	defer session.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
	page.waitFor("ideas.md")
	page.ready()
	page.click("Confirm")
	if err := session.Wait(); err != nil || s.Exists("notes") {
		t.Errorf("the approved command did not run: %v", err)
	}
}

func TestHistoryGrantsAndUndo(t *testing.T) {
	s := newScene(t)
	for i := range 60 {
		must(s.book.Answer(s.ask(action.L2, fmt.Sprintf("rm -rf build-%d", i)), action.Answer{Word: action.No}, ledger.Person(ledger.ViaCLI)))
	}
	id := s.ask(action.L2, "rm -rf notes")
	recorder := timeline.Open(s.state, timeline.Unlimited).Record(timeline.Options{
		Project: s.Dir, Repos: repo.NewReader(nil), WorthOf: func(string, bool) action.Worth { return action.Personal },
	})
	step := recorder.Begin(func() timeline.Label { return timeline.Label{ID: id, Command: "rm -rf notes"} })
	if err := step.Before([]action.Change{{Kind: action.ToTree, Path: s.Path("notes"), Worth: action.Personal}}, timeline.Named); err != nil || os.RemoveAll(s.Path("notes")) != nil {
		t.Fatal(err)
	}
	recorder.Close()
	page := browse(t, s.serve())
	page.ready()
	page.click("Allow for 30 min")
	page.waitFor("Nothing is waiting")

	const entries = `document.querySelectorAll(".pane:not([hidden]) .entry").length === `
	page.press("2")
	page.until(entries + "50")
	page.ready()
	page.photograph("history")
	page.click("Revoke the approval and its grant")
	page.waitFor(id + " is revoked")
	evaluate[int](page, `document.querySelector(".pane:not([hidden]) .list").scrollTop = 1e6`)
	page.until(entries + "61")
	page.press("/BUILD-42")
	page.until(entries + "1")

	must(s.book.AddGrant(ledger.Grant{Project: s.Dir, Rule: "files.delete", Targets: []string{"logs"}}, 0))
	page.press("\x1b3")
	page.waitFor("0 of 100")
	page.ready()
	page.photograph("grants")
	page.press("\r\r")
	page.waitFor("is revoked")
	page.until(`document.querySelector(".pane:not([hidden]) .detail h2").textContent.startsWith("revoked")`)
	if grants := must(s.book.Grants(false)); len(grants) != 0 {
		t.Errorf("still active: %+v", grants[0])
	}

	page.press("4")
	page.waitFor("Restore 2")
	page.ready()
	page.photograph("undo")
	page.press("\r\r")
	page.waitFor("Nothing to restore")
	wantAll(t, s.Read("notes/ideas.md"), "the only copy")

	page.press("t?")
	page.until(`document.querySelector("dialog").open && document.documentElement.dataset.theme === "dark"`)
	page.photograph("help")
}

func TestLinkWorksOnceAndPageSurvivesReload(t *testing.T) {
	s := newScene(t)
	link := s.serve()
	t.Setenv("BROWSER", "true")
	if err := OpenBrowser(link, s.state); err != nil {
		t.Fatal(err)
	}
	page := browse(t, "about:blank")
	_ = chromedp.Do(page.ctx, chromedp.Navigate("file://"+s.state+"/inbox.html")) // the file's redirect may cut this short
	for range 2 {
		page.waitFor("Nothing is waiting")
		page.until(`!location.hash && !document.cookie && !sessionStorage.length && !localStorage.length`)
		page.do(chromedp.Reload())
	}
	page.waitFor("Nothing is waiting")
	browse(t, link).waitFor("used already")
}
