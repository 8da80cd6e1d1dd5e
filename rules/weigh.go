package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/files"
	"wicket/rules/facts"
	"wicket/rules/shell"
)

// A ruling is the outcomes that one rule decides. A nil rule holds those that none matches.
type ruling struct {
	rule     *rule
	level    action.Level
	outcomes []facts.Outcome
}

// weigh turns outcomes into findings, one for each rule that decides any.
func (s *scope) weigh(outcomes []facts.Outcome, cmd *shell.Command) {
	var rulings []ruling
	for i := range outcomes {
		r, level := s.decide(&outcomes[i])
		if level == action.L0 && !s.explains && outcomes[i].Keep == nil && (r == nil || r.Marks == nil) {
			continue
		}
		at := slices.IndexFunc(rulings, func(g ruling) bool { return g.rule == r && g.level == level })
		if at < 0 {
			at, rulings = len(rulings), append(rulings, ruling{rule: r, level: level})
		}
		rulings[at].outcomes = append(rulings[at].outcomes, outcomes[i])
	}
	for _, g := range rulings {
		f := s.findingFor(g)
		if cmd != nil {
			f.Command = commandText(cmd)
		}
		s.findings = append(s.findings, f)
	}
}

// decide returns the first of the strictest rules that match an outcome.
func (s *scope) decide(o *facts.Outcome) (top *rule, level action.Level) {
	holds := func(c condition) bool {
		if c.tags != 0 {
			return o.Tags.Any(c.tags)
		}
		return c.name == "recursive" && o.Effect.Recursive || s.circumstance(c.name)
	}
	byOp := s.policy.effectRules()
	candidates := byOp[o.Op]
	if cause := o.Effect.Op; (cause == action.Overwrite || cause == action.Copy || cause == action.Link) && o.Op != action.Read && byOp[cause] != nil {
		candidates = slices.Concat(candidates, byOp[cause])
	}
	for _, r := range candidates {
		if r.whole != nil && r.applies(holds) {
			r = r.whole.decoded().Rules[0]
		}
		if !r.applies(holds) || !s.reaches(r, o) {
			continue
		}
		s.noteMatch(r)
		its := r.level
		if o.Tags.Any(facts.Production) {
			its = r.inProduction
		}
		if top == nil || its > level || its == level && r.Block && !top.Block {
			top, level = r, its
		}
	}
	if top == nil && o.Op != action.Read && !o.Tags.Any(facts.Stream) {
		level = action.L1
	}
	return top, level
}

// reaches reports whether an outcome's target is among a rule's paths or hosts.
func (s *scope) reaches(r *rule, o *facts.Outcome) bool {
	if r.Except != nil && s.pathMatches(r.Except, o.Path, false) {
		return false
	}
	if r.Paths == nil && r.Hosts == nil {
		return true
	}
	takesFolder := o.Effect.Recursive || o.Op == action.Rename
	return s.pathMatches(r.Paths, o.Path, takesFolder) || isNetwork(o.Op) && matchAny(r.hosts, address.Host(o.Path))
}

func isNetwork(op action.Op) bool {
	return op == action.Fetch || op == action.Send || op == action.Connect || op == facts.Push || op == facts.DropRemote
}

// pathMatches reports whether a glob matches path or a folder above it, or,
// if the whole of path is taken, something below it.
func (s *scope) pathMatches(globs []string, path string, whole bool) bool {
	for _, pattern := range globs {
		if !filepath.IsAbs(path) { // a ref, a key or a URL
			if matchOne(pattern, path) {
				return true
			}
			continue
		}
		roots := []string{""}
		if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
			roots, pattern = []string{s.machine.Home()}, rest
		} else if !strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "**/") {
			roots = s.machine.Workspaces()
		}
		pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
		for _, root := range roots {
			if (root == "" || files.Within(path, root)) && doublestar.MatchUnvalidated(pattern+"/**", strings.TrimPrefix(path[len(root):], "/")) {
				return true
			}
			if whole && s.holdsMatch(path, root+"/"+pattern) {
				return true
			}
		}
	}
	return false
}

// holdsMatch reports whether something under dir matches an absolute glob.
func (s *scope) holdsMatch(dir, pattern string) bool {
	if rest, ok := strings.CutPrefix(pattern, "/**/"); ok {
		pattern = dir + "/**/" + rest
	}
	base, _ := doublestar.SplitPattern(pattern)
	if !files.Within(base, dir) && !files.Within(dir, base) {
		return false
	}
	if s.quick {
		s.gaveUp = true
		return false
	}
	matches, _ := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow())
	return slices.ContainsFunc(matches, func(match string) bool { return files.Within(match, dir) })
}

func (s *scope) findingFor(g ruling) action.Finding {
	f := action.Finding{Level: g.level, Background: true}
	if g.rule != nil {
		f = g.rule.finding(g.level)
	}
	f.Unwatched, f.Junk = s.where != "", true
	for i := range g.outcomes {
		o := &g.outcomes[i]
		f.Keep = append(f.Keep, o.Keep...)
		effect := o.Effect
		switch {
		case !filepath.IsAbs(effect.Target):
		case filepath.IsAbs(effect.To) && s.action.Depth != action.AtEffect:
			effect.Target, effect.To = s.view.Resolve(effect.Target, false), s.view.Resolve(effect.To, false)
		case effect.To == "" && filepath.IsAbs(o.Path):
			effect.Target = o.Path
		}
		if len(f.Effects) == 0 || f.Effects[len(f.Effects)-1] != effect {
			f.Effects = append(f.Effects, effect)
		}
		f.Outbound = f.Outbound || isNetwork(o.Op) && !o.Tags.Any(facts.Local)
		f.Junk = f.Junk && o.Tags.Any(facts.Rebuildable|facts.Temporary|facts.Cache)
		f.Partial = f.Partial || effect.Unknown
		if g.rule == nil && o.Op != action.Fetch && o.Op != action.Read && !o.Tags.Any(facts.Temporary|facts.Stream|facts.Cache|facts.AgentState) {
			f.Background = false
		}
	}
	if g.level >= action.L2 || s.explains {
		detail := s.view.Describe(g.outcomes...)
		f.Targets, f.Impact, f.Facts = detail.Targets, detail.Impact, detail.Facts
		f.Questions = slices.Concat(detail.Questions, f.Questions)
		if f.Undoable = detail.Undoable && f.Irreversible == ""; detail.Irreversible != "" {
			f.Irreversible = detail.Irreversible
		}
	}
	return f
}
