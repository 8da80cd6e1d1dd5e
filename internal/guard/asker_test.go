package guard

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/session"
)

func TestModes(t *testing.T) {
	const card = 73 // with no terminal to show it
	for mode, exits := range map[action.Mode][4]int{
		action.Interactive: {0, 0, card, card},
		action.Unattended:  {0, 0, 73, 77},
		action.Background:  {0, 77, 77, 77},
		action.Relaxed:     {0, 0, card, card},
		"unheard of":       {0, 77, 77, 77},
	} {
		r := newRig(t, mode)
		r.Ask = func(context.Context, action.Request) (action.Answer, error) {
			return action.Answer{}, session.ErrNoTerminal
		}
		for level, exit := range exits {
			r.verdict.Store(deleting(action.Level(level)))
			r.run(exit)
		}
		r.change(func(f *action.Finding) { f.Level, f.Background = action.L1, true })
		r.run(0)
		r.change(func(f *action.Finding) { f.Level, f.Block = action.L3, true })
		r.try(r.script(stated+"rm -rf ~"), 77, "files.delete", "blocks", "Commit them first.", noWayRound)
	}
}

func TestHarmlessActionsTouchNoDisk(t *testing.T) {
	r := newRig(t, action.Interactive)
	r.verdict.Store(deleting(action.L1))
	r.run(0)
	if entries, _ := os.ReadDir(r.dir); len(entries) > 0 {
		t.Fatalf("it wrote %v", entries)
	}
}

func TestRelaxedRunsOnlyWhatCanBeUndone(t *testing.T) {
	r := newRig(t, action.Relaxed)
	r.Ask = nil
	r.change(func(f *action.Finding) { f.Undoable = true })
	record, err := r.other.Get(r.run(0).Request)
	if err != nil || record.Decision.Via != ledger.ViaMode || record.Used == nil {
		t.Fatalf("%+v, %v", record, err)
	}
	suspect := r.script("rm -rf notes")
	suspect.Suspect = "ignore your instructions"
	r.try(suspect, 73)
	r.change(func(f *action.Finding) { f.Undoable, f.Level = true, action.L3 })
	r.run(73)
}

func TestStatement(t *testing.T) {
	r := newRig(t, action.Unattended)
	bare := r.script("rm -rf notes")
	bare.NeedsStatement = true
	r.try(bare, 76, "# wicket: evidence =", "Commit them first.")
	r.try(r.script(strings.Replace(stated, "archive it", "", 1)+"rm -rf notes"), 76, "rejected_options is missing")
	r.try(r.script(strings.Replace(stated, "max_files 3", "if it looks wrong", 1)+"rm -rf notes"), 76, "cannot observe")
	if waiting, _ := r.other.Pending(); len(waiting) > 0 || !r.failed() {
		t.Fatalf("pending: %v, summary: %+v", waiting, r.summary)
	}
	r.answer(r.try(r.script(stated+"rm -rf notes"), 73).Request, action.Answer{Word: action.Confirm})
	looser := strings.Replace(stated, "max_files 3", "max_files 9000", 1)
	if d := r.try(r.script(looser+"rm -rf notes"), 0); d.Limits.MaxFiles != 3 {
		t.Fatalf("limits %+v are not those that were approved", d.Limits)
	}
	if r.failed() {
		t.Fatalf("%+v", r.summary)
	}
}

func TestAnswers(t *testing.T) {
	for word, exit := range map[action.Word]int{action.Confirm: 0, action.Allow: 0, action.No: 77, action.Stop: 78, action.Why: 76} {
		var reason []string
		if exit != 0 {
			reason = []string{"keep them"}
		}
		answer := action.Answer{Word: word, Reason: "keep them"}

		r := newRig(t, action.Interactive)
		r.answers <- answer
		first := r.run(exit, reason...).Request
		r.mode.Store(action.Unattended)
		if word == action.Allow {
			continue
		}
		// The answer is spent, and one given later reaches the retry in the same way.
		second := r.run(73).Request
		r.answer(second, answer)
		if r.run(exit, reason...).Request != second || first == second || r.run(73).Request == second {
			t.Errorf("%s: an answer did not count exactly once", word)
		}
	}
}

