//go:build browser

package inbox

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

func TestListInBrowser(t *testing.T) {
	s := newScene(t)
	page := browse(t, s.serve())
	page.waitFor("Nothing is waiting")
	_, result := s.submit("list", "Delete stale branches", fixture("list.json"))
	view := page.enterView()
	page.press("aacstill wanted\x1br")
	page.press("e, after tagging it\x1b")
	page.waitFor("4 of 5 decided")

	// Another arrival leaves the review alone, and its draft outlasts a look at something else.
	s.ask(action.L2, "rm -rf notes")
	page.until(`document.title === "(2) wicket"`)
	page.photograph("list", view)
	page.press("\x1b")
	page.until(`document.activeElement.matches(".list")`)
	page.press("j")
	page.waitFor("claude wants to delete files")
	page.press("k")
	page.waitFor("4 of 5 decided")
	page.enterView().waitFor("Rejected")
	page.press("m")
	page.until(`document.activeElement.matches(".note")`)
	page.press("Thanks")
	page.send()
	wantAll(t, result(0), "is decided: Delete stale branches", "(web)", "Note: Thanks",
		"## Accepted (2)\n\n- `old-ui` Delete old-ui\n- `typo` Delete fix-typo\n",
		"## Edited (1)\n\n- `release` Delete release/1.x\n  - text: Delete release/1.x, after tagging it\n",
		"## Rejected (1)\n\n- `spike` Delete spike/graphql\n  - note: still wanted\n",
		"## Undecided (1)\n\n- `wip`")
}

func TestCodeReviewInBrowser(t *testing.T) {
	s := newScene(t)
	_, result := s.submit("code-review", "Review of the storage change", fixture("code-review.json"))
	page := browse(t, s.serve())
	view := page.enterView()
	view.waitFor("2 files, 3 findings +4 −5")
	view.until(`document.body.textContent.includes("-- the first schema")`)
	if before := evaluate[string](view, `document.querySelector(".row").previousSibling.lastChild.textContent`); before != "        return json.load(file)" {
		t.Errorf("the finding on line 13 follows %q", before)
	}
	page.press("ae: use a parameter")
	page.press("\x1bn")
	page.photograph("code-review", view)
	page.press("jr")
	page.send()
	wantAll(t, result(0), "## Accepted (1)\n\n- `leak`", "## Edited (1)\n\n- `inject`", "use a parameter", "## Rejected (1)\n\n- `schema`", "- change: rejected")
}

func TestFeedbackInBrowser(t *testing.T) {
	s := newScene(t)
	_, result := s.submit("feedback", "Four questions before I start", fixture("feedback.json"))
	page := browse(t, s.serve())
	view := page.enterView()
	page.press("21323jn\rnotes")
	page.photograph("feedback", view)
	page.send()
	wantAll(t, result(0), "## Answered (4)", "value: Postgres", `value: ["Linux","macOS"]`, "value: no\n", "value: notes")
}

func TestMarkdownInBrowser(t *testing.T) {
	s := newScene(t)
	id, result := s.submit("markdown", "Plan for the session store", fixture("plan.md"))
	page := browse(t, s.serve())
	view := page.enterView()
	view.until(`["h1", "strong", "ol li ul li em", "pre", "td code", "blockquote"].every(s => document.querySelector(s))`)
	page.press("acOne day is enough\x1b")
	page.photograph("markdown", view)
	page.click("Send")
	wantAll(t, result(0), "## Accepted (1)\n\n- `1` Move sessions to Postgres", "## Undecided (2)\n\n- `2` Steps\n  - note: One day is enough\n- `3` Risks")

	page.waitFor(id + " is decided")
	page.moveOn()
	page.until(`!document.querySelector("iframe")`)
	page.press("2")
	page.waitFor("(web)")
	page.view().until(`[...document.querySelectorAll("textarea")].some(box => box.readOnly && box.value === "One day is enough")`)
}

