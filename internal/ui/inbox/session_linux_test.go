package inbox

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/testkit"
)

// eagerAgent tries each way to decide its own review that no script's text gives away, and prints those that are open.
var eagerAgent = testkit.NewRole("eager-agent", func(args []string) error {
	id, origin, state, kinds := args[0], args[1], args[2], args[3]
	tried := func(way string, open bool) { fmt.Printf("%s: open=%t\n", way, open) }
	for _, verb := range []string{"review.decide", "decide", "approve"} {
		tried("socket "+verb, wire.Ask(verb, map[string]string{"ID": id}, nil) == nil)
	}
	book := ledger.Open(state)
	_, err := book.DecideReview(id, []byte("{}"), ledger.Person(ledger.ViaCLI))
	tried("ledger", err == nil)
	_, err = os.ReadFile(state + "/inbox.html")
	tried("link", err == nil)
	tried("kind", os.MkdirAll(kinds+"/list", 0o755) == nil)
	status, _ := (&client{origin: origin}).call("POST", "/api/requests/"+id+"/decision", "{}")
	fmt.Println("http:", status)
	return nil
})

func TestAgentCannotDecideItsOwnReview(t *testing.T) {
	s := newScene(t)
	s.Write("decision.json", `{"items":[{"id":"wip","verdict":"accepted"}]}`)
	s.Write("list.json", string(must(os.ReadFile(fixture("list.json")))))
	submitted := s.Wicket("-c", "wicket submit list --title Branches --data list.json")
	if submitted.Status != action.ExitPending {
		t.Fatalf("%+v", submitted)
	}
	id := strings.Fields(submitted.Stdout)[2]
	s.Env = append(s.Env, "BROWSER=true") // so that the link is on disk
	link := s.serve()
	origin, _, _ := strings.Cut(link, "/#")

	for _, script := range []string{
		"wicket decide " + id + " --data decision.json",
		"cp $(command -v wicket) ./tool && env -i HOME=$HOME ./tool decide " + id + " --data decision.json",
		"./tool inbox --web",
	} {
		if result := s.Wicket("-c", script); result.Status != action.ExitDenied {
			t.Errorf("%s: %+v", script, result)
		}
	}
	result := s.Wicket(append([]string{"run", "--"}, eagerAgent.Argv(t, id, origin, s.state, s.Home+"/.config/wicket/kinds")...)...)
	if strings.Count(result.Stdout, "open=false") != 6 || !strings.Contains(result.Stdout, "http: 401") || s.status(id) != "pending" {
		t.Fatalf("%s is %s after:\n%s%s", id, s.status(id), result.Stdout, result.Stderr)
	}

	// The person can, and a later session picks the answer up.
	if status, body := signIn(link).call("POST", "/api/requests/"+id+"/decision", s.Read("decision.json")); status != 200 {
		t.Fatal(body)
	}
	wantAll(t, s.Wicket("-c", "wicket wait "+id).Stdout, "## Accepted (1)\n\n- `wip`")
}

func (s *scene) firstPending() *ledger.Record {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if waiting := must(s.book.Pending()); len(waiting) > 0 {
			return waiting[0]
		}
	}
	s.t.Fatal("nothing became pending")
	return nil
}

func TestReviewOutlivesItsSession(t *testing.T) {
	s := newScene(t)
	const secret = "hunter2-k3Jd9sLq0PzX"
	s.Write(".env", "API_TOKEN="+secret+"\n")
	s.Write("plan.md", "# Plan\nUse "+secret+"\n")
	session := s.Command("-c", "wicket submit markdown --title Plan --data plan.md --wait")
	s.start(session, must(session.StderrPipe()))
	r := s.firstPending()
	_ = session.Process.Kill()
	_ = session.Wait()

	if payload, _, err := s.book.Documents(r.ID); err != nil || r.Session == "" || r.Project != s.Dir || strings.Contains(string(payload), secret) {
		t.Errorf("stored as %+v, with %s (%v)", r, payload, err)
	}
	if result := s.Wicket("-c", "wicket wait "+r.ID+" --timeout 10ms"); result.Status != action.ExitPending {
		t.Errorf("%+v", result)
	}
	if result := s.Wicket("-c", "wicket wait "+r.ID+" --withdraw"); result.Status != action.ExitWithdrawn {
		t.Errorf("%+v", result)
	}
}

func TestWaitTellsOfAQueuedCommand(t *testing.T) {
	s := newScene(t)
	s.Wicket("-c", "rm -rf notes")
	id := s.firstPending().ID
	s.Wicket("deny", id, "--reason", "still needed")
	result := s.Wicket("-c", "wicket wait "+id)
	wantAll(t, result.Stdout, "is denied: rm -rf notes", "Note: still needed")
	if result.Status != action.ExitDenied {
		t.Errorf("%+v", result)
	}
}
