//go:build browser

package inbox

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/timeline"
	"wicket/rules/facts/repo"
)

// work runs one session whose agent makes a tool call of each script.
func (s *scene) work(scripts ...string) {
	s.Write("../calls", strings.Join(scripts, "\x00"))
	if result := s.Wicket("run", "--", "perl", "-0ne", `chomp; system "bash", "-c", $_`, s.Path("../calls")); result.Status != 0 {
		s.t.Fatalf("%+v", result)
	}
}

const stepsShown = `document.querySelectorAll(".step").length`

func TestSessionPage(t *testing.T) {
	s := newScene(t)
	s.Write(".env", "API_TOKEN=k3Jd9sLq0PzXw8Rt\n")
	s.work("echo one >>README.md", "git commit -qam One", "cat >'src/<b>.py' <<'E'\n"+markup+" k3Jd9sLq0PzXw8Rt\u202e\nE", "echo three >>README.md", "rm -r notes")
	page := browse(t, s.serve())
	page.ready()
	page.press("5")
	page.waitFor("2 files changed (+3 -0)")
	page.until(stepsShown + " === 4")
	wantAll(t, page.text(), "rm -r notes", "git show ")
	evaluate[bool](page, `document.querySelectorAll(".step")[1].open = true`)
	page.until(fmt.Sprintf(`document.querySelector(".line.added")?.textContent.includes(%q)`, markup))
	page.until(`document.title !== "ran" && !document.querySelector("main script, main b, img[src=x]") && !/k3Jd9|\u202e/.test(document.body.textContent)`)
	page.photograph("session")

	page.click("Go back to here")
	page.waitFor("Remove 1, replace 1")
	page.photograph("go-back")
	// What the person has not seen is not done.
	if err := os.Remove(s.Path("src/<b>.py")); err != nil {
		t.Fatal(err)
	}
	page.waitFor("Replace 1")
	page.until(`document.querySelector("dialog.preview footer[aria-busy=false]")`)
	page.click("Replace 1")
	page.waitFor("Restored.")
	page.waitFor("You have since run wicket undo --since")
	if got := s.Read("README.md"); got != "# Project\none\n" {
		t.Errorf("README.md is %q", got)
	}
}

// longSession records a session of so many steps, each of which changes one of 50 files.
func (s *scene) longSession(steps int) {
	recorder := timeline.Open(s.state, timeline.Unlimited).Record(timeline.Options{
		Session: "s_LONG", Project: s.Dir, Repos: repo.NewReader(nil), WorthOf: func(string, bool) action.Worth { return action.Work },
	})
	defer recorder.Close()
	for i := range steps {
		name := fmt.Sprintf("src/part%d.py", i%50)
		label := timeline.Label{ID: timeline.NewID(), Command: fmt.Sprintf("echo step-%d. >%s", i, name)}
		s.book.Note(ledger.Event{Kind: ledger.EventCall, ID: label.ID, Session: "s_LONG", Agent: "claude", Project: s.Dir, Level: action.L1, Command: label.Command})
		step := recorder.Begin(func() timeline.Label { return label })
		if err := step.Before([]action.Change{{Path: s.Path(name), Worth: action.Work}}, timeline.Named); err != nil {
			s.t.Fatal(err)
		}
		s.Write(name, fmt.Sprintf("step-%d.\n", i))
		step.End()
	}
	must(s.book.Run("s_LONG"))
}

func TestLongSessionComesAPageAtATime(t *testing.T) {
	s := newScene(t)
	s.longSession(180)
	page := browse(t, s.serve())
	page.waitFor("Nothing is waiting")
	page.press("5")
	page.waitFor("180 calls")
	page.until(stepsShown + " === 50")
	page.until(`(document.querySelector(".wide").scrollTop = 1e6) && ` + stepsShown + " === 180")
	evaluate[bool](page, `document.querySelector(".wide input").focus(), true`)
	page.press("step-7.")
	page.until(stepsShown + " === 1")
}

// BenchmarkSessionPage times each thing that a person waits for in a session of 10,000 steps.
func BenchmarkSessionPage(b *testing.B) {
	s := newScene(b)
	s.longSession(10_000)
	page := browse(b, s.serve())
	spent := map[string]time.Duration{}
	timed := func(what, script, done string) {
		began := time.Now()
		evaluate[bool](page, script+", true")
		page.until(done)
		spent[what] += time.Since(began)
	}
	for b.Loop() {
		evaluate[bool](page, `window.stale = true, setTimeout(() => location.reload()), true`)
		page.until(`!window.stale && document.querySelector(".notice")`)
		timed("steps", `document.querySelector("#tabs > :last-child").click()`, stepsShown)
		timed("report", "0", `document.querySelector(".told")`)
		timed("search", `(box => { box.value = "step-60."; box.dispatchEvent(new Event("input")) })(document.querySelector(".wide input"))`, stepsShown+" === 1")
		timed("diff", `document.querySelector(".step").open = true`, `document.querySelector(".line")`)
		timed("preview", `document.querySelector(".step button").click()`, `document.querySelector("dialog .steps")`)
	}
	for what, total := range spent {
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), "ms/"+what)
	}
}
