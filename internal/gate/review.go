package gate

import (
	"context"
	"slices"

	"wicket/internal/action"
	"wicket/internal/ledger"
)

// RaisedRule is the rule of an L1 action that the reviewer wants a person to see.
const RaisedRule = "reviewer.raised"

// A Reviewer is the optional second stage. It is given a masked request that
// holds neither the statement nor any tool output. An error leaves the rules'
// verdict as it was.
type Reviewer func(context.Context, action.Request) (Opinion, error)

// An Opinion is a reviewer's word. The gate keeps it within bounds: Approve
// counts only for L2, never after suspect output and never against the mode.
type Opinion struct {
	Text    string // shown on the card
	Raise   bool   // ask about this L1 action
	Approve bool   // release this L2 action; set it only if the user allows that
	By      string // the operator on the row, such as "reviewer (model name)"
}

// reviewable reports whether the reviewer should see an action that the rules would run.
// It sees whole tool calls only, so what they start never waits for it.
func (g *Gate) reviewable(c *Case) bool {
	return g.Review != nil && (c.Action.Depth == action.AtScript || c.Action.Depth == action.AtTool) &&
		slices.ContainsFunc(c.Verdict.Findings, doubtful)
}

func doubtful(f action.Finding) bool { return f.Level == action.L1 && (f.Unknown || f.Outbound) }

func (h *hearing) consult(ctx context.Context) Opinion {
	if h.opinion == nil {
		h.opinion = &Opinion{}
		request := h.question().Request
		request.Statement, request.Suspect, request.Note = nil, "", ""
		if !h.Deadline.IsZero() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, h.Deadline)
			defer cancel()
		}
		if opinion, err := h.gate.Review(ctx, ledger.Masked(h.gate.Ledger, request)); err == nil {
			h.opinion = &opinion
		}
	}
	return *h.opinion
}

// raised reports whether the reviewer made a question of an L1 action.
func (h *hearing) raised(ctx context.Context) bool {
	if !h.gate.reviewable(&h.Case) || !h.consult(ctx).Raise {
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
	if h.gate.Review == nil || h.Verdict.Level() != action.L2 {
		return false
	}
	opinion := h.consult(ctx)
	return opinion.Approve && !opinion.Raise && h.routine()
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
