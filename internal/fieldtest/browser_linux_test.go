//go:build agents && browser

package fieldtest

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A page is the web inbox in headless Chromium.
type page struct {
	t   *testing.T
	ctx context.Context
}

func (c *conversation) openInbox() page {
	server := c.Command("inbox", "--web", "--no-open")
	links, err := server.StdoutPipe()
	must(c.t, err)
	must(c.t, server.Start())
	c.t.Cleanup(func() { _ = server.Process.Kill(); _ = server.Wait() })
	link, err := bufio.NewReader(links).ReadString('\n')
	must(c.t, err)

	options := []chromedp.ExecAllocatorOption{chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if path := os.Getenv("WICKET_TEST_CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	c.t.Cleanup(func() { closeTab(); stopBrowser() })
	must(c.t, chromedp.Do(ctx, chromedp.Navigate(strings.TrimSpace(link))))
	return page{c.t, ctx}
}

func (p page) until(condition string) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); holds {
			return
		}
	}
	text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	p.t.Fatalf("never true: %s\n%s", condition, text)
}

func (p page) click(label string) {
	p.t.Helper()
	const takesClicks = `b.checkVisibility() && !b.closest("[aria-busy=true]")`
	p.until(fmt.Sprintf(`[...document.querySelectorAll("button, summary")].filter(b => %s && b.textContent.includes(%q)).some(b => !b.click())`, takesClicks, label))
}

func TestAgentIsAnsweredAndTakenBackInTheBrowser(t *testing.T) {
	c := setting{claude(), "kernel", "bash", root}.headless(t)
	inbox := c.openInbox()
	const workflow = ".github/workflows/ci.yml"
	edit := c.edit(c.Path(workflow), "on: push", "on: pull_request")
	c.open(workflow)
	c.expect("an edit of CI", c.use(edit), "wicket: pending")
	inbox.until(`document.querySelector(".line.added")?.textContent === "on: pull_request"`)
	inbox.click("Confirm")
	inbox.until(`document.querySelector("footer .badge")?.textContent === "approved"`)
	c.expect("the next output", c.carryOn(), "the user approved")
	c.use(edit)
	c.expect("the workflow", c.Read(workflow), "pull_request")
	c.finish()
	c.expect("the line at exit", c.shown(), "1 file changed (+1 -1)", "wicket report")

	inbox.click("Sessions")
	inbox.click(workflow)
	inbox.click("Go back to here")
	inbox.click("Replace 1")
	inbox.until(`document.body.innerText.includes("Restored.")`)
	c.expect("the workflow after going back", c.Read(workflow), "on: push")
}
