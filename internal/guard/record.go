package guard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/timeline"
	"wicket/rules"
	"wicket/rules/facts"
)

// timingOf says how the timeline will see an action's changes, if it is to hear of them at this depth.
func timingOf(j *judged) (timing timeline.Timing, hears bool) {
	switch {
	case j.ByPerson && j.verdict.Level() < action.L2: // an approval promises a copy
		return timeline.Held, false
	case j.Depth == action.AtEffect:
		return timeline.Held, j.verdict.Changes != nil
	case unwatched(j.Action, j.verdict):
		return timeline.Named, true
	}
	isDue := func(c action.Change) bool {
		return c.Worth == action.Personal || c.Kind == action.TurnsTheirs || c.Kind == action.Pushed
	}
	return timeline.Ahead, j.Depth == action.AtProgram && slices.ContainsFunc(j.verdict.Changes, isDue)
}

// step returns the step of the timeline that an action belongs to.
func (sc *scope) step(j *judged) *timeline.Step {
	if sc.call != nil {
		return sc.call.step()
	}
	if tools := sc.guard.tools.atWork(); len(tools) > 0 {
		return tools[len(tools)-1].step()
	}
	return sc.guard.session.Timeline.Between(func() string {
		command, _, _ := strings.Cut(j.Text(), "\n")
		if j.Depth == action.AtEffect && isOnlyState(j.verdict.Changes) {
			command = j.Effects[0].String() // which a listing replaces with the burst's real work, if it has any
		}
		return sc.guard.session.Secrets.Mask(command)
	})
}

func isOnlyState(changes []action.Change) bool {
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(c action.Change) bool { return c.Worth != action.ToolState })
}

// recordQuickly reports whether the timeline has all that it needs, with no wait.
func (sc *scope) recordQuickly(j *judged) bool {
	if slices.ContainsFunc(j.verdict.Findings, func(f action.Finding) bool { return f.Kept != nil || f.Beyond }) || reachesDatabase(j) {
		return false
	}
	timing, hears := timingOf(j)
	return !hears || timing == timeline.Held && sc.step(j).Before(j.verdict.Changes, timeline.Quickly) == nil
}

// record makes an action that may run reversible. Where a copy cannot be kept, that is a question of its own.
func (sc *scope) record(ctx context.Context, j *judged, decision action.Decision) action.Decision {
	if sc.call != nil {
		sc.call.row.Name(j.Action)
	}
	step := sc.step(j)
	timing, hears := timingOf(j)
	mayChangeAnything := j.Depth != action.AtTool || j.Effects == nil
	if j.Shallow && sc.call != nil && mayChangeAnything && j.verdict.Level() > action.L0 {
		sc.guard.session.Watch(step)
	}
	if hears {
		if failure := step.Before(j.verdict.Changes, timing); failure != nil && timing != timeline.Ahead && !sc.lossIsAccepted(j) {
			decision = sc.askWithoutCopy(ctx, j, failure)
		}
	}
	if !decision.Run {
		return decision
	}
	if j.approval != nil && j.approval.request != "" {
		step.Approved(j.approval.request)
	}
	if (j.Depth != action.AtScript || j.Shallow) && !j.ByPerson {
		sc.noteConsequences(j, step)
	}
	return decision
}

// lossIsAccepted is true where a card has said that there would be no copy.
func (sc *scope) lossIsAccepted(j *judged) bool {
	return j.approval != nil && !j.approval.promisesCopy ||
		slices.ContainsFunc(sc.permitsFor(j.Action), func(p *permit) bool { return p.Allow && len(p.Reach) > 0 && p.Reach[0].Rule == rules.UnkeptRule })
}

func (sc *scope) askWithoutCopy(ctx context.Context, j *judged, failure error) action.Decision {
	asked := sc.planFor(j.Action, action.Verdict{RulesVersion: j.verdict.RulesVersion, Findings: []action.Finding{rules.Unkept(j.Action, failure)}})
	if asked.plan.Step == Repeat {
		return action.Decision{Exit: asked.plan.By.exit}
	}
	decision := sc.guard.asker.decide(ctx, sc.question(j, asked.verdict))
	sc.remember(j, asked.verdict, decision)
	return decision
}

// noteConsequences tells the timeline what it cannot take back, and the agent how to get back what it discards.
func (sc *scope) noteConsequences(j *judged, step *timeline.Step) {
	s := sc.guard.session
	var kept []string
	for _, f := range j.verdict.Findings {
		kept = append(kept, f.Kept...)
		if f.Beyond {
			step.Beyond(s.Secrets.Mask(cmp.Or(f.Command, j.Tool, j.Text())))
		}
	}
	if reachesDatabase(j) {
		step.Beyond("whatever was done to the database server at " + j.Effects[0].Target)
	}
	if kept != nil && sc.call != nil && j.Getenv("GIT_EXEC_PATH") == "" { // git's own children and hooks only put work aside
		message := fmt.Sprintf("wicket: kept a copy of %s. To take this back: wicket undo %s\n", facts.List(slices.Compact(kept)), sc.call.row.ID)
		if !sc.Tell(message) {
			sc.call.early.Store(&message)
		}
	}
}

// The usual ports of PostgreSQL, MySQL, Redis, MongoDB and SQL Server.
var databasePorts = []string{"5432", "3306", "6379", "27017", "1433"}

func reachesDatabase(j *judged) bool {
	if j.Depth != action.AtEffect || j.Effects[0].Op != action.Connect {
		return false
	}
	_, port := address.HostPort(j.Effects[0].Target)
	return slices.Contains(databasePorts, port)
}
