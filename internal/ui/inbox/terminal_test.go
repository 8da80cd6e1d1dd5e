package inbox

import (
	"fmt"
	"strings"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

func (s *scene) openInbox() *testkit.Terminal {
	return testkit.NewTerminal(s.t, s.Command("inbox"))
}

func TestListAndCardInTerminal(t *testing.T) {
	s := newScene(t)
	terminal := s.openInbox()
	terminal.WaitFor("Nothing is waiting")
	_, result := s.submit("list", "Stale \x1b[31mbranches", fixture("list.json"))
	command := s.ask(action.L2, "rm -rf notes")
	wantAll(t, terminal.WaitFor("rm -rf notes"), `Stale \x1b[31mbranches`, "2 waiting")

	terminal.Type("\raacstill wanted\rre, after tagging it\r")
	terminal.WaitFor("Instead: Delete release/1.x, after tagging it")
	terminal.Type("q")
	terminal.WaitFor("2 waiting")
	terminal.Type("\r")
	terminal.WaitFor("4 of 5 decided")
	terminal.Type("sThanks\r")
	wantAll(t, result(0), "Note: Thanks", "## Accepted (2)\n\n- `old-ui` Delete old-ui\n- `typo`", "text: Delete release/1.x, after tagging it",
		"## Rejected (1)\n\n- `spike` Delete spike/graphql\n  - note: still wanted", "## Undecided (1)\n\n- `wip`")

	terminal.WaitFor("1 waiting")
	terminal.Type("\r")
	terminal.WaitFor("claude wants to delete files")
	terminal.Answer("confirm")
	terminal.WaitFor(command + " is approved")
	terminal.WaitFor("Nothing is waiting")
	terminal.Type("q")
	if terminal.Wait() != 0 {
		t.Error(terminal.Screen())
	}
}

func TestQuestionsInTerminal(t *testing.T) {
	s := newScene(t)
	_, result := s.submit("feedback", "Questions", fixture("feedback.json"))
	s.submit("markdown", "Plan", fixture("plan.md"))
	terminal := s.openInbox()
	terminal.WaitFor("2 waiting")
	terminal.Type("\r21323jn\rnotes\r")
	terminal.WaitFor("4 of 4 decided")
	terminal.Type("s\r")
	wantAll(t, result(0), "value: Postgres", `value: ["Linux","macOS"]`, "value: no\n", "value: notes")
	terminal.WaitFor("1 waiting")
	terminal.Type("\r")
	terminal.WaitFor("wicket inbox --web")
}

func TestLongListScrollsAndCanBeDiscarded(t *testing.T) {
	s := newScene(t)
	var items []string
	for i := range 60 {
		items = append(items, fmt.Sprintf(`{"id":"%d","title":"Branch number %[1]d."}`, i))
	}
	s.Write("list.json", `{"items":[`+strings.Join(items, ",")+`]}`)
	_, result := s.submit("list", "Branches", "list.json")
	terminal := s.openInbox()
	terminal.WaitFor("1 waiting")
	terminal.Type("\r" + strings.Repeat("j", 45) + "R")
	terminal.WaitFor("14 not seen yet, and left undecided")
	terminal.Type("R")
	terminal.WaitFor("60 of 60 decided")
	terminal.Type("xwrong repository\r")
	wantAll(t, result(action.ExitDiscarded), "Note: wrong repository")
}

func TestKeysForAnEndedRequestOpenNoOther(t *testing.T) {
	s := newScene(t)
	first, _ := s.submit("list", "First", fixture("list.json"))
	second, _ := s.submit("list", "Second", fixture("list.json"))
	terminal := s.openInbox()
	terminal.WaitFor("2 waiting")
	s.Wicket("withdraw", first)
	terminal.WaitFor(first + "  has ended")
	terminal.Type("\rAs\rj")
	terminal.WaitFor("> " + second)
	if status := s.status(second); status != "pending" {
		t.Errorf("the second review is %s", status)
	}
}
