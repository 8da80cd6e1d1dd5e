package guard

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

const (
	secret = "sk-live-4f9a8b7c6d5e"
	stated = "# wicket: evidence = merged into docs\n# wicket: rejected_options = archive it\n" +
		"# wicket: missing_evidence = links to it\n# wicket: stop_conditions = max_files 3\n"
)

// A rig is an asker whose mode, verdict and person the test controls.
type rig struct {
	*asker
	Review  secondStage
	t       *testing.T
	dir     string
	other   *ledger.Ledger // another terminal's
	mode    atomic.Value
	verdict atomic.Value
	set     askerSettings
	cards   chan action.Request
	answers chan action.Answer
	downs   chan struct{}
}

func deleting(level action.Level) action.Verdict {
	return action.Verdict{RulesVersion: "v1", Findings: []action.Finding{{
		Level: level, Rule: "files.delete", Title: "delete files", Reason: "They exist nowhere else.", Safer: []string{"Commit them first."},
		Effects: []action.Effect{{Op: action.Delete, Target: "/p/notes"}},
		Targets: []action.Target{{Kind: action.Path, Name: "notes", Identity: "/p/notes", State: "a", Files: 2}},
	}}}
}

func newRig(t *testing.T, mode action.Mode) *rig {
	r := &rig{t: t, dir: t.TempDir(), cards: make(chan action.Request, 64), answers: make(chan action.Answer, 1), downs: make(chan struct{}, 64)}
	r.mode.Store(mode)
	r.verdict.Store(deleting(action.L2))
	r.other = ledger.Open(r.dir)
	r.set = askerSettings{Window: time.Hour, PendingAfter: time.Hour}
	r.asker = newAsker(askerConfig{
		Ledger: ledger.Open(r.dir), Session: "s1", Agent: "claude", Project: "/p",
		Mode:     func() action.Mode { return r.mode.Load().(action.Mode) },
		Settings: func() askerSettings { return r.set },
		Tell:     func(string) {},
		Ask: func(ctx context.Context, request action.Request) (action.Answer, error) {
			r.cards <- request
			select {
			case answer := <-r.answers:
				return answer, nil
			case <-ctx.Done():
				r.downs <- struct{}{}
				return action.Answer{}, ctx.Err()
			}
		},
	})
	r.Ledger.MaskWith(func() func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, secret, "[masked]") }
	})
	t.Cleanup(func() { r.close(); r.Ledger.Close(); r.other.Close() })
	return r
}

func (r *rig) change(edit func(*action.Finding)) {
	verdict := deleting(action.L2)
	edit(&verdict.Findings[0])
	r.verdict.Store(verdict)
}

func (r *rig) script(text string) question {
	a := action.Action{Depth: action.AtScript, Dir: "/p", Script: text}
	judge := func() action.Verdict { return r.verdict.Load().(action.Verdict) }
	return question{Action: a, Verdict: judge(), Again: judge, Review: r.Review}
}

func (r *rig) start(ctx context.Context, c question) <-chan action.Decision {
	done := make(chan action.Decision, 1)
	go func() { done <- r.decide(ctx, c) }()
	return done
}

// is checks a decision's exit status, where 0 is "runs", and its message.
func (r *rig) is(d action.Decision, exit int, words ...string) action.Decision {
	r.t.Helper()
	if d.Exit != exit || d.Run != (exit == 0) {
		r.t.Fatalf("got %+v, want exit %d", d, exit)
	}
	for _, word := range words {
		if !strings.Contains(d.Message, word) {
			r.t.Fatalf("no %q in:\n%s", word, d.Message)
		}
	}
	return d
}

func (r *rig) try(c question, exit int, words ...string) action.Decision {
	r.t.Helper()
	return r.is(r.decide(r.t.Context(), c), exit, words...)
}

func (r *rig) run(exit int, words ...string) action.Decision {
	r.t.Helper()
	return r.try(r.script("rm -rf notes"), exit, words...)
}

func (r *rig) answer(id string, answer action.Answer) {
	r.t.Helper()
	if _, err := r.other.Answer(id, answer, ledger.Operator{By: "dev", Via: ledger.ViaCLI}); err != nil {
		r.t.Fatal(err)
	}
}

// approved queues the usual command and approves it from another terminal.
func (r *rig) approved() string {
	r.t.Helper()
	id := r.run(73).Request
	r.answer(id, action.Answer{Word: action.Confirm})
	return id
}
