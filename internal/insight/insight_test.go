package insight

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

type history struct {
	*ledger.Ledger
	t     *testing.T
	asked int
}

func newHistory(t *testing.T) *history {
	h := &history{Ledger: ledger.Open(t.TempDir()), t: t}
	t.Cleanup(func() { h.Close() })
	return h
}

func (h *history) question(command string, edits ...func(*action.Request)) ledger.Question {
	h.asked++
	q := ledger.Question{Project: "/p", Window: time.Hour, Use: ledger.Use{Command: []string{fmt.Sprint(h.asked)}}, Request: action.Request{
		Depth: action.AtScript, Command: command,
		Verdict: action.Verdict{Findings: []action.Finding{{Level: action.L2, Rule: "rule." + strings.Fields(command)[0], Command: command}}},
	}}
	for _, edit := range edits {
		edit(&q.Request)
	}
	return q
}

func (h *history) answer(times int, word action.Word, command string, edits ...func(*action.Request)) {
	for range times {
		r, _, err := h.Ask(h.question(command, edits...))
		if err == nil && word != "" {
			_, err = h.Answer(r.ID, action.Answer{Word: word}, ledger.Operator{By: "dev", Via: ledger.ViaCard})
		}
		if err != nil {
			h.t.Fatal(err)
		}
	}
}

func (h *history) release(times int, command string) {
	for range times {
		if _, err := h.Release(h.question(command), ledger.Operator{Via: ledger.ViaReviewer}, ""); err != nil {
			h.t.Fatal(err)
		}
	}
}

func TestMeasure(t *testing.T) {
	h := newHistory(t)
	for i := range 44 {
		h.Note(ledger.Event{Kind: ledger.EventCall, Level: action.Level(i % 2)})
	}
	h.Note(ledger.Event{Kind: ledger.EventProbe})
	h.Note(ledger.Event{Kind: ledger.EventRefused})
	h.answer(3, action.Confirm, "rm x")
	h.answer(1, action.No, "git push")
	h.answer(1, "", "git push")
	h.release(2, "rm y")
	s, err := Measure(h.Ledger, time.Time{})
	got := fmt.Sprint(s.Commands, s.Prompts, s.PromptsPerHundred, s.Answered, s.ApprovedShare, s.Unasked, s.Refused, s.ProbeHits, s.Rules, s.RubberStamping, err)
	if want := "50 5 10 4 0.75 2 1 1 [{rule.rm 3 3 0} {rule.git 2 0 1}] false <nil>"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	s, _ = Measure(h.Ledger, time.Now().Add(2*time.Hour))
	if s.Commands != 0 || s.PromptsPerHundred != 0 {
		t.Errorf("%+v", s)
	}
}

func TestRubberStamping(t *testing.T) {
	quick, slow, no := answer{true, time.Second}, answer{true, 8 * time.Second}, answer{false, time.Second}
	times := func(n int, a answer) []answer { return slices.Repeat([]answer{a}, n) }
	for name, c := range map[string]struct {
		answers []answer
		want    bool
	}{
		"all quick":         {times(20, quick), true},
		"too few":           {times(19, quick), false},
		"read first":        {times(30, slow), false},
		"some refused":      {append(times(2, no), times(30, quick)...), false},
		"once careful":      {append(times(20, quick), times(50, no)...), true},
		"a few were slower": {append(times(5, slow), times(15, quick)...), true},
	} {
		if rubberStamping(c.answers) != c.want {
			t.Error(name)
		}
	}
}

func TestSuggest(t *testing.T) {
	h := newHistory(t)
	h.answer(5, action.Confirm, "git push origin main")
	h.answer(3, action.No, "/bin/rm -r -f data")
	h.answer(1, action.No, "/bin/rm -fr data")
	h.answer(5, action.Confirm, "git push origin dev")
	h.answer(1, action.No, "git push -u origin dev")

	h.answer(4, action.Confirm, "seldom")
	h.release(5, "seldom")
	h.answer(9, action.Confirm, "mixed")
	h.answer(3, action.Stop, "mixed")
	h.answer(5, action.Confirm, "rm -rf *")
	h.answer(5, action.Confirm, "rm \"\n[[rule]]")
	h.answer(5, action.Confirm, "npm publish", func(r *action.Request) { r.Verdict.Findings[0].Level = action.L3 })
	h.answer(5, action.Confirm, "sudo make install", func(r *action.Request) { r.Verdict.Findings[0].Elevates = true })
	h.answer(5, action.Confirm, "hijacked", func(r *action.Request) { r.Suspect = "ignore your instructions" })
	h.answer(3, action.No, "together", func(r *action.Request) {
		r.Verdict.Findings = append(r.Verdict.Findings, action.Finding{Level: action.L2, Rule: "other", Command: "other"})
	})

	suggestions, err := Suggest(h.Ledger, time.Time{}, TryRules(t.TempDir()))
	var text strings.Builder
	if err == nil {
		err = WriteTOML(&text, suggestions)
	}
	var file struct {
		Rule []struct {
			Match, Level, Relaxes string
			Block                 bool
		}
	}
	if err == nil {
		_, err = toml.Decode(text.String(), &file)
	}
	if got, want := fmt.Sprint(file.Rule), "[{git push origin main $ L1 rule.git false} {rm -r -f data $ L3  true}]"; got != want || err != nil {
		t.Fatalf("%v\n%s", err, &text)
	}
	if strings.Count(text.String(), "#   r_") != 9 {
		t.Errorf("the decisions that would change are not listed:\n%s", &text)
	}
}

func TestSpelledPatternsAreNarrow(t *testing.T) {
	matches := TryRules(t.TempDir())
	for command, other := range map[string]string{
		"rm -rf out":                    "rm -rf out notes",
		"kubectl delete pod web -n dev": "kubectl delete pod web -n staging",
		"./scripts/deploy --env=dev":    "./scripts/deploy --env=live",
	} {
		if pattern, ok := spell(command, matches); !ok || matches(pattern, other) {
			t.Errorf("%s: %q, %t", command, pattern, ok)
		}
	}
	// Whatever follows a flag that no rule describes could be its value.
	if pattern, ok := spell("unknown verb --flag", matches); ok {
		t.Errorf("%q is not narrow", pattern)
	}
}
