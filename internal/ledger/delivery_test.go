package ledger

import (
	"testing"
	"time"
)

func TestRetentionWaitsForTheCollector(t *testing.T) {
	l := fresh(t)
	unanswered := l.ask("rm unanswered")
	for range 4 {
		l.call("make")
	}
	check(l.catchUp())
	check(l.SaveDelivery("earlier", Delivery{Through: 5}))
	l.Retain(30, "collector")
	for _, through := range []int64{0, 3, 3, 5} {
		if through > 0 {
			check(l.SaveDelivery("collector", Delivery{Through: through}))
		}
		l.skip(40 * 24 * time.Hour)
		check(l.catchUp())
		kept := must(l.Verify())
		_, waiting, err := l.Delivery("collector")
		if kept.Pruned != through || waiting != kept.Events || waiting == 0 || err != nil {
			t.Fatalf("after %d were delivered: %+v, %d wait, %v", through, kept, waiting, err)
		}
	}
	if must(l.Get(unanswered)).State != Expired {
		t.Error("the collector kept a card open")
	}
}

func TestADamagedEventHoldsUpNoOther(t *testing.T) {
	l := fresh(t)
	l.call("first")
	l.call("second")
	check(l.catchUp())
	l.exec(`UPDATE events SET body = '{' WHERE seq = 1`)
	if got := must(l.Entries(0, 10)); len(got) != 2 || got[0].Kind != EventAltered || got[1].Command != "second" {
		t.Errorf("%+v", got)
	}
}

func TestEveryFormatCanBeDelivered(t *testing.T) {
	for format := 1; format <= len(migrations); format++ {
		l := copyFixture(t, format)
		_, waiting, err := l.Delivery("collector")
		if entries := must(l.Entries(0, 100)); err != nil || waiting != 8 || len(entries) != 8 || entries[0].UID == entries[1].UID {
			t.Errorf("format %d: %d wait, %v, %+v", format, waiting, err, entries)
		}
	}
}
