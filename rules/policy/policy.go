// Package policy loads the rules: the built-in packs and the files over them, as far as each is trusted.
package policy

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"wicket/internal/action"
	"wicket/rules/argv"
	"wicket/rules/facts"
)

// A Policy is the built-in packs with the layers over them. It never changes.
type Policy struct {
	layers   []*file
	Settings Settings
	Version  string
	// Notices tell of files that are there, and do not count as their authors meant.
	Notices []string
	// Unhonoured says that a file of the administrator's is there and not in force. A notice says why.
	Unhonoured bool
	lenient    bool
	unknown    facts.Knowledge // left out of the built-in knowledge

	EffectRules func() map[action.Op][]*Rule
	ToolRules   func() []*Rule
	tools       sync.Map // by program name
	cached      atomic.Int32
}

func newPolicy(layers []*file) *Policy {
	p := &Policy{layers: layers}
	p.Settings = p.settle()
	sum := sha256.New()
	_, packsSum := builtIn()
	fmt.Fprint(sum, packsSum)
	for _, layer := range layers {
		if layer.origin == Administrator {
			fmt.Fprint(sum, layer.origin)
		}
		fmt.Fprintln(sum, layer.trusted, len(layer.text), layer.text)
	}
	p.Version = fmt.Sprintf("%x", sum.Sum(nil)[:6])
	p.ToolRules = sync.OnceValue(func() []*Rule { return p.Rules("tool") })
	p.EffectRules = sync.OnceValue(func() map[action.Op][]*Rule {
		byOp := map[action.Op][]*Rule{}
		var outlines []*Rule
		for t := range builtInTables("effect") {
			outlines = append(outlines, t.outline())
		}
		for _, r := range p.layered(outlines) {
			for _, op := range r.Effect {
				byOp[action.Op(op)] = append(byOp[action.Op(op)], r)
			}
		}
		return byOp
	})
	return p
}

// SameAs reports whether two policies come from the same files, and have the same to say of them.
func (p *Policy) SameAs(other *Policy) bool {
	return p.Version == other.Version && slices.Equal(p.Notices, other.Notices) && slices.EqualFunc(p.layers, other.layers, func(a, b *file) bool {
		return a.path == b.path && a.signature == b.signature && bytes.Equal(a.content, b.content)
	})
}

// Knowledge returns what all layers say of paths, programs and names.
func (p *Policy) Knowledge() facts.Knowledge {
	all := builtInKnowledge().Without(p.unknown)
	for _, layer := range p.layers {
		if layer.trusted {
			all.Add(layer.Knowledge)
		} else {
			all.Add(layer.Tightening())
		}
	}
	return all
}

// Rules returns the rules in force of some kinds: match, effect or tool.
func (p *Policy) Rules(kinds ...string) []*Rule {
	var list []*Rule
	for t := range builtInTables(kinds...) {
		list = append(list, t.decoded().Rules...)
	}
	return slices.DeleteFunc(p.layered(list), func(r *Rule) bool { return !slices.Contains(kinds, r.summary().Kind) })
}

// layered applies the layers to some built-in rules. Later layers come first,
// so that their words are the ones shown where levels tie. Only an administrator's file can remove an administrator's rule.
func (p *Policy) layered(list []*Rule) []*Rule {
	for _, layer := range p.layers {
		if !layer.trusted {
			list = append(list, tightening(layer.Rules)...)
			continue
		}
		replaced := make(map[string]bool, len(layer.Rules))
		for _, r := range layer.Rules {
			replaced[r.ID] = true
		}
		list = slices.Concat(layer.Rules, slices.DeleteFunc(list, func(r *Rule) bool {
			return (replaced[r.ID] || argv.MatchAny(layer.disabled, r.ID)) && (layer.origin == Administrator || !p.HoldsRule(r))
		}))
	}
	return list
}

// tightening returns what is left of an untrusted file's rules: they can only add a question.
func tightening(list []*Rule) []*Rule {
	var strict []*Rule
	for _, r := range list {
		if r.InProduction >= action.L2 && (r.Level >= action.L2 || r.Level < r.InProduction) {
			bare := *r
			bare.Marks, bare.Relaxes, bare.untrusted = nil, nil, true
			if r.Level < action.L2 {
				bare.Level, bare.when = r.InProduction, append(slices.Clip(r.when), []Condition{{Name: "production", Tags: facts.Production}})
			}
			strict = append(strict, &bare)
		}
	}
	return strict
}

