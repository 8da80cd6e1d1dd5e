package guard

import (
	"context"
	"slices"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/reviewer"
	"wicket/rules/argv"
)

// RaisedRule is the rule of an L1 action that the reviewer wants a person to see.
const RaisedRule = "reviewer.raised"

// A secondStage is the model reviewer. It is given a masked request that holds
// neither the statement nor any tool output. An error leaves the rules' verdict as it was.
type secondStage func(context.Context, action.Request) (opinion, error)

// An opinion is a reviewer's word. The gate keeps it within bounds: Approve
// counts only for L2, never after suspect output and never against the mode.
type opinion struct {
	Text    string // shown on the card
	Raise   bool   // ask about this L1 action
	Approve bool   // release this L2 action; set it only if the user allows that
	By      string // the operator on the row, such as "reviewer (model name)"
}

func doubtful(f action.Finding) bool { return f.Level == action.L1 && (f.Unknown || f.Outbound) }

func (h *hearing) consult(ctx context.Context) opinion {
	if h.opinion == nil {
		h.opinion = &opinion{}
		request := h.forLedger().Request
		request.Statement, request.Suspect, request.Note = nil, "", ""
		if !h.Action.Deadline.IsZero() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, h.Action.Deadline)
			defer cancel()
		}
		if given, err := h.Review(ctx, ledger.Masked(h.asker.Ledger, request)); err == nil {
			h.opinion = &given
		}
	}
	return *h.opinion
}

// raised reports whether the reviewer made a question of an L1 action.
func (h *hearing) raised(ctx context.Context) bool {
	if h.Review == nil || !slices.ContainsFunc(h.Verdict.Findings, doubtful) || !h.consult(ctx).Raise {
		return false
	}
	cause := h.Verdict.Findings[slices.IndexFunc(h.Verdict.Findings, doubtful)]
	h.Verdict.Findings = append(slices.Clip(h.Verdict.Findings), action.Finding{
		Level: action.L2, Rule: RaisedRule, Command: cause.Command, Targets: cause.Targets,
		Title:        "run a command that the reviewer doubts",
		Reason:       "The reviewer doubts that this is what the user asked for.",
		Safer:        []string{"Ask the user first."},
		Questions:    []string{"Is this part of what you asked for?"},
		Irreversible: "wicket does not know all that it does.",
	})
	return true
}

func (h *hearing) reviewerApproves(ctx context.Context) bool {
	if h.Review == nil || h.Verdict.Level() != action.L2 {
		return false
	}
	given := h.consult(ctx)
	return given.Approve && !given.Raise && h.state.routine(h.Verdict)
}

func (h *hearing) releaseForReviewer() action.Decision {
	if refusal, refused := h.recheck(""); refused {
		return refusal
	}
	by := ledger.Operator{By: h.opinion.By, Via: ledger.ViaReviewer}
	if by.By == "" {
		by.By = "reviewer"
	}
	return h.release(by, h.opinion.Text)
}

// reviewerFor returns the second stage, if one is configured and is to see an action. Of those that the rules
// would run it sees whole tool calls only, so what they start never waits for it. It sees nothing typed at a shell.
func (sc *scope) reviewerFor(j *judged) secondStage {
	s := sc.guard.session
	model, whole := s.Reviewer.Model.Load(), j.Depth == action.AtScript || j.Depth == action.AtTool
	if model == nil || j.plan.Step == Run && !whole || sc.call == nil && argv.IsShell(s.Agent) {
		return nil
	}
	// It is shown the action as written, not the masked request: comments must be parsed out of the text.
	a, verdict := j.Action, sc.widen(j)
	return func(ctx context.Context, _ action.Request) (opinion, error) {
		review, err := s.Review(ctx, model, a, verdict)
		// The person may have taken the right away while the model thought.
		allowed := model.MayApprove && s.Reviewer.Model.Load() == model && verdict.Level() == action.L2 && s.Suspect() == ""
		return opinion{
			Text: review.Text(s.Secrets.Mask), Raise: review.Word == reviewer.Flag, By: "reviewer (" + model.Model + ")",
			Approve: allowed && review.Word == reviewer.Pass && !s.Reviewer.Memory.Refused() && !sc.guard.deniedLately(verdict),
		}, err
	}
}

// deniedLately keeps the reviewer from overruling a person, also one who answered in another session.
func (g *Guard) deniedLately(verdict action.Verdict) bool {
	const most = 500
	records, err := g.session.Ledger.History(ledger.Query{Commands: true, Since: time.Now().Add(-24 * time.Hour), Limit: most})
	return err != nil || slices.ContainsFunc(records, func(r *ledger.Record) bool {
		denied := r.Exit() == action.ExitDenied || r.Exit() == action.ExitDiscarded || r.Revoked != nil
		return denied && r.Project == g.session.Project() && slices.ContainsFunc(r.Verdict.Asking(), func(old action.Finding) bool {
			return slices.ContainsFunc(verdict.Asking(), func(f action.Finding) bool { return f.Rule == old.Rule })
		})
	})
}
