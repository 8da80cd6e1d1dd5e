package policy

import (
	"cmp"
	"slices"

	"wicket/internal/action"
	"wicket/probe"
)

// statements are the values of that setting, the mildest first.
var statements = []string{"never", "known", "always"}

// settle works out the settings: each layer's in turn, and then the administrator's again, as bounds.
func (p *Policy) settle() Settings {
	admins, others := p.split()
	set := DefaultSettings()
	for _, layer := range admins {
		set.add(layer)
	}
	floor := set
	for _, layer := range others {
		set.add(layer)
	}
	if len(admins) == 0 {
		return set
	}
	set.WatchReads = set.WatchReads || floor.WatchReads // said or not, the rules on reading rest on it
	for _, layer := range admins {
		set.hold(layer, &floor)
	}
	set.Lend = append(slices.DeleteFunc(slices.Clone(set.Lend[len(floor.Lend):]), func(loan Loan) bool {
		return slices.ContainsFunc(floor.Lend, func(held Loan) bool { return held.Variable == loan.Variable })
	}), floor.Lend...)
	// Of two probe rules with one id, the last counts.
	set.Probe = append(slices.DeleteFunc(slices.Clone(set.Probe[len(floor.Probe):]), func(r probe.Rule) bool {
		return p.locks(r.ID) && probe.IsBuiltIn(r.ID)
	}), floor.Probe...)
	return set
}

// hold keeps each setting that an administrator's file states at least as strict as in floor.
// One that has no stricter direction stays as it is there.
func (s *Settings) hold(f *file, floor *Settings) {
	spec := f.Settings
	if spec.Mode != nil {
		s.LoosestMode, s.Mode = floor.Mode, s.Mode.NoLooserThan(floor.Mode)
	}
	if spec.Statement != nil {
		s.Statement = statements[max(slices.Index(statements, s.Statement), slices.Index(statements, floor.Statement))]
	}
	s.EveryDeleteAsks = s.EveryDeleteAsks || floor.EveryDeleteAsks
	if spec.ApprovalWindow != nil {
		s.ApprovalWindow = min(s.ApprovalWindow, floor.ApprovalWindow)
	}
	atLeast(spec.LogDays != nil, &s.LogDays, floor.LogDays)
	atLeast(spec.UndoDays != nil, &s.UndoDays, floor.UndoDays)
	atLeast(spec.UndoBytes != nil, &s.UndoBytes, floor.UndoBytes)
	atLeast(spec.UndoFileBytes != nil, &s.UndoFileBytes, floor.UndoFileBytes)
	if spec.PendingAfter != nil {
		s.PendingAfter = floor.PendingAfter
	}
	if spec.Notify != nil {
		s.Notify = floor.Notify
	}
	if f.export != nil {
		s.Export = floor.Export
	}
	if f.Reviewer != nil {
		s.Reviewer = floor.Reviewer
	}
}

func atLeast[T cmp.Ordered](stated bool, setting *T, bound T) {
	if stated {
		*setting = max(*setting, bound)
	}
}

// Allows reports whether the administrator lets a session be in a mode.
func (s *Settings) Allows(mode action.Mode) bool { return mode.NoLooserThan(s.LoosestMode) == mode }

// AllowsPortable reports whether a person may choose portable enforcement where the kernel's would work.
func (p *Policy) AllowsPortable() bool {
	admins, _ := p.split()
	allowed := len(admins) == 0
	for _, layer := range admins {
		override(&allowed, layer.Settings.AllowPortable)
	}
	return allowed
}
