package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"wicket/internal/action"
)

var (
	dev     = Operator{"dev", ViaCLI}
	confirm = action.Answer{Word: action.Confirm}
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openAt(t testing.TB, dir string) *Ledger {
	l := Open(dir)
	t.Cleanup(func() { l.Close() })
	return l
}

// fresh returns a new ledger, under a name that a file: URI must escape.
func fresh(t testing.TB) *Ledger { return openAt(t, filepath.Join(t.TempDir(), "state ?#%41")) }

func (l *Ledger) skip(d time.Duration) {
	before := l.now
	l.now = func() time.Time { return before().Add(d) }
}

func question(command string) Question {
	return Question{
		Project: "/p", Window: time.Hour,
		Use: Use{Session: "s1", Mode: action.Unattended, Command: []string{"/p", command}},
		Request: action.Request{Session: "s1", Agent: "claude", Dir: "/p", Command: command, Verdict: action.Verdict{
			RulesVersion: "v1",
			Findings:     []action.Finding{{Level: action.L2, Rule: "files.delete", Targets: []action.Target{{Identity: "/p/notes", Files: 2}}}},
		}},
	}
}

func (l *Ledger) ask(command string) string {
	r, _, err := l.Ask(question(command))
	check(err)
	return r.ID
}

func (l *Ledger) approve(command string) string {
	return must(l.Answer(l.ask(command), confirm, dev)).ID
}

func (l *Ledger) call(command string) {
	l.Note(Event{Kind: EventCall, Level: action.L1, Command: command, Dir: "/p/src", Session: "s2"})
}

func (l *Ledger) events(filter Filter) (all []Event) {
	must(l.Events(filter, func(e Event) error { all = append(all, e); return nil }))
	return all
}

func (l *Ledger) exec(statement string) { must(must(l.open()).db.Exec(statement)) }

func TestFilesArePrivate(t *testing.T) {
	l := fresh(t)
	l.Changes(t.Context())
	check(l.StartSession(Session{ID: "s1"}))
	l.call("make")
	l.approve("rm x")
	check(filepath.Walk(l.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		return err
	}))
	if must(os.Stat(l.Path())).Size() == 0 {
		t.Fatal("the database went elsewhere")
	}
}

func TestARequestEndsOnce(t *testing.T) {
	l := fresh(t)
	answer := func(word action.Word) func(string) (*Record, error) {
		return func(id string) (*Record, error) { return l.Answer(id, action.Answer{Word: word}, dev) }
	}
	endings := map[int]func(string) (*Record, error){
		0: answer(action.Confirm), 76: answer(action.Why), 77: answer(action.No), 78: answer(action.Stop),
		74: func(id string) (*Record, error) { return l.Withdraw(id, "", dev) },
		75: func(id string) (*Record, error) { l.skip(time.Minute); return l.Get(id) },
	}
	for exit, end := range endings {
		q := question(fmt.Sprint("rm ", exit))
		q.Expiry = time.Minute
		r, _, _ := l.Ask(q)
		if _, err := l.Spend(r.ID, q.Use, q.Request.Verdict); err == nil {
			t.Fatal("silence approved")
		}
		must(end(strings.ToLower(r.ID[2:])))
		for other, again := range endings {
			if _, err := again(r.ID); other != 75 && !errors.As(err, new(*ClosedError)) {
				t.Errorf("%d after %d: %v", other, exit, err)
			}
		}
		if got := must(l.Get(r.ID)).Exit(); got != exit {
			t.Errorf("exit %d, want %d", got, exit)
		}
	}
	if _, err := l.Get("r_NONE"); !errors.Is(err, ErrNotFound) {
		t.Error(err)
	}
	must(l.Verify())
}

