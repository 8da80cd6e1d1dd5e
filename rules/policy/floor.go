package policy

import (
	"fmt"
	"os/user"
	"reflect"
	"slices"
	"strings"
	"sync"

	"wicket/internal/action"
	"wicket/probe"
	"wicket/rules/argv"
	"wicket/rules/facts"
)

// The administrator's files are a floor. Every action is also judged by them alone, so it does not matter
// how a later layer would loosen. This file says what is theirs, and package rules does that judging.

// selfProtection is locked wherever there is an administrator, whose files it also guards.
var selfProtection = argv.Glob{"wicket.*"}

// split returns the administrator's layers, which come first, and the others.
func (p *Policy) split() (admins, others []*file) {
	count := slices.IndexFunc(p.layers, func(f *file) bool { return f.origin != Administrator })
	if count < 0 {
		count = len(p.layers)
	}
	return p.layers[:count:count], p.layers[count:]
}

// Administered reports whether any file of an administrator is in force.
func (p *Policy) Administered() bool { return len(p.layers) > 0 && p.layers[0].origin == Administrator }

func (p *Policy) locks(id string) bool {
	admins, _ := p.split()
	return len(admins) > 0 && selfProtection.Match(id) || slices.ContainsFunc(admins, func(f *file) bool { return argv.MatchAny(f.locked, id) })
}

// originOf returns the layer that a rule's file is.
func (p *Policy) originOf(path string) Origin {
	for _, layer := range p.layers {
		if layer.path == path {
			return layer.origin
		}
	}
	return BuiltIn
}

// Holds reports whether a rule is the administrator's: one of their own, or a built-in one that they lock.
func (p *Policy) Holds(id, path string) bool {
	if !p.Administered() || id == "" {
		return false
	}
	origin := p.originOf(path)
	return origin == Administrator || origin == BuiltIn && p.locks(id)
}

// HoldsRule is Holds for a rule.
func (p *Policy) HoldsRule(r *Rule) bool { return r != nil && p.Holds(r.ID, r.file) }

// HoldsRuleOn reports whether an effect rule of the administrator's depends on a condition.
func (p *Policy) HoldsRuleOn(op action.Op, condition string) bool {
	return slices.ContainsFunc(p.EffectRules()[op], func(r *Rule) bool {
		return p.HoldsRule(r) && slices.ContainsFunc(slices.Concat(r.when...), func(c Condition) bool { return c.Name == condition })
	})
}

// Overruled says where a later file tries to switch off or replace a rule of the administrator's.
func (p *Policy) Overruled() (remarks []string) {
	_, others := p.split()
	held := slices.DeleteFunc(p.Rules("match", "effect", "tool"), func(r *Rule) bool { return !p.HoldsRule(r) })
	for _, layer := range others {
		var ids []string
		for _, r := range held {
			if argv.MatchAny(layer.disabled, r.ID) || slices.ContainsFunc(layer.Rules, func(own *Rule) bool { return own.ID == r.ID }) {
				ids = append(ids, r.ID)
			}
		}
		if ids != nil {
			remarks = append(remarks, fmt.Sprintf("%s cannot switch off or replace what is the administrator's: %s", layer.path, facts.List(ids)))
		}
	}
	return remarks
}

// Floor returns the policy of the administrator's files alone. It also reports
// whether the layers above them have other rules, and whether they state other facts.
func (p *Policy) Floor() (floor *Policy, otherRules, otherFacts bool) {
	admins, others := p.split()
	floor = newPolicy(admins)
	otherRules = floor.Settings.EveryDeleteAsks != p.Settings.EveryDeleteAsks
	for _, layer := range others {
		otherRules = otherRules || len(layer.Rules)+len(layer.Disable)+len(layer.Programs) > 0
		otherFacts = otherFacts || layer.statesFacts()
	}
	return floor, otherRules, otherFacts
}

// Uninformed returns a floor without what its files say of programs, names, paths and settings, or nil if they say nothing.
// Where it judges more mildly than the floor, a built-in rule speaks for the administrator.
func (p *Policy) Uninformed() *Policy {
	informs := func(f *file) bool { return f.statesFacts() || len(f.Programs) > 0 }
	if !p.Settings.EveryDeleteAsks && !slices.ContainsFunc(p.layers, informs) {
		return nil
	}
	var layers []*file
	for _, f := range p.layers {
		layers = append(layers, &file{Rules: f.Rules, path: f.path, origin: f.origin, trusted: true, disabled: f.disabled})
	}
	bare := newPolicy(layers)
	for _, f := range p.layers {
		bare.unknown.Add(f.Tightening())
	}
	return bare
}

func (f *file) statesFacts() bool { return !isEmpty(reflect.ValueOf(f.Knowledge)) }

// isEmpty is IsZero, but also true of the empty lists that `wicket rules init` writes.
func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Slice:
		return value.Len() == 0
	case reflect.Struct:
		for _, field := range value.Fields() {
			if !isEmpty(field) {
				return false
			}
		}
		return true
	default:
		return value.IsZero()
	}
}

// checkLock refuses a lock that would hold nothing.
func (f *file) checkLock() error {
	for i, glob := range f.locked {
		if !namesBuiltIn(glob) && !glob.Match(probe.ClassifierRule) && !probe.IsBuiltIn(f.Lock[i]) {
			return f.faultIn("lock", fmt.Errorf("lock has %q, which names no built-in rule; `wicket rules list` shows their ids", f.Lock[i]))
		}
	}
	return nil
}

func namesBuiltIn(glob argv.Glob) bool {
	for t := range builtInTables("match", "effect", "tool") {
		if glob.Match(t.ID) {
			return true
		}
	}
	return false
}

var accountHome = sync.OnceValue(func() string {
	me, err := user.Current()
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(me.HomeDir, "/")
})

// anchorHome makes each ~/ also mean the account's own home folder, wherever HOME points.
func (f *file) anchorHome(home string) {
	both := func(patterns []string) []string {
		for _, pattern := range patterns {
			if strings.HasPrefix(pattern, "~/") && accountHome() != "" && accountHome() != home {
				patterns = append(patterns, accountHome()+pattern[1:])
			}
		}
		return patterns
	}
	for _, r := range f.Rules {
		r.Paths, r.ExceptText = both(r.Paths), both(r.ExceptText)
	}
	for i := range f.Paths {
		kind := &f.Paths[i]
		kind.Match, kind.Except = both(kind.Match), both(kind.Except)
	}
}