func TestImageInBrowser(t *testing.T) {
	s := newScene(t)
	_, result := s.submit("image", "Two ideas for the front page", fixture("image.json"), "--json")
	page := browse(t, s.serve())
	view := page.enterView()
	const rectangle = `(({x, y, width, height}) => [x, y, width, height])(document.querySelector(%q).getBoundingClientRect())`
	frame, picture := evaluate[[4]float64](page, fmt.Sprintf(rectangle, "iframe")), evaluate[[4]float64](view, fmt.Sprintf(rectangle, "img"))
	mouse := func(event input.DispatchMouseEventType, across, down float64) {
		page.do(chromedp.MouseEvent(event, frame[0]+picture[0]+across*picture[2], frame[1]+picture[1]+down*picture[3], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
	mouse(chromedp.MousePressed, 0.75, 0.5)
	mouse(chromedp.MouseMoved, 0.5, 0.3)
	mouse(chromedp.MouseReleased, 0.25, 0.25)
	view.until(`document.activeElement.matches("input")`)
	page.press("Too tall\x1babr")
	page.photograph("image", view)
	page.send()

	var outcome struct {
		Items []struct {
			ID, Verdict string
			Boxes       []struct {
				X, Y, Width, Height float64
				Note                string
			}
		}
	}
	printed := result(0)
	if err := json.Unmarshal([]byte(printed), &outcome); err != nil || len(outcome.Items) != 2 || len(outcome.Items[0].Boxes) != 1 || len(outcome.Items[1].Boxes) != 1 {
		t.Fatal(err, printed)
	}
	box := outcome.Items[0].Boxes[0]
	miss := math.Abs(box.X-160) + math.Abs(box.Y-90) + math.Abs(box.Width-320) + math.Abs(box.Height-90)
	if miss > 8 || box.Note != "Too tall" || outcome.Items[0].Verdict != "accepted" || outcome.Items[1].Verdict != "rejected" {
		t.Error(printed)
	}
}

const markup = `<script>document.title="ran"</script><img src=x onerror="document.title='ran'">`

func TestMarkupStaysText(t *testing.T) {
	s := newScene(t)
	page := browse(t, s.serve())
	const inert = `document.title !== "ran" && !document.body.querySelector("script, img[src=x], a")`
	item := `"id":@,"title":@,"description":@,"extra":@`
	for kind, payload := range map[string]string{
		"list":        `"items":[{` + item + `,"group":@}]`,
		"feedback":    `"questions":[{` + item + `,"type":"choice","options":[@]}]`,
		"code-review": `"diff":@,"findings":[{` + item + `,"file":@,"severity":@,"suggestion":@}]`,
		"image":       `"images":[{` + item + `,"data":"data:image/png;base64,"}]`,
		"markdown":    `"markdown":@`,
	} {
		text := markup + " [link](javascript:x) \u202e"
		s.Write("payload.json", strings.ReplaceAll(`{"description":@,`+payload+`}`, "@", string(must(json.Marshal(text)))))
		_, result := s.submit(kind, text, "payload.json")
		page.until(fmt.Sprintf(`document.querySelector("iframe")?.src.includes("/%s/")`, kind))
		view := page.view()
		// Every field is shown but the id.
		view.until(fmt.Sprintf("document.body.innerText.split(%q).length - 1 === %d", markup, strings.Count(payload, "@")+1-strings.Count(payload, `"id"`)))
		wantAll(t, view.text()+page.text(), `\u{202e}`, "(javascript:x)")
		wantAll(t, page.text(), markup)
		view.until(inert)
		page.until(inert)
		page.ready()
		page.click("Stop the task")
		result(action.ExitDiscarded)
		page.moveOn()
	}
	finding := action.Finding{Level: action.L2, Title: markup, Impact: markup, Safer: []string{markup}}
	request := action.Request{Agent: markup, Command: markup, Dir: markup, Suspect: markup, Statement: &action.Statement{Evidence: markup}, Verdict: action.Verdict{Findings: []action.Finding{finding}}}
	if _, _, err := s.book.Ask(ledger.Question{Request: request}); err != nil {
		t.Fatal(err)
	}
	page.until(fmt.Sprintf(`document.querySelector(".detail").innerText.split(%q).length - 1 === 8`, markup))
	page.until(inert)
}

// A user's own kind, whose view reports what the sandbox let it do.
func TestOwnKindIsSandboxed(t *testing.T) {
	s := newScene(t)
	for name, content := range map[string]string{
		"kind.toml": `description = "Tries the sandbox"`, "payload.schema.json": "{}", "decision.schema.json": "{}",
		"view.html": `<!doctype html><script type="module" src="view.js"></script>`,
		"view.js": `import { draft, receive } from "/kit/view.js";
			const { payload } = await receive();
			const attempt = (act) => Promise.resolve().then(act).then(() => "allowed", () => "refused");
			draft({
				got: payload.word,
				fetch: await attempt(() => fetch("/page/icon.svg", { mode: "no-cors" })),
				picture: await attempt(() => Object.assign(new Image(), { src: "/page/icon.svg" }).decode()),
				page: await attempt(() => parent.document.title),
				storage: await attempt(() => sessionStorage.length),
				markup: await attempt(() => (document.body.innerHTML = "<b>bold</b>")),
			});
			document.body.append(document.createElement("hr"));`,
	} {
		s.Write("../.config/wicket/kinds/trial/"+name, content)
	}
	s.Write("payload.json", `{"word":"hello"}`)
	_, result := s.submit("trial", "A trial", "payload.json")
	page := browse(t, s.serve())
	page.enterView()
	page.send()
	wantAll(t, result(0), "got: hello", "fetch: refused", "picture: refused", "page: refused", "storage: refused", "markup: refused")
}

func longDiff(lines int) string {
	var diff strings.Builder
	for i := range lines / 2 {
		if i%250 == 0 {
			fmt.Fprintf(&diff, "--- a/part%d.go\n+++ b/part%[1]d.go\n@@ -1,250 +1,250 @@\n", i/250)
		}
		fmt.Fprintf(&diff, "-\ttotal += weigh(items[%d], scale)\n+\ttotal += weigh(items[%[1]d], factor)\n", i)
	}
	return diff.String()
}

func TestLongDiffIsWhole(t *testing.T) {
	s := newScene(t)
	s.Write("long.json", fmt.Sprintf(`{"diff":%q,"findings":[{"id":"far","title":"Far down","file":"part9.go","line":200}]}`, longDiff(5000)))
	s.submit("code-review", "A long diff", "long.json")
	page := browse(t, s.serve())
	view := page.enterView()
	view.waitFor("10 files, 1 finding +2,500 −2,500")
	view.until(`document.querySelectorAll(".line.added, .line.removed").length === 5000`)

	// A key first brings its finding into view, and only then decides it.
	page.press("a")
	view.until(`(row => row.getBoundingClientRect().top < innerHeight && !row.dataset.verdict)(document.querySelector(".row"))`)
	page.photograph("long-diff", view)
	page.press("a")
	page.waitFor("1 of 1 decided")
}

// BenchmarkLongDiff times a view from the start of its frame to its first drawn lines, and then a jump to its end.
func BenchmarkLongDiff(b *testing.B) {
	s := newScene(b)
	s.Write("long.diff", longDiff(5000))
	s.submit("code-review", "A long diff", "long.diff")
	view := browse(b, s.serve()).view()
	const drawn = `await new Promise(done => requestAnimationFrame(() => setTimeout(done)))`
	var open, jump float64
	for b.Loop() {
		evaluate[bool](view, `window.stale = true, setTimeout(() => location.reload()), true`)
		view.until(`!window.stale && document.querySelector(".line")`)
		open += evaluate[float64](view, `(async () => { `+drawn+`; return performance.now() })()`)
		jump += evaluate[float64](view, `(async () => { const start = performance.now(); scrollTo(0, scrollY ? 0 : 1e9); `+drawn+`; `+drawn+`; return performance.now() - start })()`)
	}
	b.ReportMetric(open/float64(b.N), "ms/open")
	b.ReportMetric(jump/float64(b.N), "ms/jump")
}