func TestSpend(t *testing.T) {
	l := fresh(t)
	id, use, verdict := l.approve("rm x"), question("rm x").Use, question("rm x").Request.Verdict
	if _, err := l.Spend(id, Use{Command: []string{"/prm", " x"}}, verdict); !errors.Is(err, ErrNotBound) {
		t.Errorf("another command: %v", err)
	}
	if _, err := l.Spend(id, use, action.Verdict{}); !errors.Is(err, ErrNotBound) {
		t.Errorf("other targets: %v", err)
	}
	must(l.Spend(id, use, verdict))
	if _, err := l.Revoke(id, "", "dev"); err == nil || !strings.Contains(err.Error(), "already used") {
		t.Error(err)
	}
	id = l.approve("rm x")
	l.skip(time.Hour)
	if _, err := l.Spend(id, use, verdict); err == nil || !strings.Contains(err.Error(), "lapsed") {
		t.Error(err)
	}
}

func TestGrantLimits(t *testing.T) {
	l := fresh(t)
	uses := func(project string, request action.Request) (n int) {
		q := Question{Project: project, Request: request}
		for must(l.GrantsFor(project, request)) != nil {
			must(l.Resume(q, true))
			n++
		}
		if must(l.Resume(q, true)).Answered != nil {
			t.Error("a grant was used that could not be found")
		}
		return n
	}
	add := func(g Grant) *Grant { g.Project, g.Rule = "/p", LendRule; return must(l.AddGrant(g, time.Hour)) }
	need := func(files int, targets ...string) action.Request {
		f := action.Finding{Level: action.L2, Rule: LendRule}
		for _, target := range targets {
			f.Targets = append(f.Targets, action.Target{Identity: target, Files: files})
		}
		return action.Request{Verdict: action.Verdict{Findings: []action.Finding{f}}}
	}

	add(Grant{Targets: []string{"TOKEN"}, MaxUses: 2})
	add(Grant{Targets: []string{"/p/logs/*.log"}, Glob: true, MaxFiles: 5})
	add(Grant{Targets: []string{"/p/[a]*"}, MaxUses: 1})
	got := []int{
		uses("/q", need(0, "TOKEN")), uses("/p", need(0, "TOKEN", "OTHER")), uses("/p", need(0, "TOKEN")),
		uses("/p", need(2, "/p/logs/a.log")), uses("/p", need(0, "/p/logs/a.log")), uses("/p", need(0, "/p/ab")),
	}
	if want := []int{0, 0, 2, 2, 1, 0}; !slices.Equal(got, want) {
		t.Errorf("uses: %v, want %v", got, want)
	}
	must(l.RevokeGrant(add(Grant{Targets: []string{"A"}}).ID, "dev"))
	if uses("/p", need(0, "A")) != 0 {
		t.Error("a revoked grant was used")
	}
	add(Grant{Targets: []string{"B"}})
	l.skip(time.Hour)
	if uses("/p", need(0, "B")) != 0 {
		t.Error("an expired grant was used")
	}
	must(l.Verify())
}

func TestL3CannotBeGranted(t *testing.T) {
	l := fresh(t)
	q := question("npm publish")
	q.Request.Verdict.Findings[0].Level = action.L3
	r, _, _ := l.Ask(q)
	if _, err := l.Answer(r.ID, action.Answer{Word: action.Allow}, dev); err == nil || must(l.Get(r.ID)).State != Pending {
		t.Fatal(err)
	}
}

func TestSessions(t *testing.T) {
	l := fresh(t)
	other := openAt(t, l.dir)
	check(l.StartSession(Session{ID: "s1", Mode: action.Interactive}))
	check(os.WriteFile(l.sessionPath("killed"), []byte(`{"id":"killed"}`), 0o600))
	changes := l.Changes(t.Context())
	if live := must(other.Sessions()); len(live) != 1 || live[0].ID != "s1" {
		t.Fatal(live)
	}
	must(other.SetMode("s1", action.Background, 0, "dev"))
	<-changes
	must(other.SetMode("s1", action.Relaxed, time.Hour, "dev"))
	must(other.SetMode("s1", action.Relaxed, time.Minute, "dev"))
	must(other.Clear("s1", "dev"))
	s, now := must(l.Session("s1")), time.Now()
	if s.ModeAt(now) != action.Relaxed || s.ModeAt(now.Add(time.Minute)) != action.Background || s.ClearedAt.IsZero() {
		t.Fatalf("%+v", s)
	}
	l.EndSession("s1")
	for _, id := range []string{"s1", "../" + keyFile} {
		if _, err := other.Clear(id, "dev"); !errors.Is(err, ErrNotFound) {
			t.Error(id, err)
		}
	}
	must(os.Stat(filepath.Join(l.dir, keyFile)))
}

