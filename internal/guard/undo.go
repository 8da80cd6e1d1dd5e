package guard

import (
	"context"
	"strings"

	"wicket/internal/action"
	"wicket/internal/timeline"
)

// Undo takes back some of this session's own steps for its agent. Each change is judged as any other write would be.
func (g *Guard) Undo(ctx context.Context, sel timeline.Selection, planOnly bool) (timeline.Result, action.Decision, error) {
	s := g.session
	sel.Project, sel.Session, sel.Force = s.Project(), s.ID, false
	plan, err := s.Timeline.Plan(sel)
	if err != nil || planOnly || len(plan.Actions) == 0 {
		return timeline.Result{Plan: plan}, action.Decision{Run: true}, err
	}
	a := &action.Action{Depth: action.AtTool, Tool: "wicket", Input: "undo " + sel.String(), Dir: s.Dir, Actor: action.Actor{Agent: true}}
	for _, change := range plan.Actions {
		switch {
		case change.Change == timeline.Moves:
			a.Effects = append(a.Effects, action.Effect{Op: action.Rename, Target: change.From, To: change.Path})
		case !change.IsFile() || strings.Contains(change.Path, "/.git/") && !strings.Contains(change.Path, "/hooks/"): // git's state, as the session found it
		case change.Change == timeline.Removes:
			a.Effects = append(a.Effects, action.Effect{Op: action.Delete, Target: change.Path})
		default:
			a.Effects = append(a.Effects, action.Effect{Op: action.Overwrite, Target: change.Path})
		}
	}
	if a.Effects != nil {
		call := g.Root().(*scope).toolCall(false)
		decision := call.Decide(ctx, a).Decision
		if call.End(); !decision.Run {
			return timeline.Result{}, decision, nil
		}
	}
	result, err := plan.Restore(func(int, int) {})
	return result, action.Decision{Run: true}, err
}