// maxCached bounds the cache of tools, since builds make up program names without end.
const maxCached = 4096

// Tool returns what is known of a program, by its base name.
func (p *Policy) Tool(name string) *Tool {
	if cached, ok := p.tools.Load(name); ok {
		return cached.(*Tool)
	}
	t := p.gather(strings.Clone(name))
	if p.cached.Add(1) <= maxCached {
		p.tools.Store(strings.Clone(name), t)
	}
	return t
}

// withoutVersion takes one suffix off: @latest, .exe, .12 or 3. It returns "" if there is none.
func withoutVersion(name string) string {
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		return name[:at]
	}
	if bare, ok := strings.CutSuffix(name, ".exe"); ok {
		return bare
	}
	if bare := strings.TrimRight(name, "0123456789"); bare != name && len(name) < 64 {
		return strings.TrimRight(bare, ".-")
	}
	return ""
}

// gather builds a tool from what is said of its name, of the name without a version, and of what it stands for.
func (p *Policy) gather(name string) *Tool {
	t := &Tool{Name: name, Level: action.L1, Aliases: map[string]string{}}
	var programs []*program
	for next, hops := name, 0; next != "" && hops < 8; hops++ {
		own, rules := p.about(next)
		if hops > 0 && programs == nil && !strings.Contains(name, "@") && isPlainReader(own) {
			break // test2 is not test
		}
		for _, r := range rules {
			match, except := r.match.Naming(next), r.except.Naming(next)
			specific := slices.ContainsFunc(match, func(p *argv.Pattern) bool { return p.SinglesOut(next) })
			if match != nil && (hops == 0 || specific) {
				t.bind(BoundRule{r, match, except})
				t.Named = t.Named || specific && !r.untrusted
			}
		}
		if own != nil {
			t.Name = next
		}
		programs = append(slices.DeleteFunc(slices.Clone(own), func(p *program) bool { return slices.Contains(programs, p) }), programs...)
		at := slices.IndexFunc(own, func(p *program) bool { return p.StandsFor != nil })
		if at < 0 && own != nil {
			break
		}
		next = withoutVersion(next)
		if at >= 0 {
			next = own[at].StandsFor[0]
			t.standFor(own[at].StandsFor[1:])
		}
	}
	for _, described := range programs {
		t.describe(described)
	}
	// A rule for unlisted verbs comes last, once it is known whether another has listed this one.
	slices.SortStableFunc(t.Rules, func(a, b BoundRule) int { return order(a.Fallback) - order(b.Fallback) })
	return t
}

// about returns the descriptions of a program, and the rules that may name it.
func (p *Policy) about(name string) (programs []*program, rules []*Rule) {
	tables := tablesAbout(name)
	described := slices.ContainsFunc(tables, func(t *builtInTable) bool { return t.Kind == "program" })
	for _, t := range tables {
		if !described || !slices.Contains(strings.Fields(t.When), "undescribed") {
			f := t.decoded()
			programs, rules = append(programs, f.Programs...), append(rules, f.Rules...)
		}
	}
	for _, layer := range p.layers {
		for _, described := range layer.Programs {
			if layer.trusted && argv.MatchAny(described.names, name) {
				programs = append(programs, described)
			}
		}
	}
	return programs, p.layered(rules)
}

func isPlainReader(programs []*program) bool {
	return len(programs) == 1 && programs[0].Level != nil && programs[0].Forms == nil
}

func order(later bool) int {
	if later {
		return 1
	}
	return 0
}

// A Layer is a rules file in use.
type Layer struct {
	Path     string
	Rules    int
	Origin   Origin
	Trusted  bool   // if not, it can only tighten
	SignedBy string // the listed key that signed a project's file
}

// Layers lists the rule files in use, the last on top.
func (p *Policy) Layers() []Layer {
	var list []Layer
	for _, layer := range p.layers {
		list = append(list, Layer{layer.path, len(layer.Rules), layer.origin, layer.trusted, layer.signedBy})
	}
	return list
}

// Summaries lists the rules in force.
func (p *Policy) Summaries() []Summary {
	var list []Summary
	for _, r := range p.Rules("match", "effect", "tool") {
		s := r.summary()
		s.Layer, s.Administrator = p.originOf(r.file), p.HoldsRule(r)
		list = append(list, s)
	}
	return list
}