func TestReviews(t *testing.T) {
	l := fresh(t)
	l.MaskWith(func() func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, `se"cret`, "[masked]") }
	})
	submit := func(payload string, expiry time.Duration) (*Record, error) {
		return l.Submit(Review{Kind: "list", Title: "Old branches", Payload: json.RawMessage(payload), Expiry: expiry})
	}
	id := must(submit(`{"z": "a se\"cr\u0065t", "n": 1.50, "b": "\\"}`, 0)).ID
	if _, err := l.Answer(id, confirm, dev); err == nil {
		t.Error("a review took a bare yes")
	}
	if _, err := l.DecideReview(l.ask("rm x"), []byte(`{}`), dev); err == nil {
		t.Error("a command took a review's result")
	}
	go func() { must(openAt(t, l.dir).DecideReview(id, []byte(`{"ok":true}`), dev)) }()
	if r := must(l.Await(t.Context(), id)); r.Exit() != 0 || r.Decision.By != "dev" {
		t.Errorf("%+v", r)
	}
	payload, result, err := l.Documents(id)
	if string(payload) != `{"z": "a [masked]", "n": 1.50, "b": "\\"}` || string(result) != `{"ok":true}` || err != nil {
		t.Errorf("%s %s %v", payload, result, err)
	}
	if r := must(l.Await(t.Context(), must(submit(`[]`, 20*time.Millisecond)).ID)); r.State != Expired {
		t.Errorf("%+v", r)
	}
	largest := `"` + strings.Repeat("x", MaxReviewBytes-2) + `"`
	if payload, _, _ := l.Documents(must(submit(largest, 0)).ID); string(payload) != largest {
		t.Error("the largest payload did not come back")
	}
	for _, bad := range []string{largest + " ", `{"a`} {
		if _, err := submit(bad, 0); err == nil {
			t.Errorf("%.10s was taken", bad)
		}
	}
}

func TestHistoryPages(t *testing.T) {
	l := fresh(t)
	for i := range 5 {
		l.approve(fmt.Sprint("rm Élan-", i))
		must(l.Submit(Review{Kind: "list", Title: fmt.Sprint("Plan ", i), Payload: []byte(`[]`)}))
	}
	var got []string
	for q := (Query{Text: "élan RM", Limit: 2}); ; {
		page := must(l.History(q))
		if len(page) == 0 {
			break
		}
		for _, r := range page {
			got, q.Before = append(got, r.Command[len(r.Command)-1:]), r.Cursor
		}
	}
	if strings.Join(got, "") != "43210" || len(must(l.History(Query{Reviews: true, State: Pending}))) != 5 || len(must(l.History(Query{Commands: true, State: Pending}))) != 0 {
		t.Fatal(got)
	}
}

func TestASpoolThatGainsANoteDuringEachCommitIsStillEmptied(t *testing.T) {
	l := fresh(t)
	const rounds = 100
	for range rounds {
		l.call(strings.Repeat("x", maxEventText))
		check(l.write(func(*txn) error {
			spool := must(os.OpenFile(filepath.Join(l.dir, spoolName), os.O_WRONLY|os.O_APPEND, 0))
			defer spool.Close()
			if syscall.Flock(int(spool.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil { // as another session would
				must(spool.WriteString("\n"))
			}
			return nil
		}))
		if size := l.spoolSize(); size > 2*spoolBatch {
			t.Fatalf("the spool has %d bytes", size)
		}
	}
	if got := len(l.events(Filter{})); got != rounds {
		t.Errorf("%d events", got)
	}
}
