package rules

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/rules/facts"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// A destination is what a command is pointed at.
type destination struct {
	target                            action.Target
	facts                             []string
	found, unknown, local, production bool
	hinted                            bool // its hints have been read
}

func (c *invocation) target() *destination {
	if c.destination != nil {
		return c.destination
	}
	c.destination = &destination{}
	for _, u := range slices.Backward(c.forms) {
		if u.Target != nil && u.pointAt(c.destination) {
			break
		}
	}
	// Seen from a container or another host, "this machine" is that place.
	if wrapper := c.scope.wrapper; wrapper != nil && (c.destination.local || !c.destination.found) {
		outer := *wrapper.target()
		outer.production = wrapper.production()
		outer.local = outer.local || !outer.found && c.scope.where == policy.WhereContainer
		outer.hinted = false
		c.destination = &outer
	}
	return c.destination
}

func (u appliedForm) pointAt(a *destination) bool {
	c, named := u.call, ""
	for i := range u.Target {
		s := &u.Target[i]
		if s.Source != policy.FromState {
			if named == "" {
				named = u.last(u.Target[i : i+1])
			}
			continue
		}
		if context := c.context(s.Name, named); context.Target.Name != "" {
			*a = destination{target: context.Target, found: true, local: context.Tags.Any(facts.Local), production: context.Tags.Any(facts.Production)}
			if context.Fact != "" {
				a.facts = []string{context.Fact}
			}
			return true
		}
	}
	if named == "" {
		return false
	}
	machine := c.scope.machine
	masked := shown(address.MaskPassword(named, "…"))
	kind := action.TargetKind(cmp.Or(u.Kind, "host"))
	*a = destination{target: action.Target{Kind: kind, Name: masked, Identity: masked}, found: true, unknown: !shell.Known(address.Host(named))}
	if kind == action.Host {
		a.target.Name = cmp.Or(address.Host(masked), masked)
	}
	a.production = machine.IsProduction(masked)
	a.local = !a.unknown && machine.IsLocal(masked)
	return true
}

// context asks where a tool's own state points it.
func (c *invocation) context(kind, named string) facts.Context {
	if c.scope.foreign() || !shell.Known(address.Host(named)) {
		return facts.Context{}
	}
	return c.scope.view.Context(kind, shown(named), c.knownDir(), c.Env)
}

func (c *invocation) knownDir() string {
	if shell.Known(c.Dir) {
		return c.Dir
	}
	return c.scope.action.Dir
}

// switchContext notes a command such as `kubectl config use-context`, for the commands after it.
func (u appliedForm) switchContext() {
	name := u.last(u.Switches)
	if name == "" {
		return
	}
	for _, other := range u.call.forms {
		for _, s := range other.Target {
			if s.Source == policy.FromState {
				u.call.scope.view.SetContext(s.Name, shown(name))
			}
		}
	}
}

// dotenv returns a variable of the nearest .env file.
func (c *invocation) dotenv(name string) string {
	if c.scope.foreign() {
		return ""
	}
	for _, dir := range []string{c.knownDir(), c.scope.project} {
		if value := action.Getenv(c.scope.view.Dotenv(filepath.Join(dir, ".env")), name); value != "" {
			return value
		}
	}
	return ""
}

func (c *invocation) production() bool {
	a := c.target()
	if a.production || a.hinted {
		return a.production
	}
	a.hinted = true
	var hints []string
	described := false
	for _, u := range c.forms {
		hints = append(hints, u.all(u.Hints)...)
		described = described || u.Hints != nil || u.Target != nil
	}
	if !described {
		hints = slices.Clip(c.Args)
		for name, value := range c.given() {
			if strings.HasSuffix(name, "ENV") || strings.HasSuffix(name, "ENVIRONMENT") || strings.HasSuffix(name, "STAGE") {
				hints = append(hints, value)
			}
		}
	}
	for _, hint := range hints {
		hint = shown(address.MaskPassword(hint, "…"))
		if c.scope.machine.IsProduction(hint) {
			a.production, a.facts = true, append(slices.Clip(a.facts), hint+" is a production name")
			break
		}
	}
	return a.production
}

// given yields the variables that the script itself set for the command.
func (c *invocation) given() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		settings := c.Env
		if !c.scope.foreign() {
			settings = settings[min(len(c.scope.action.Env), len(settings)):]
		}
		for _, setting := range settings[max(len(settings)-64, 0):] {
			name, value, _ := strings.Cut(setting, "=")
			if action.Getenv(c.Env, name) == value && !slices.Contains(c.scope.sourced, setting) && !yield(name, value) {
				return
			}
		}
	}
}

// givenProduction reports whether the script points the command's environment at a production database.
func (c *invocation) givenProduction() bool {
	var settings []string
	for name, value := range c.given() {
		settings = append(settings, name+"="+shown(value))
	}
	if settings == nil {
		return false
	}
	context := c.scope.view.Context("database", "", c.knownDir(), settings)
	if context.Tags.Any(facts.Production) && !c.target().found {
		c.destination = &destination{target: context.Target, facts: []string{context.Fact}, found: true, production: true}
	}
	return context.Tags.Any(facts.Production)
}

// describe says what a command rule's finding is about. The rule's pattern took so many operands.
func (c *invocation) describe(f *action.Finding, taken int) {
	a := c.target()
	if c.runsDownload && c.scope.downloaded != "" {
		url := shown(address.MaskPassword(c.scope.downloaded, "…"))
		f.Targets = []action.Target{{Kind: action.Host, Name: address.Host(url), Identity: url}}
		f.Impact = "Code from " + url + " runs with your permissions."
		return
	}
	if a.found {
		f.Targets = append(f.Targets, a.target)
	}
	if f.Level < action.L2 {
		f.Facts = a.facts
		return
	}
	what := []string{c.name}
	for _, o := range c.args.Operands {
		what = append(what, shown(address.MaskPassword(o.Text, "…")))
	}
	resource := action.Target{Kind: action.Resource, Name: resourceName(what, taken), Identity: action.Quote(what)}
	for _, u := range c.forms {
		if u.Topic != "" && a.found && !a.unknown { // `allow` then covers the topic there, and not this command's words
			resource = action.Target{Kind: action.Resource, Name: u.Topic, Identity: a.target.Identity + ": " + u.Topic}
		}
	}
	f.Targets = append(f.Targets, resource)
	place := "Acts on the " + string(a.target.Kind) + " " + a.target.Name
	switch {
	case a.unknown:
		f.Impact = "Its " + string(a.target.Kind) + " cannot be known before it runs."
	case !a.found && c.production():
		f.Impact = resource.Name + ", in production. wicket cannot measure how much it changes."
	case !a.found:
		f.Impact = resource.Name + ". wicket cannot measure how much it changes."
	case c.production():
		f.Impact = place + ", in production."
	case !a.local:
		f.Impact = place + ", not on this machine."
	default:
		f.Impact = place + "."
	}
	f.Facts = a.facts
}

// resourceName is the operand after a rule's verbs, as acme/shop in `gh repo delete acme/shop`, or else the command's first words.
func resourceName(words []string, taken int) string {
	isName := func(word string) bool { return word != "" && len(word) <= 60 && !strings.ContainsAny(word, " \n…") }
	if taken > 0 && taken+1 < len(words) && isName(words[taken+1]) {
		return words[taken+1]
	}
	end := 1
	for end < min(len(words), 4) && isName(words[end]) {
		end++
	}
	return strings.Join(words[:end], " ")
}
