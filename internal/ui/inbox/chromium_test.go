//go:build browser

package inbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is a page, or a view's frame, in headless Chromium.
type tab struct {
	t   testing.TB
	ctx context.Context
}

// browse opens a link in a browser of its own. An uncaught exception fails the test.
func browse(t testing.TB, link string) *tab {
	options := []chromedp.ExecAllocatorOption{
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.WindowSize(1360, 960),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if path := os.Getenv("WICKET_TEST_CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {})) // it complains of attaching to a frame
	t.Cleanup(func() { closeTab(); stopBrowser() })
	page := &tab{t, ctx}
	page.do(chromedp.Navigate("about:blank"))
	page.watchForExceptions()
	page.do(chromedp.Navigate(link))
	return page
}

func (b *tab) watchForExceptions() {
	messages, thrown := chromedp.Console(b.ctx), make(chan string, 100)
	go func() {
		for message, err := range messages {
			if err == nil && message.IsException() && len(thrown) < cap(thrown) {
				thrown <- message.String()
			}
		}
	}()
	b.t.Cleanup(func() {
		for range len(thrown) {
			b.t.Error(<-thrown)
		}
	})
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b *tab) text() string { return evaluate[string](b, "document.body.innerText") }

func (b *tab) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); holds {
			return
		} else if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\n%.2000s", condition, b.text())
		}
	}
}

func (b *tab) waitFor(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.body?.innerText.includes(%q)", text))
}

// ready waits until the selected request takes answers.
func (b *tab) ready() {
	b.t.Helper()
	b.until(`document.querySelector('.pane:not([hidden]) .detail:not([inert]) footer[aria-busy=false]:not(.closed)')`)
}

// open waits until the selected request is this one, and takes answers.
func (b *tab) open(id string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`document.querySelector('.pane:not([hidden]) .detail:not([inert]) header')?.textContent.includes(%q)`, id))
	b.ready()
}

// moveOn leaves a request that the person has just ended.
func (b *tab) moveOn() {
	b.t.Helper()
	b.until(`document.querySelector(".entry.gone") && document.querySelector(".outcome") && document.activeElement.matches(".list")`)
	b.press("j")
}

func (b *tab) resize(width, height int64) { b.do(chromedp.EmulateViewport(width, height)) }

// press types as a keyboard does. chromedp.KeyEvent would also type the character of a shortcut that the page took.
func (b *tab) press(keys string) {
	for _, key := range keys {
		events := kb.Encode(key)
		if len(events) == 3 { // down, character, up
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *event))
		}
	}
}

func (b *tab) click(label string) {
	b.t.Helper()
	find := fmt.Sprintf(`[...document.querySelectorAll("button")].find(b => b.checkVisibility() && !b.closest("[inert]") && b.firstChild.textContent === %q)`, label)
	b.until(find)
	at := evaluate[[2]float64](b, "(({x, y}) => [x + 8, y + 8])("+find+".getBoundingClientRect())")
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// view waits for the one frame on the page, which Chromium gives a process of its own.
func (b *tab) view() *tab {
	b.t.Helper()
	b.until(`document.querySelector("iframe")`)
	source := evaluate[string](b, `document.querySelector("iframe").src`)
	var id target.ID
	for deadline := time.Now().Add(20 * time.Second); id == "" && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		for _, info := range must(chromedp.Targets(b.ctx)) {
			if info.URL == source {
				id = info.TargetID
			}
		}
	}
	if id == "" {
		b.t.Fatalf("no frame shows %s", source)
	}
	ctx, _ := chromedp.NewContext(b.ctx, chromedp.WithTargetID(id)) // it ends with the tab
	frame := &tab{b.t, ctx}
	frame.watchForExceptions()
	frame.until(`document.body?.childElementCount && !document.body.matches(".loading")`)
	return frame
}

// enterView goes into the selected review with the keyboard.
func (b *tab) enterView() *tab {
	b.t.Helper()
	frame := b.view()
	b.ready()
	b.press("\r")
	frame.until("document.hasFocus()")
	return frame
}

func (b *tab) send() {
	b.t.Helper()
	b.do(chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// photograph saves the page in light and in dark, if WICKET_TEST_SCREENSHOTS names a folder.
func (b *tab) photograph(name string, frames ...*tab) {
	dir := os.Getenv("WICKET_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		for _, each := range append(frames, b) {
			must(chromedp.Call(each.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}))
		}
		time.Sleep(300 * time.Millisecond)
		path := filepath.Join(dir, name+"-"+theme+".png")
		if err := os.WriteFile(path, must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}
