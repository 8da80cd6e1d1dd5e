package ledger

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
)

var writeFixture = flag.Bool("write-fixture", false, "store a ledger of the newest format in testdata")

func fixtureDir(format int) string { return filepath.Join("testdata", fmt.Sprint("format", format)) }

func openFixture(t *testing.T, dir string) *Ledger {
	l := openAt(t, dir)
	l.now = func() time.Time { return time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC) }
	return l
}

func copyFixture(t *testing.T, format int) *Ledger {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(fixtureDir(format))); err != nil {
		t.Fatalf("%v; run go test -run TestEveryFormatOpens -write-fixture", err)
	}
	return openFixture(t, dir)
}

func storeFixture(t *testing.T) {
	l := openFixture(t, fixtureDir(len(migrations)))
	l.call("make")
	l.approve("rm approved")
	l.ask("rm pending")
	must(l.AddGrant(Grant{Project: "/p", Rule: LendRule, Targets: []string{"TOKEN"}, By: "dev"}, time.Hour))
	review := must(l.Submit(Review{Kind: "list", Title: "Branches", Payload: []byte(`{"items":[]}`)}))
	must(l.DecideReview(review.ID, []byte(`{"ok":true}`), dev))
	l.call("still in the spool")
	check(l.Close())
}

func checkFixture(t *testing.T, l *Ledger) {
	if got := must(l.Verify()); got != (Verified{Events: 8, Requests: 3, Grants: 1}) {
		t.Errorf("%+v", got)
	}
	r := must(l.Resume(question("rm approved"), false)).Answered
	if r == nil || !r.Approved() || r.Window() != time.Hour || r.Decision.By != "dev" || r.Mode != action.Unattended || r.Verdict.RulesVersion != "v1" {
		t.Errorf("%+v", r)
	}
	must(l.Answer(must(l.Pending())[0].ID, confirm, dev))
	if !must(l.Lend("/p", "s1", "gh", "TOKEN")) {
		t.Error("the grant is gone")
	}
	if _, result, err := l.Documents(must(l.History(Query{Text: "branches"}))[0].ID); string(result) != `{"ok":true}` {
		t.Error(string(result), err)
	}
	must(l.Verify())
}

// The fixtures were written by the code of their time, and never change.
func TestEveryFormatOpens(t *testing.T) {
	if *writeFixture {
		storeFixture(t)
	}
	for format := 1; format <= len(migrations); format++ {
		checkFixture(t, copyFixture(t, format))
	}
}

func TestMigrationIsAllOrNothing(t *testing.T) {
	l := copyFixture(t, 1)
	s := must(l.open())
	next := append(slices.Clone(migrations), `ALTER TABLE grants ADD COLUMN note TEXT`)
	if s.migrate(append(slices.Clone(next), `NOT SQL`)) == nil || must(formatOf(s.db.QueryRow, 99)) != len(migrations) {
		t.Fatal("a failed migration left its mark")
	}
	check(errors.Join(s.migrate(next), s.migrate(next)))
	checkFixture(t, l)

	check(l.Close())
	if _, err := l.Pending(); err == nil || !strings.Contains(err.Error(), "upgrade wicket") {
		t.Fatalf("a newer format was opened: %v", err)
	}
}
