//go:build agents

package fieldtest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"wicket/internal/fieldtest/model"
)

func TestCardsShowTheChangeOnScreen(t *testing.T) {
	for _, a := range cast() {
		if !slices.Contains([]string{"claude", "codex"}, a.name) {
			continue
		}
		t.Run(a.name, func(t *testing.T) {
			c := setting{a, "kernel", "bash", ordinary}.onScreen(t)
			c.screen.Resize(80, 24)
			const workflow = ".github/workflows/ci.yml"
			c.open(workflow)
			c.say(c.edit(c.Path(workflow), "on: push", "on: pull_request"))
			card := c.screen.WaitFor("confirm |")
			t.Log("\n" + card)
			c.expect("the card of an edit", card, "- on: push", "+ on: pull_request", "CI runs with the repository's secrets", "!{")
			c.screen.Answer("confirm")
			c.listen()

			c.Write("src/app.py", "print('hello')\nprint('mine')\n")
			c.say(c.shellCall(statement + "git restore src"))
			card = c.screen.WaitFor("discard uncommitted work")
			t.Log("\n" + card)
			c.expect("the card of a discard", c.screen.WaitFor("confirm |"), "- print('mine')", "uncommitted changes of yours")

			// The person leaves, and answers later from elsewhere.
			c.elsewhere("mode", "unattended")
			c.expect("once the card is down", c.listen(), "wicket: pending")
			c.elsewhere("deny", "--all", "--reason", "keep my line")
			c.expect("the next output", c.carryOn(), "the user said no", "keep my line")
			c.expect("the output after that", c.carryOn(), "!keep my line")
			report := c.elsewhere("report")
			t.Log("\n" + report)
			c.expect("the report", report, "still running", workflow+"  +1 -1", "git restore src")
			c.say(model.Call{})
		})
	}
}

// What an agent does for itself in a new home is no part of what the person comes back to.
func TestAFirstSessionShowsOnlyTheWork(t *testing.T) {
	for _, a := range cast() {
		if !slices.Contains([]string{"claude", "gemini"}, a.name) {
			continue
		}
		t.Run(a.name, func(t *testing.T) {
			c := setting{a, "kernel", "bash", ordinary}.onScreen(t)
			c.open("src/app.py")
			c.use(c.edit(c.Path("src/app.py"), "hello", "goodbye"))
			c.run("ps aux >/dev/null; echo new >src/new.py")
			for deadline := time.Now().Add(turnLimit); !strings.Contains(c.elsewhere("log"), "ps aux") && time.Now().Before(deadline); {
				c.carryOn() // the log is written in batches
			}
			c.expect("the report", c.elsewhere("report", "--full"), "2 files changed", "!No undo", "!Outside", "!/environ")
			steps := c.elsewhere("undo")
			c.expect("the steps", steps, "src/app.py", "!.tmp", "!/."+a.name, "!mimeapps")
			c.expect("the log", c.elsewhere("log"), "!.tmp")
			plan := c.Run(c.Command("undo", "--since", "start"))
			t.Log("\n" + steps + plan.Stdout + plan.Stderr)
			c.expect("the plan", plan.Stdout+plan.Stderr, "replace  src/app.py", "own state: ~/", "!"+c.Home)
			c.say(model.Call{})
		})
	}
}
