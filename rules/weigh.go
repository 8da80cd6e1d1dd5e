package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// A ruleOutcomes is the outcomes that one rule decides. A nil rule holds those that none matches.
type ruleOutcomes struct {
	rule     *policy.Rule
	level    action.Level
	outcomes []facts.Outcome
}

// weigh turns outcomes into findings, one for each rule that decides any.
func (s *site) weigh(outcomes []facts.Outcome, cmd *shell.Command) {
	var rulings []ruleOutcomes
	add := func(r *policy.Rule, level action.Level, o *facts.Outcome) {
		at := slices.IndexFunc(rulings, func(g ruleOutcomes) bool { return g.rule == r && g.level == level })
		if at < 0 {
			at, rulings = len(rulings), append(rulings, ruleOutcomes{rule: r, level: level})
		}
		rulings[at].outcomes = append(rulings[at].outcomes, *o)
	}
	for i := range outcomes {
		o := &outcomes[i]
		r, level := s.decide(o)
		s.cover(o, level)
		if held, its := s.strictestHeld(o, r, level); its >= action.L2 {
			add(held, its, o)
		}
		if level > action.L0 || s.explains || r != nil && r.Marks != nil {
			add(r, level, o)
		}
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
func (s *site) decide(o *facts.Outcome) (*policy.Rule, action.Level) {
	return s.decideAmong(o, func(*policy.Rule) bool { return true })
}

func (s *site) decideAmong(o *facts.Outcome, counts func(*policy.Rule) bool) (top *policy.Rule, level action.Level) {
	holds := func(c policy.Condition) bool {
		if c.Tags != 0 {
			return o.Tags.Any(c.Tags)
		}
		return c.Name == "recursive" && o.Effect.Recursive || s.circumstance(c.Name)
	}
	byOp := s.policy.EffectRules()
	candidates := byOp[o.Op]
	if cause := o.Effect.Op; (cause == action.Overwrite || cause == action.Copy || cause == action.Link) && o.Op != action.Read && byOp[cause] != nil {
		candidates = slices.Concat(candidates, byOp[cause])
	}
	for _, r := range candidates {
		if !r.Applies(holds) || !counts(r) {
			continue
		}
		r = r.Whole()
		if !r.Applies(holds) || !s.reaches(r, o) {
			continue
		}
		s.noteMatch(r)
		its := r.Level
		if o.Tags.Any(facts.Production) {
			its = r.InProduction
		}
		if top == nil || its > level || its == level && r.Block && !top.Block {
			top, level = r, its
		}
	}
	if top == nil && o.Op != action.Read && o.Op != action.Connect && !o.Tags.Any(facts.Stream) {
		level = action.L1
	}
	return top, level
}

// reaches reports whether an outcome's target is among a rule's paths or hosts.
func (s *site) reaches(r *policy.Rule, o *facts.Outcome) bool {
	if r.ExceptText != nil && s.pathMatches(r.ExceptText, o.Path, false) {
		return false
	}
	if r.Paths == nil && r.HostsText == nil {
		return true
	}
	takesFolder := o.Effect.Recursive || o.Op == action.Rename
	return s.pathMatches(r.Paths, o.Path, takesFolder) || isNetwork(o.Op) && argv.MatchAny(r.Hosts, address.Host(o.Path))
}

func isNetwork(op action.Op) bool {
	return op == action.Fetch || op == action.Send || op == action.Connect || op == facts.Push || op == facts.DropRemote
}

// pathMatches reports whether a glob matches path or a folder above it, or,
// if the whole of path is taken, something below it.
func (s *site) pathMatches(globs []string, path string, whole bool) bool {
	for _, pattern := range globs {
		if !filepath.IsAbs(path) { // a ref, a key or a URL
			if argv.Match(pattern, path) {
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
func (s *site) holdsMatch(dir, pattern string) bool {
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

func (s *site) findingFor(g ruleOutcomes) action.Finding {
	f := action.Finding{Level: g.level, Background: true}
	if g.rule != nil {
		f = g.rule.Finding(g.level)
	}
	f.Unwatched = s.where != ""
	for i := range g.outcomes {
		o := &g.outcomes[i]
		if o.Tags.Any(facts.Made) && slices.Contains([]action.Op{facts.Discard, facts.Clean, facts.DropRef, facts.DropStash}, o.Op) {
			f.Kept = append(f.Kept, keptNames.Replace(s.machine.Short(o.Path)))
		}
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
		f.Beyond = f.Beyond || slices.Contains([]action.Op{action.Send, facts.Push, facts.PushTag, facts.DropRemote}, o.Op)
		f.Pushes = f.Pushes || o.Op == facts.Push || o.Op == facts.PushTag || o.Op == facts.DropRemote
		f.Partial = f.Partial || effect.Unknown
		if g.rule == nil && o.Op != action.Fetch && o.Op != action.Read && !o.Tags.Any(facts.Temporary|facts.Stream|facts.Cache|facts.AgentState) {
			f.Background = false
		}
	}
	if g.level >= action.L2 || s.explains {
		detail := s.view.Describe(g.outcomes...)
		f.Targets, f.Impact, f.Facts = detail.Targets, detail.Impact, detail.Facts
		f.Losses = s.view.Losses(g.outcomes)
		f.Questions = slices.Concat(detail.Questions, f.Questions)
		f.Undoable = detail.Undoable && f.Irreversible == ""
		if detail.Irreversible != "" {
			f.Irreversible = detail.Irreversible
		}
	}
	return f
}

var keptNames = strings.NewReplacer("refs/heads/", "the commits of ", "refs/tags/", "the tag ", "refs/stash", "the stash")
