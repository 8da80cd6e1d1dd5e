package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
)

func TestTamperingShows(t *testing.T) {
	for _, statement := range []string{
		`UPDATE events SET body = replace(body, 'make', 'made')`,
		`UPDATE events SET body = 'x' WHERE seq = 1`,
		`UPDATE events SET at = 0 WHERE seq = 2`,
		`DELETE FROM events WHERE seq = 1`,
		`DELETE FROM events WHERE seq = 3`,
		`DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)`,
		`DELETE FROM events; DELETE FROM meta WHERE name = 'head'`,
		`UPDATE records SET body = replace(body, '"used"', '"x"')`,
		`REPLACE INTO records SELECT * FROM unused`,
		`DELETE FROM requests WHERE n = 1`,
		`UPDATE grants SET body = replace(body, '"max_uses":100', '"max_uses":999')`,
		`UPDATE attachments SET data = '{}'`,
	} {
		l := fresh(t)
		l.call("make")
		id := l.approve("rm x")
		l.exec(`CREATE TABLE unused AS SELECT * FROM records`)
		must(l.Spend(id, question("rm x").Use, question("rm x").Request.Verdict))
		must(l.AddGrant(Grant{Project: "/p", Rule: "r", Targets: []string{"t"}}, 0))
		must(l.Submit(Review{Kind: "list", Title: "Branches", Payload: []byte(`[1]`)}))
		l.call("make")
		must(l.Verify())
		l.exec(statement)
		if _, err := l.Verify(); !errors.Is(err, ErrAltered) {
			t.Errorf("%s: %v", statement, err)
		}
	}
}

func TestAForgedApprovalReleasesNothing(t *testing.T) {
	l := fresh(t)
	must(l.Answer(l.ask("rm x"), action.Answer{Word: action.No}, dev))
	l.exec(`UPDATE records SET body = replace(body, '"word":"no"', '"word":"confirm"')`)
	if _, err := l.Resume(question("rm x"), true); !errors.Is(err, ErrAltered) {
		t.Fatal(err)
	}
	check(errors.Join(l.Close(), os.Remove(filepath.Join(l.dir, keyFile))))
	if _, err := l.Pending(); err == nil || !strings.Contains(err.Error(), "not the key") {
		t.Fatal(err)
	}
}

func TestRetentionKeepsTheChain(t *testing.T) {
	const day = 24 * time.Hour
	l := fresh(t)
	l.call("old")
	old, card := l.approve("rm old"), l.ask("rm unanswered")
	review := must(l.Submit(Review{Kind: "list", Title: "Open", Payload: []byte(`[]`)}))
	must(l.AddGrant(Grant{Project: "/p", Rule: "r", Targets: []string{"long"}}, 100*day))
	must(l.AddGrant(Grant{Project: "/p", Rule: "r", Targets: []string{"short"}}, day))
	l.skip(29 * day)
	recent := l.approve("rm recent")
	l.skip(2 * day)
	check(l.catchUp())
	if must(l.Verify()).Pruned != 0 {
		t.Fatal("it pruned without being told to")
	}
	l.Retain(30, "")
	check(l.catchUp())
	if got, want := must(l.Verify()), (Verified{Events: 3, Pruned: 7, Requests: 3, Grants: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, err := l.Get(old); !errors.Is(err, ErrNotFound) || must(l.Calls(time.Time{})) != 0 {
		t.Error("old rows stayed", err)
	}
	if must(l.Get(card)).State != Expired || must(l.Get(review.ID)).State != Pending || must(l.Get(recent)).State != Decided {
		t.Error("the wrong rows ended")
	}
	l.skip(200 * day)
	l.approve("rm later")
	if must(l.Verify()).Events != 2 {
		t.Error("the chain did not go on after it was emptied")
	}
	l.exec(`DELETE FROM events WHERE seq = (SELECT min(seq) FROM events)`)
	if _, err := l.Verify(); !errors.Is(err, ErrAltered) {
		t.Error("a cut passed for retention")
	}
}

func TestNotes(t *testing.T) {
	l := fresh(t)
	l.Note(Event{Kind: EventCall, Command: "ls"})
	l.call(strings.Repeat("é", maxEventText))
	check(l.Flush())
	if _, err := os.Stat(l.Path()); err == nil {
		t.Fatal("a note started the database")
	}
	spool := filepath.Join(l.dir, spoolName)
	before := must(os.ReadFile(spool))
	if events := l.events(Filter{}); len(events) != 1 || len(events[0].Command) > maxEventText+3 || l.spoolSize() != 0 {
		t.Fatalf("%v", events)
	}
	// As after a crash between the commit and the truncation, and then a torn write.
	check(os.WriteFile(spool, append(before, `{"kind":"ca`...), 0o600))
	l.call("make")
	if events, calls := l.events(Filter{}), must(l.Calls(time.Time{})); len(events) != 2 || calls != 3 {
		t.Fatalf("%d events, %d calls", len(events), calls)
	}
}

func TestFilters(t *testing.T) {
	l := fresh(t)
	for i := range 1500 {
		l.call(fmt.Sprint("Make ", i))
	}
	l.skip(time.Hour)
	id := l.approve("rm 100%")
	for want, filters := range map[int][]Filter{
		1502: {{}, {Dir: "/p/"}, {Level: action.L1}, {Last: 5000}},
		1500: {{Dir: "/p/src"}, {Session: "s2"}, {Text: "mAKE"}, {Kinds: []EventKind{EventCall, EventProbe}}},
		2:    {{ID: id[2:]}, {Level: action.L2}, {Rule: "files.*"}, {Agent: "claude"}, {Text: "%"}, {After: 1500}, {Since: l.now().Add(-time.Minute)}},
		0:    {{Dir: "/p/s"}, {Text: "nothing", Last: 3}},
	} {
		for _, filter := range filters {
			if got := len(l.events(filter)); got != want {
				t.Errorf("%+v: %d events, want %d", filter, got, want)
			}
		}
	}
	if last := l.events(Filter{Last: 2, Session: "s2"}); len(last) != 2 || last[1].Command != "Make 1499" {
		t.Errorf("%+v", last)
	}
}

func TestFollow(t *testing.T) {
	l := fresh(t)
	other := openAt(t, l.dir)
	other.call("first")
	check(other.Flush())
	ctx, stop := context.WithCancel(t.Context())
	var seen []string
	check(l.Follow(ctx, Filter{}, func(e Event) error {
		switch seen = append(seen, e.Command); len(seen) {
		case 1:
			other.call("second")
		case 2:
			other.ask("third")
		default:
			stop()
		}
		return nil
	}))
	stop()
	if !slices.Equal(seen, []string{"first", "second", "third"}) {
		t.Fatal(seen)
	}
}
