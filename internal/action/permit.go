package action

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/files"
)

// Extent is how far a Reach goes from its target.
type Extent uint8

// The extents.
const (
	Exactly  Extent = iota
	Below           // a path, with all beneath it
	Inside          // a folder's own entries
	Matching        // as Below, and also a glob
	Anywhere
)

// A Reach is one thing that may be done. As part of a permit, a field that is empty sets no bound.
type Reach struct {
	Level         Level
	Blocked       bool
	Administrator bool // it is, or it answers, a finding of the administrator's
	Rule          string
	Command       string
	Ops           []Op

	Kind    TargetKind
	Target  string
	Extent  Extent
	Except  []string // folders
	Backing Backing  // the least
	State   string   // what would be lost, and how
}

// includes is the one test of whether a claim lies within what was permitted.
func (r *Reach) includes(claim *Reach) bool {
	unbound := func(bound, value string) bool { return bound == "" || bound == value }
	return r.extendsTo(claim.Target) && !files.WithinAny(claim.Target, r.Except) &&
		claim.Level <= r.Level && (r.Blocked || !claim.Blocked) && (r.Administrator || !claim.Administrator) && claim.Backing >= r.Backing &&
		unbound(string(r.Kind), string(claim.Kind)) && unbound(r.Rule, claim.Rule) && unbound(r.Command, claim.Command) && unbound(r.State, claim.State) &&
		(r.Ops == nil || claim.Ops != nil && !slices.ContainsFunc(claim.Ops, func(op Op) bool { return !slices.Contains(r.Ops, op) }))
}

func (r *Reach) extendsTo(target string) bool {
	switch r.Extent {
	case Anywhere:
		return true
	case Inside:
		return filepath.IsAbs(target) && files.Parent(target) == r.Target
	case Matching:
		if doublestar.MatchUnvalidated(r.Target, target) {
			return true
		}
		fallthrough
	case Below:
		return target == r.Target || filepath.IsAbs(r.Target) && files.Within(target, r.Target)
	}
	return target == r.Target
}

// Claims returns what a finding would do, exactly: one Reach for each of its targets.
func (f *Finding) Claims() []Reach {
	common := Reach{Level: f.Level, Blocked: f.Block, Administrator: f.Administrator, Rule: f.Rule}
	how := fnv.New64a()
	fmt.Fprint(how, f.Reveals, f.Elevates)
	for _, e := range f.Effects {
		if !slices.Contains(common.Ops, e.Op) {
			common.Ops = append(common.Ops, e.Op)
		}
		fmt.Fprint(how, e, e.Mode, e.Recursive)
	}
	if f.Effects == nil {
		common.Command = f.Command
	}
	var claims []Reach
	claim := func(t Target) {
		c := common
		c.Kind, c.Target, c.Backing, c.State = t.Kind, cmp.Or(t.Identity, t.Name), t.Backing, fmt.Sprint(t.State, " ", t.Files, t.Bytes, how.Sum64())
		claims = append(claims, c)
	}
	for _, target := range f.Targets {
		claim(target)
	}
	// With nothing resolved, or nothing watched, only the very command is narrow.
	if f.Targets == nil || f.Elevates {
		claim(Target{Kind: Command, Identity: f.Command})
	}
	return claims
}

// Claims returns the claims of the findings that need a person.
func (v Verdict) Claims() (claims []Reach) {
	for _, f := range v.Asking() {
		claims = append(claims, f.Claims()...)
	}
	return claims
}

// A Permit is an answer that stands: an approval, a grant, what a verdict covers, or a remembered refusal.
type Permit struct {
	Reach  []Reach
	Allow  bool
	Until  time.Time
	Limits Limits
}

// Answers reports whether every claim is within the permit's reach. No claims are answered by nothing.
func (p *Permit) Answers(claims []Reach) bool {
	from := 0 // claims mostly come in the order that they were permitted in
	for i := range claims {
		left := len(p.Reach)
		for ; left > 0 && !p.Reach[from].includes(&claims[i]); left-- {
			from = (from + 1) % len(p.Reach)
		}
		if left == 0 {
			return false
		}
	}
	return len(claims) > 0
}

// Binds reports whether the permit was given for just these claims, and no more.
func (p *Permit) Binds(claims []Reach) bool {
	return len(claims) == len(p.Reach) && (len(claims) == 0 || p.Answers(claims))
}

// Names reports whether the permit is about an effect's file, whatever the rules make of that effect.
func (p *Permit) Names(e Effect) bool {
	return slices.ContainsFunc(p.Reach, func(r Reach) bool {
		return r.Kind == Path && r.Except == nil && r.extendsTo(cmp.Or(e.To, e.Target)) && slices.Contains(r.Ops, e.Op)
	})
}

// Writes are the ops by which programs replace a file: in place, by rename, or by deleting it first.
var Writes = []Op{Create, Edit, Append, Overwrite, Delete, Rename, Copy, Link, Chmod, Chown}

// CarriedOutBy returns the ops that deeper levels may see of one that a command names.
func (op Op) CarriedOutBy() []Op {
	switch op {
	case Read, Delete, Chmod, Chown, Connect, Fetch, Signal:
		return []Op{op}
	case Send:
		return []Op{Send, Read, Connect}
	case Append:
		return []Op{Append, Create}
	case Edit:
		return append([]Op{Read}, Writes...)
	}
	return append([]Op{op}, Writes...)
}