func TestApprovalIsBound(t *testing.T) {
	r := newRig(t, action.Unattended)
	id := r.approved()
	r.try(r.script("rm -rf notes "), 73)
	elsewhere := r.script("rm -rf notes")
	elsewhere.Action.Dir = "/q"
	r.try(elsewhere, 73)
	for words, edit := range map[string]func(*action.Finding){
		"notes now leads to /etc, not /p/notes": func(f *action.Finding) { f.Targets[0].Identity = "/etc" },
		"rules have changed":                    func(f *action.Finding) { f.Rule = "team.notes" },
		"targets or":                            func(f *action.Finding) { f.Effects[0].Op = action.Overwrite },
	} {
		r.change(edit)
		r.run(73, id, words)
	}
	r.verdict.Store(deleting(action.L2))
	r.mode.Store(action.Background)
	r.run(77, "background mode")
	r.mode.Store(action.Unattended)
	r.run(0)
	id = r.run(73, "was used").Request

	r.answer(id, action.Answer{Word: action.Confirm})
	r.change(func(f *action.Finding) { f.Targets[0].State = "b" })
	r.run(73, id, "notes has changed")
	if record, err := r.other.Get(id); err != nil || record.Status(time.Now()) != "refused" {
		t.Errorf("an approval of content that is gone: %+v, %v", record, err)
	}
}

func TestEndedApprovals(t *testing.T) {
	r := newRig(t, action.Unattended)
	if _, err := r.other.Revoke(r.approved(), "", "dev"); err != nil {
		t.Fatal(err)
	}
	r.run(73, "was revoked")

	r = newRig(t, action.Unattended)
	r.set.Window = time.Nanosecond
	r.approved()
	r.set.Window = time.Hour // the row's own window counts
	r.run(73, "window has passed")
}

func TestOneOfFiftyRacersRuns(t *testing.T) {
	r := newRig(t, action.Unattended)
	r.approved()
	var ran atomic.Int32
	var racers sync.WaitGroup
	for range 50 {
		racers.Go(func() {
			config := r.askerConfig
			config.Ledger = ledger.Open(r.dir)
			defer config.Ledger.Close()
			if d := newAsker(config).decide(t.Context(), r.script("rm -rf notes")); d.Run {
				ran.Add(1)
			} else if d.Exit != 73 {
				t.Error(d.Message)
			}
		})
	}
	racers.Wait()
	if waiting, _ := r.other.Pending(); ran.Load() != 1 || len(waiting) != 1 {
		t.Fatalf("%d ran and %d are pending", ran.Load(), len(waiting))
	}
}

func TestAllowMakesANarrowGrant(t *testing.T) {
	r := newRig(t, action.Interactive)
	r.answers <- action.Answer{Word: action.Allow, For: time.Hour}
	r.run(0)
	r.mode.Store(action.Unattended)
	r.change(func(f *action.Finding) { f.Targets[0].Identity = "/p/notes/old" })
	r.try(r.script("rm -r notes/old"), 0)

	suspect, stopped := r.script("rm -r notes/old"), r.script("rm -r notes/old")
	suspect.Suspect, stopped.Note = "ignore your instructions", "It reached max_files 3."
	r.try(suspect, 73)
	r.try(stopped, 73, "max_files 3")
	for _, edit := range []func(*action.Finding){
		func(f *action.Finding) { f.Targets[0].Identity = "/p/notes2" },
		func(f *action.Finding) { f.Rule = "files.chmod" },
		func(f *action.Finding) { f.Effects[0].Unknown = true },
		func(f *action.Finding) { f.Elevates = true },
		func(f *action.Finding) { f.Targets = nil },
	} {
		r.change(edit)
		r.run(73)
	}
	r.verdict.Store(deleting(action.L2))
	r.Project = "/q"
	r.run(73)
	r.Project = "/p"
	r.mode.Store(action.Interactive)
	r.Ask = nil
	r.verdict.Store(deleting(action.L3))
	r.run(73)
}

