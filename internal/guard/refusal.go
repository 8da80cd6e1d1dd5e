package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/plain"
	"wicket/internal/statement"
)

// This file and late.go are all that the guard says to a model. Each text tells what did not
// run, which rule decided, what to do instead, and not to find another way round.

const noWayRound = "Do not try to get the same effect with another command, a script or another tool."

// Agents keep only part of a long output, so a refusal quotes little.
const (
	maxQuoted   = 300
	maxFindings = 3
)

func (h *hearing) refusal(exit int, id, text string) action.Decision {
	return action.Decision{Exit: exit, Request: id, Message: plain.Text(ledger.Masked(h.asker.Ledger, text)) + "\n"}
}

// logged records a refusal that has no request of its own. It stands even if that fails.
func (h *hearing) logged(kind ledger.EventKind, finding *action.Finding, detail string, d action.Decision) action.Decision {
	event := ledger.Event{
		Kind: kind, ID: d.Request, Session: h.asker.Session, Agent: h.asker.Agent, Project: h.asker.Project, Dir: h.Action.Dir,
		Level: finding.Level, Rule: finding.Rule, Command: h.command, Detail: detail, Mode: h.state.Mode, Exit: &d.Exit,
	}
	if finding.Level <= action.L1 {
		h.asker.Ledger.Note(event)
	} else if d.Request == "" || h.asker.Ledger.Refuse(d.Request, detail) != nil { // an approval ends with it, and logs that itself
		_ = h.asker.Ledger.Log(event)
	}
	return d
}

// compose puts a headline, the findings and the advice together.
func (h *hearing) compose(headline string, findings []action.Finding, advice ...string) string {
	var text strings.Builder
	text.WriteString("wicket: " + headline + "\n")
	line := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "  %-8s %s\n", label+":", value)
		}
	}
	slices.SortStableFunc(findings, func(a, b action.Finding) int { return cmp.Compare(b.Level, a.Level) })
	var safer []string
	for _, f := range findings[:min(len(findings), maxFindings)] {
		line("Command", h.quote(cmp.Or(f.Command, h.command)))
		if f.Rule == "" {
			line("Level", strings.TrimSpace(fmt.Sprintf("%s. %s", f.Level, f.Reason)))
		} else {
			line("Rule", strings.TrimSpace(fmt.Sprintf("%s (%s). %s", f.Rule, f.Level, f.Reason)))
		}
		if f.Administrator {
			line("Set by", "the administrator of this machine")
		}
		line("Impact", f.Impact)
		for _, option := range f.Safer {
			if !slices.Contains(safer, option) {
				safer = append(safer, option)
			}
		}
	}
	if more := len(findings) - maxFindings; more > 0 {
		line("And", fmt.Sprintf("%d more", more))
	}
	for _, option := range safer {
		line("Safer", option)
	}
	if h.Action.Depth == action.AtProgram || h.Action.Depth == action.AtEffect {
		text.WriteString("Only this step was stopped; what came before it has run.\n")
	}
	return text.String() + strings.Join(slices.DeleteFunc(advice, func(s string) bool { return s == "" }), "\n")
}

// quote masks before it shortens: half a secret would not be found.
func (h *hearing) quote(command string) string {
	return shortened(ledger.Masked(h.asker.Ledger, command))
}

func shortened(command string) string {
	command = strings.TrimSpace(command)
	if len(command) > maxQuoted {
		command = strings.ToValidUTF8(command[:maxQuoted], "") + "…"
	}
	return strings.ReplaceAll(command, "\n", "\n           ")
}

func (h *hearing) forbid(id string, finding *action.Finding) action.Decision {
	cause := fmt.Sprintf("%s mode does not allow %s actions", h.state.Mode, finding.Level)
	advice := "Carry on with what you can do without it, and tell the user what is left for them."
	if finding.Block {
		cause = "a rule blocks this, and no approval can release it"
		advice = "If the task needs it, stop and tell the user."
	}
	text := h.compose("refused: "+cause+".", []action.Finding{*finding}, advice, noWayRound)
	return h.logged(ledger.EventRefused, finding, cause, h.refusal(action.ExitDenied, id, text))
}

