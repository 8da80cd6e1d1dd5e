package guard

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"wicket/intercept"
	"wicket/internal/action"
	"wicket/internal/secrets"
)

// canHold is false of the agent and its helpers, whose own login and settings do not count.
func (sc *scope) canHold(a *action.Action) bool {
	return sc.holder != nil && !a.Shallow && (sc.call != nil || !a.Actor.Agent && !a.Actor.Helper)
}

// addHeld tells an action what its process holds.
func (sc *scope) addHeld(a *action.Action) {
	if a.Depth != action.AtEffect || !sc.canHold(a) {
		return
	}
	if a.Connected != nil {
		sc.guard.plumbing.connecting(sc, a)
		a.Connected = nil
	}
	a.Holds = sc.guard.plumbing.heldBy(sc.holder)
}

// takesMore reports whether an action gives its process a secret that it does not hold yet.
func takesMore(j *judged) bool {
	return len(withSecrets(slices.Clip(j.Holds), j.verdict.Takes)) > len(j.Holds)
}

// followSecrets notes where an action that runs takes secrets.
func (sc *scope) followSecrets(j *judged) {
	s, plumbing, taken := sc.guard.session, &sc.guard.plumbing, j.verdict.Takes
	for _, secret := range taken {
		if j.Depth == action.AtEffect && secret.Route == "" {
			s.Opened(secret.Source, j.Action)
		}
	}
	if !sc.canHold(j.Action) {
		return
	}
	switch {
	case j.Depth == action.AtProgram:
		taken = slices.Concat(taken, plumbing.start(sc.holder, j.Actor.Input, j.Actor.Output))
		if sc.holder.parent == nil { // a shell that lasts the session holds nothing itself, or all that follows would
			taken = append(taken, s.Rules.Facts().Inherited(j.Action)...)
		}
	case j.Depth == action.AtEffect && slices.Contains(opensToWrite, j.Effects[len(j.Effects)-1].Op):
		plumbing.wrote(sc.holder, j.Effects[0].Target)
	}
	if len(taken) == 0 {
		return
	}
	view := s.Rules.Facts().View(&action.Action{}, false)
	for _, path := range plumbing.give(sc.holder, taken) {
		if filepath.IsAbs(path) {
			view.Carry(path, taken)
		}
	}
	s.Rules.Remember(view.Notes)
}

var opensToWrite = []action.Op{action.Create, action.Edit, action.Append, action.Overwrite}

// judgeOpenConnections asks about those that a secret, just taken, could leave by.
func (g *Guard) judgeOpenConnections(ctx context.Context) (refusal intercept.Ruling, refused bool) {
	for _, c := range g.plumbing.exposed() {
		again := c.action
		again.Connected = nil
		if ruling := c.scope.Decide(ctx, &again); !ruling.Run {
			return ruling, true
		}
		g.plumbing.forget(c)
	}
	return refusal, false
}

// withhold returns what a search that passes a secret file reads in its place: the masked text, or nothing where that would not be safe.
func (g *Guard) withhold(a *action.Action) (instead, note string) {
	path, how := a.Effects[0].Target, "as empty"
	if known := g.session.Secrets.Of(path); known != nil && g.session.Rules.Facts().IsSecretByValue(path) {
		instead, how = known.MaskKnown(secrets.ReadFile(path)), "with those masked"
	}
	if relative, err := filepath.Rel(a.Dir, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return instead, fmt.Sprintf("wicket: %q holds secrets, so this search read it %s.\n", path, how)
}