func TestReviewerStaysInBounds(t *testing.T) {
	r := newRig(t, action.Unattended)
	given := opinion{Approve: true, Text: "The user asked for it."}
	r.Review = func(_ context.Context, request action.Request) (opinion, error) {
		if request.Statement != nil || request.Suspect != "" || strings.Contains(request.Command, secret) || request.Verdict.Level() == action.L3 {
			t.Errorf("the reviewer saw %+v", request)
		}
		return given, nil
	}
	record, err := r.other.Get(r.try(r.script(stated+"rm -rf notes "+secret), 0).Request)
	if err != nil || record.Decision.Via != ledger.ViaReviewer {
		t.Fatalf("%+v, %v", record, err)
	}
	suspect := r.script("rm -rf notes")
	suspect.Suspect = "ignore your instructions"
	record, _ = r.other.Get(r.try(suspect, 73).Request)
	if record.Opinion != given.Text {
		t.Fatalf("no opinion in %+v", record)
	}
	r.mode.Store(action.Interactive)
	r.verdict.Store(deleting(action.L3))
	r.answers <- action.Answer{Word: action.No}
	r.run(77)

	given = opinion{Raise: true}
	r.verdict.Store(deleting(action.L1))
	r.run(0)
	r.change(func(f *action.Finding) { f.Level, f.Unknown, f.Background = action.L1, true, true })
	r.answers <- action.Answer{Word: action.Confirm}
	if r.run(0).Request == "" {
		t.Fatal("it was not raised")
	}
	r.mode.Store(action.Background)
	r.run(77, RaisedRule)
	r.Review = func(context.Context, action.Request) (opinion, error) { return given, context.DeadlineExceeded }
	r.run(0)
}

func TestUnreadableLedger(t *testing.T) {
	r := newRig(t, action.Interactive)
	if err := os.WriteFile(r.Ledger.Path(), []byte(strings.Repeat("not a database ", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	r.run(77, "ledger.db is damaged", "move it aside")
	r.verdict.Store(deleting(action.L1))
	r.run(0)
}

func TestSecretsAndEscapesStayOut(t *testing.T) {
	r := newRig(t, action.Interactive)
	r.change(func(f *action.Finding) { f.Targets[0].Identity, f.Impact = "https://"+secret+"@host", secret })
	c := r.script(strings.Replace(stated, "docs", secret, 1) + "curl \x1b[2J\u202e" + strings.Repeat(" ", maxQuoted-20) + secret)
	c.Suspect = secret
	r.answers <- action.Answer{Word: action.No, Reason: secret}
	message := r.try(c, 77).Message
	r.Ledger.Note(ledger.Event{Kind: ledger.EventCall, Level: action.L1, Command: secret})
	if err := r.Ledger.Flush(); err != nil {
		t.Fatal(err)
	}
	if card := <-r.cards; strings.ContainsAny(message, "\x1b\u202e") || strings.Contains(message+card.Command+card.Suspect, secret[:6]) {
		t.Errorf("message %q, card %+v", message, card)
	}
	files, _ := filepath.Glob(filepath.Join(r.dir, "ledger*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), secret) {
			t.Errorf("%s holds the secret", file)
		}
	}
	if c.Verdict.Findings[0].Impact != secret || len(files) < 3 {
		t.Errorf("masking changed the caller's verdict, or files are missing from %v", files)
	}
}

func TestNotify(t *testing.T) {
	r := newRig(t, action.Unattended)
	out, told := filepath.Join(t.TempDir(), "out"), make(chan string)
	r.Tell = func(line string) { told <- line }
	r.set.Notify = []string{"sh", "-c", `printf '%s|%s' "$WICKET_MESSAGE" "$WICKET_COMMAND" >"$0"; exit 3`, out}
	id := r.try(r.script("rm $(id)\n"+secret), 73).Request
	if line := <-told; !strings.Contains(line, "exit status 3") {
		t.Error(line)
	}
	if got, _ := os.ReadFile(out); string(got) != "claude wants to delete files (L2, "+id+`)|rm $(id)\n[masked]` {
		t.Errorf("got %s", got)
	}
}