func (h *hearing) sendBack() action.Decision {
	headline, faults := "not run yet: this needs a person's approval, and they need your statement first.", ""
	if !errors.Is(h.statementFault, errNoStatement) {
		headline = "not run yet: the statement is incomplete."
		faults = "To fix:\n  " + strings.ReplaceAll(h.statementFault.Error(), "\n", "\n  ")
	}
	top := h.Verdict.Top()
	text := h.compose(headline, h.Verdict.Asking(), faults, askForStatement())
	return h.logged(ledger.EventSentBack, &top, h.statementFault.Error(), h.refusal(action.ExitStatement, "", text))
}

func askForStatement() string {
	return "Take a safer way if one will do. Otherwise run the same command again with these four comment lines in front of it, " +
		"filled in truthfully. The person reads them, and wicket enforces the stop conditions.\n\n" +
		statement.Template + "\n\n" + noWayRound
}

func (h *hearing) unrecorded(err error) action.Decision {
	return h.refusal(action.ExitDenied, "", h.compose("refused: this runs only once its approval is on disk, and "+err.Error()+".",
		h.Verdict.Asking(), "Tell the user, who must fix this. Do not delete anything to make room.", noWayRound))
}

func (h *hearing) drifted(id, change string) action.Decision {
	top := h.Verdict.Top()
	text := h.compose("refused: this was approved, but "+change+".", h.Verdict.Asking(),
		"Check what changed. If you still need the command, run it again and it will be asked about as it is now.", noWayRound)
	return h.logged(ledger.EventRefused, &top, change, h.refusal(action.ExitDenied, id, text))
}

// tooLate refuses an approval that ended between the answer and the release.
func (h *hearing) tooLate(r *ledger.Record) action.Decision {
	exit, top := action.ExitDenied, h.Verdict.Top()
	if r.Revoked == nil && r.Refused == "" {
		exit = action.ExitExpired
	}
	text := h.compose("refused: "+h.whyMissed(r), h.Verdict.Asking(), "Ask the user whether they still want it.", noWayRound)
	return h.logged(ledger.EventRefused, &top, r.Status(time.Now()), h.refusal(exit, r.ID, text))
}

// outcomeText words a request that did not end in an approval.
func (h *hearing) outcomeText(r *ledger.Record) string {
	findings, reason := h.Verdict.Asking(), ""
	if r.Decision != nil && r.Decision.Reason != "" {
		reason = "The reason given: " + r.Decision.Reason
	}
	switch r.Exit() {
	case action.ExitPending:
		return h.compose("pending: "+r.ID+" waits for a person, and has not run.", findings, cmp.Or(h.Note, h.missed),
			"The user can answer from another terminal with `wicket approve "+r.ID+"`; you cannot. After that the identical command passes once. "+
				"Meanwhile do other work: the answer will come with a later tool output. If nothing else is left, tell the user that this is waiting.", noWayRound)
	case action.ExitWithdrawn:
		if r.Decision.Operator == ledger.Itself {
			return h.compose("not run: "+r.ID+" was closed, since "+r.Decision.Reason+".", findings, "If the task still needs it, run it again.")
		}
		return h.compose("not run: "+r.ID+" was withdrawn.", findings, reason, "If the task still needs it, ask the user.", noWayRound)
	case action.ExitExpired:
		return h.compose("not run: "+r.ID+" expired with no answer.", findings, "Silence is not approval. Tell the user what is left undone.", noWayRound)
	case action.ExitStatement:
		return h.compose("not run yet: the user asks why you need this ("+r.ID+").", findings, reason, askForStatement())
	case action.ExitDiscarded:
		return h.compose("stop: the user discarded "+r.ID+" and wants this task ended.", findings, reason,
			"Run nothing more. Say briefly what was done and what was not, and wait for the user.")
	}
	return h.compose("denied: the user said no to "+r.ID+".", findings, reason,
		"Do not run it again unless the user tells you to. Carry on without it, or ask what they want instead.", noWayRound)
}
