package action

import (
	"slices"
	"testing"
)

func deleting(path string, change ...func(*Finding)) []Reach {
	f := Finding{
		Level: L2, Rule: "files.delete", Command: "rm x", Effects: []Effect{{Op: Delete, Target: path}},
		Targets: []Target{{Kind: Path, Identity: path, State: "a"}},
	}
	for _, edit := range change {
		edit(&f)
	}
	return f.Claims()
}

func TestAPermitAnswersOnlyWithinItsReach(t *testing.T) {
	below := Reach{Level: L2, Kind: Path, Target: "/p/notes", Extent: Below}
	with := func(edit func(*Reach)) Reach {
		r := below
		edit(&r)
		return r
	}
	for name, c := range map[string]struct {
		reach  Reach
		claims []Reach
		want   bool
	}{
		"the folder itself":    {below, deleting("/p/notes"), true},
		"a file in it":         {below, deleting("/p/notes/a/b"), true},
		"a longer name":        {below, deleting("/p/notes2"), false},
		"no claim":             {below, nil, false},
		"a higher level":       {below, deleting("/p/notes", func(f *Finding) { f.Level = L3 }), false},
		"a block":              {Reach{Level: L3, Extent: Anywhere}, deleting("/p", func(f *Finding) { f.Block = true }), false},
		"sudo":                 {below, deleting("/p/notes", func(f *Finding) { f.Elevates = true }), false},
		"one target too many":  {below, append(deleting("/p/notes"), deleting("/p/src")...), false},
		"another op":           {with(func(r *Reach) { r.Ops = Append.CarriedOutBy() }), deleting("/p/notes"), false},
		"a step of an edit":    {with(func(r *Reach) { r.Ops = Edit.CarriedOutBy() }), deleting("/p/notes"), true},
		"another rule":         {with(func(r *Reach) { r.Rule = "files.ci" }), deleting("/p/notes"), false},
		"an exception":         {with(func(r *Reach) { r.Except = []string{"/p/notes/a"} }), deleting("/p/notes/a/b"), false},
		"an untracked file":    {with(func(r *Reach) { r.Backing = InGit }), deleting("/p/notes"), false},
		"a folder's own entry": {with(func(r *Reach) { r.Extent = Inside }), deleting("/p/notes/a"), true},
		"a deeper entry":       {with(func(r *Reach) { r.Extent = Inside }), deleting("/p/notes/a/b"), false},
		"a glob":               {Reach{Level: L2, Target: "/p/*.log", Extent: Matching}, deleting("/p/a.log"), true},
		"a star in a name":     {Reach{Level: L2, Target: "/p/*.log", Extent: Below}, deleting("/p/a.log"), false},
		"the zero reach":       {Reach{}, deleting("/p/notes"), false},
	} {
		if got := (&Permit{Reach: []Reach{c.reach}}).Answers(c.claims); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAnApprovalBindsItsTargetsInAnyOrder(t *testing.T) {
	a, b := deleting("/p/a"), deleting("/p/b")
	approval := Permit{Reach: slices.Concat(a, b)}
	changed := deleting("/p/b", func(f *Finding) { f.Targets[0].State = "b" })
	if !approval.Binds(slices.Concat(b, a)) || approval.Binds(a) || approval.Binds(slices.Concat(a, changed)) {
		t.Error("it should bind both targets, as they were, and nothing else")
	}
}
