package ledger

import (
	"fmt"
	"testing"
	"time"

	"wicket/internal/action"
)

// BenchmarkHarmlessSession is all that the ledger adds to one guarded L1 command.
func BenchmarkHarmlessSession(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		l := Open(dir)
		check(l.StartSession(Session{ID: "s1"}))
		l.Changes(b.Context())
		l.call("go build ./...")
		check(l.Close())
	}
}

// BenchmarkApproval is the three durable writes of one approved command.
func BenchmarkApproval(b *testing.B) {
	l := fresh(b)
	for b.Loop() {
		must(l.Spend(l.approve("rm x"), question("rm x").Use, question("rm x").Request.Verdict))
	}
}

func BenchmarkHundredThousandRequests(b *testing.B) {
	l := fresh(b)
	check(l.write(func(t *txn) error {
		for i := range 100_000 {
			must(t.release(question(fmt.Sprint("rm -rf build/output-", i)), dev, ""))
		}
		return nil
	}))
	for name, run := range map[string]func(){
		"first page":     func() { must(l.History(Query{})) },
		"last page":      func() { must(l.History(Query{Before: 60})) },
		"search, no hit": func() { must(l.History(Query{Text: "absent"})) },
		"pending":        func() { must(l.Pending()) },
		"resume":         func() { must(l.Resume(question("rm x"), true)) },
		"log tail":       func() { l.events(Filter{Last: 50}) },
		"log, no hit":    func() { l.events(Filter{Level: action.L3}) },
		"log since":      func() { l.events(Filter{Since: time.Now()}) },
		"verify":         func() { must(l.Verify()) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}
