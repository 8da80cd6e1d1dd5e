package rules

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"wicket/internal/action"
	"wicket/rules/facts"
)

// A policy is the built-in packs with the layers over them. It never changes.
type policy struct {
	layers   []*file
	settings Settings
	version  string

	effectRules func() map[action.Op][]*rule
	toolRules   func() []*rule
	tools       sync.Map // by program name
	cached      atomic.Int32
}

func newPolicy(layers []*file) *policy {
	p := &policy{layers: layers, settings: defaultSettings()}
	sum := sha256.New()
	fmt.Fprint(sum, builtIn().sum)
	for _, layer := range layers {
		p.settings.add(layer)
		fmt.Fprintln(sum, layer.trusted, len(layer.text), layer.text)
	}
	p.version = fmt.Sprintf("%x", sum.Sum(nil)[:6])
	p.toolRules = sync.OnceValue(func() []*rule { return p.rules("tool") })
	p.effectRules = sync.OnceValue(func() map[action.Op][]*rule {
		byOp := map[action.Op][]*rule{}
		var outlines []*rule
		for _, b := range builtIn().blocks {
			if b.key == "effect" {
				outlines = append(outlines, b.outline())
			}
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

func (p *policy) knowledge() facts.Knowledge {
	var all facts.Knowledge
	for _, b := range builtIn().rest {
		all.Add(b.decoded().Knowledge)
	}
	for _, layer := range p.layers {
		if layer.trusted {
			all.Add(layer.Knowledge)
		} else {
			all.Add(layer.Tightening())
		}
	}
	return all
}

// rules returns the rules in force that have the key match, effect or tool; with "", all.
func (p *policy) rules(key string) []*rule {
	var list []*rule
	for _, b := range builtIn().blocks {
		if b.key == key || key == "" && b.key != "name" {
			list = append(list, b.decoded().Rules...)
		}
	}
	return slices.DeleteFunc(p.layered(list), func(r *rule) bool { return key != "" && r.summary().Kind != key })
}

// layered applies the layers to some built-in rules. Later layers come first,
// so that their words are the ones shown where levels tie.
func (p *policy) layered(list []*rule) []*rule {
	for _, layer := range p.layers {
		if !layer.trusted {
			list = append(list, tightening(layer.Rules)...)
			continue
		}
		replaced := make(map[string]bool, len(layer.Rules))
		for _, r := range layer.Rules {
			replaced[r.ID] = true
		}
		list = slices.Concat(layer.Rules, slices.DeleteFunc(list, func(r *rule) bool { return replaced[r.ID] || matchAny(layer.disabled, r.ID) }))
	}
	return list
}

// tightening returns what is left of an untrusted file's rules: they can only add a question.
func tightening(list []*rule) []*rule {
	var strict []*rule
	for _, r := range list {
		if r.inProduction >= action.L2 && (r.level >= action.L2 || r.level < r.inProduction) {
			bare := *r
			bare.Marks, bare.Relaxes, bare.untrusted = nil, nil, true
			if r.level < action.L2 {
				bare.level, bare.when = r.inProduction, append(slices.Clip(r.when), []condition{{name: "production", tags: facts.Production}})
			}
			strict = append(strict, &bare)
		}
	}
	return strict
}

// maxCached bounds the cache of tools, since builds make up program names without end.
const maxCached = 4096

// tool returns what is known of a program, by its base name.
func (p *policy) tool(name string) *tool {
	if cached, ok := p.tools.Load(name); ok {
		return cached.(*tool)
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
func (p *policy) gather(name string) *tool {
	t := &tool{name: name, level: action.L1, aliases: map[string]string{}}
	var programs []*program
	for next, hops := name, 0; next != "" && hops < 8; hops++ {
		own, rules := p.about(next)
		if hops > 0 && programs == nil && !strings.Contains(name, "@") && isPlainReader(own) {
			break // test2 is not test
		}
		for _, r := range rules {
			match, except := r.match.naming(next), r.except.naming(next)
			specific := slices.ContainsFunc(match, func(p *pattern) bool { return p.singlesOut(next) })
			if match != nil && (hops == 0 || specific) {
				t.bind(boundRule{r, match, except})
				t.named = t.named || specific && !r.untrusted
			}
		}
		if own != nil {
			t.name = next
		}
		programs = append(slices.DeleteFunc(slices.Clone(own), func(p *program) bool { return slices.Contains(programs, p) }), programs...)
		at := slices.IndexFunc(own, func(p *program) bool { return p.StandsFor != nil })
		if at < 0 && own != nil {
			break
		}
		if next = withoutVersion(next); at >= 0 {
			next = own[at].StandsFor[0]
			t.standFor(own[at].StandsFor[1:])
		}
	}
	for _, described := range programs {
		t.describe(described)
	}
	// A rule for unlisted verbs comes last, once it is known whether another has listed this one.
	slices.SortStableFunc(t.rules, func(a, b boundRule) int { return order(a.fallback) - order(b.fallback) })
	return t
}

// about returns the descriptions of a program, and the rules that may name it.
func (p *policy) about(name string) (programs []*program, rules []*rule) {
	blocks := blocksAbout(name)
	described := slices.ContainsFunc(blocks, func(b *block) bool { return b.key == "name" })
	for _, b := range blocks {
		if !described || b.key == "name" || !slices.Contains(b.words("when"), "undescribed") {
			f := b.decoded()
			programs, rules = append(programs, f.Programs...), append(rules, f.Rules...)
		}
	}
	for _, layer := range p.layers {
		for _, described := range layer.Programs {
			if layer.trusted && matchAny(described.names, name) {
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
