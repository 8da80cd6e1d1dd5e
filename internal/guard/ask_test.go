package guard

import (
	"context"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

func TestChangeWhileTheCardIsUp(t *testing.T) {
	for words, change := range map[string]func(*rig){
		"notes now leads to /etc": func(r *rig) { r.change(func(f *action.Finding) { f.Targets[0].Identity = "/etc" }) },
		"a rule blocks":           func(r *rig) { r.change(func(f *action.Finding) { f.Block = true }) },
		"background mode":         func(r *rig) { r.mode.Store(action.Background) },
	} {
		r := newRig(t, action.Interactive)
		done := r.start(t.Context(), r.script("rm -rf notes"))
		<-r.cards
		change(r)
		r.answers <- action.Answer{Word: action.Confirm}
		r.is(<-done, 77, words)
	}
}

func TestAnotherTerminalAnswersFirst(t *testing.T) {
	r := newRig(t, action.Interactive)
	done := r.start(t.Context(), r.script("rm -rf notes"))
	r.answer((<-r.cards).ID, action.Answer{Word: action.No, Reason: "not now"})
	r.is(<-done, 77, "not now")
	<-r.downs
}

func TestCardStaysUpAfterPending(t *testing.T) {
	r := newRig(t, action.Interactive)
	hurried := r.script("rm -rf notes")
	hurried.Action.Deadline = time.Now()
	id := r.try(hurried, 73).Request
	r.set.PendingAfter = time.Millisecond
	if r.run(73).Request != id || (<-r.cards).ID != id || len(r.cards) > 0 {
		t.Fatal("the retry did not join the card that is up")
	}
	r.answers <- action.Answer{Word: action.Confirm}
	if _, err := r.other.Await(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	r.run(0)
}

func TestCallerDies(t *testing.T) {
	r := newRig(t, action.Interactive)
	ctx, die := context.WithCancel(t.Context())
	done := r.start(ctx, r.script("rm -rf notes"))
	id := (<-r.cards).ID
	die()
	r.is(<-done, 74)
	<-r.downs
	if record, err := r.other.Get(id); err != nil || record.State != ledger.Withdrawn {
		t.Fatalf("%+v, %v", record, err)
	}
}

func TestWait(t *testing.T) {
	r := newRig(t, action.Unattended)
	r.set.Wait = time.Millisecond
	id := r.run(73).Request
	r.set.Wait = time.Hour
	done := r.start(t.Context(), r.script("rm -rf notes"))
	r.answer(id, action.Answer{Word: action.Confirm})
	r.is(<-done, 0)

	changes := r.other.Changes(t.Context())
	done = r.start(t.Context(), r.script("rm -rf notes"))
	var waiting []*ledger.Record
	for len(waiting) == 0 {
		<-changes
		waiting, _ = r.other.Pending()
	}
	if _, err := r.other.Withdraw(waiting[0].ID, "", ledger.Operator{By: "dev"}); err != nil {
		t.Fatal(err)
	}
	r.is(<-done, 74, "withdrawn")
	if len(r.cards) > 0 {
		t.Fatal("unattended mode showed a card")
	}
}
