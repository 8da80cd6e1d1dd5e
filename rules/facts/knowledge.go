package facts

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"wicket/internal/address"
	"wicket/rules/argv"

	"github.com/bmatcuk/doublestar/v4"
)

// Knowledge is what rule files say about paths, programs and names. Its
// fields are top-level tables of a rule file.
type Knowledge struct {
	Paths      []PathKind      `toml:"paths"`
	Actors     Actors          `toml:"actors"`
	Production Names           `toml:"production"`
	Contexts   []ContextSource `toml:"context"`
	Network    Network         `toml:"network"`
	Processes  Processes       `toml:"processes"`
	// BuiltInNetwork lies beneath Network. It is long, and most sessions never need it.
	BuiltInNetwork func() Network `toml:"-"`
}

// A PathKind gives a tag to the paths that it matches, and to all below them.
//
// A pattern is a name at any depth ("node_modules", "*.o"), or starts at the
// root of a repository or workspace ("./.github/workflows"), at home
// ("~/.ssh"), at a variable ("$GOCACHE") or at the root ("/etc").
type PathKind struct {
	Kind   string   `toml:"kind"`
	Match  []string `toml:"match"`
	Except []string `toml:"except"`
	Owners []string `toml:"owners"` // actors that use these paths freely
	// Containing limits a secret kind to files that hold one of these texts.
	Containing []string `toml:"containing"`
	// ByValue limits it to files in which some value is a secret now.
	ByValue bool `toml:"by_value"`
	// Hosts are globs of the service that a credential is for. With none, its owners pick what each host gets.
	Hosts []string `toml:"hosts"`
}

// Actors sorts processes by what they do with files, for when only a system
// call is seen. An entry is a program, a script or package that an interpreter
// runs, or "$NAME" for any process that has that variable.
type Actors struct {
	Print   []string `toml:"print"`
	Send    []string `toml:"send"`
	Search  []string `toml:"search"`
	Replace []string `toml:"replace"` // they put other content in a file's place, where an editor would change it
	Build   []string `toml:"build"`
	// Interpreters are known by the script that they run.
	Interpreters []string `toml:"interpreters"`
	// Backups are hook runners that put uncommitted work aside and back: the
	// message of their stash, or a "$NAME".
	Backups []string `toml:"backups"`
}

// Names tells production from local. A pattern with no "*" matches a whole
// word of a name, so "prod" matches db.prod.example.com but not "products".
type Names struct {
	Patterns []string `toml:"patterns"`
	Except   []string `toml:"except"`
	Hosts    []string `toml:"hosts"` // production, whatever their names
	Local    []string `toml:"local"` // globs of hosts and contexts on this machine
	// Branches are globs of the branches that count as a repository's default one.
	Branches []string `toml:"branches"`
}

// Network says where a process that holds a secret may connect. Hosts are globs.
type Network struct {
	Known      []string  `toml:"known"`
	Collectors []string  `toml:"collectors"` // where anyone can collect data
	Services   []Service `toml:"service"`
	NamedIn    []string  `toml:"named_in"` // settings files in which the person names hosts
	// WholeEnvironment has regular expressions of code that takes every variable at once.
	WholeEnvironment []string `toml:"whole_environment"`
	// PassedOn has those of code that only hands them to a program which it starts.
	PassedOn []string `toml:"passed_on"`
	// Resolvers are the sockets of daemons that look up names for other processes.
	Resolvers []string `toml:"resolvers"`
}

// A Service is known to a project that has a key for it.
type Service struct {
	Variables []string `toml:"variables"` // globs
	Hosts     []string `toml:"hosts"`
}

// With returns n and a later layer together.
func (n Network) With(later Network) Network {
	return Network{
		slices.Concat(n.Known, later.Known), slices.Concat(n.Collectors, later.Collectors), slices.Concat(n.Services, later.Services),
		slices.Concat(n.NamedIn, later.NamedIn), slices.Concat(n.WholeEnvironment, later.WholeEnvironment),
		slices.Concat(n.PassedOn, later.PassedOn), slices.Concat(n.Resolvers, later.Resolvers),
	}
}

func (n Network) check() error {
	if slices.ContainsFunc(n.Services, func(s Service) bool { return s.Variables == nil || s.Hosts == nil }) {
		return errors.New("each [[network.service]] needs variables and hosts")
	}
	if at := slices.IndexFunc(slices.Concat(n.Known, n.Collectors), func(host string) bool { return strings.ContainsAny(host, "/@ ") }); at >= 0 {
		return fmt.Errorf("[network] has %q; give only the host, such as api.example.com or *.example.com", slices.Concat(n.Known, n.Collectors)[at])
	}
	_, err := argv.CompileEach(slices.Concat(n.WholeEnvironment, n.PassedOn), regexp.Compile)
	return err
}

// Kinds of path that turn into tags only once more is known.
const (
	toolState   Tags = 1 << (63 - iota) // a cache, except to the model's own commands
	buildOutput                         // rebuildable, if git ignores it
	precious                            // never taken for a build's output
	agentPath                           // AgentState, to the agent and its helpers
	marker                              // a file whose folder is a build's output

	privateTags = toolState | buildOutput | precious | agentPath | marker
	loosening   = Temporary | Cache | Stream | Rebuildable | Replaceable | toolState | buildOutput | marker
)

// kindTag returns the tag that a kind of path gives, or none if there is no such kind.
func kindTag(kind string) Tags {
	switch kind {
	case "tool-state":
		return toolState
	case "build-output":
		return buildOutput
	case "build-marker":
		return marker
	case "precious":
		return precious
	}
	tag, _ := ParseTags(kind)
	return tag & kindTags
}

const kindTags = loosening&^privateTags | Disk | System | Vital | CI | Startup | Hook | AgentSettings |
	Repository | WicketState | Wicket | Secret | Credential

// Check returns the first fault in k.
func (k *Knowledge) Check() error {
	for _, source := range k.Contexts {
		if source.Name == "" || len(source.Variables)+len(source.Files) == 0 {
			return errors.New("each [[context]] needs a name, and variables or files")
		}
	}
	for _, kind := range k.Paths {
		if kindTag(kind.Kind) == 0 {
			return fmt.Errorf("[[paths]] has kind %q; use one of: build-output build-marker tool-state precious %s", kind.Kind, kindTags)
		}
		for _, pattern := range slices.Concat(kind.Match, kind.Except) {
			if pattern == "" || !doublestar.ValidatePattern(pattern) {
				return fmt.Errorf("[[paths]] of kind %q has the broken pattern %q; close its brackets or remove it", kind.Kind, pattern)
			}
			if _, err := argv.CompileGlob(pattern); err != nil {
				return fmt.Errorf("[[paths]] of kind %q has a pattern that is too long, starting %.40q; split it", kind.Kind, pattern)
			}
		}
	}
	return cmp.Or(k.Network.check(), k.Processes.check())
}

// Add puts a later layer on top of k.
func (k *Knowledge) Add(later Knowledge) {
	k.Paths, k.Contexts = slices.Concat(k.Paths, later.Paths), slices.Concat(k.Contexts, later.Contexts)
	k.Network, k.Processes = k.Network.With(later.Network), k.Processes.with(&later.Processes)
	a, p := &k.Actors, &k.Production
	a.Print = slices.Concat(a.Print, later.Actors.Print)
	a.Send = slices.Concat(a.Send, later.Actors.Send)
	a.Search = slices.Concat(a.Search, later.Actors.Search)
	a.Replace = slices.Concat(a.Replace, later.Actors.Replace)
	a.Build = slices.Concat(a.Build, later.Actors.Build)
	a.Interpreters = slices.Concat(a.Interpreters, later.Actors.Interpreters)
	a.Backups = slices.Concat(a.Backups, later.Actors.Backups)
	p.Patterns = slices.Concat(p.Patterns, later.Production.Patterns)
	p.Except = slices.Concat(p.Except, later.Production.Except)
	p.Hosts = slices.Concat(p.Hosts, later.Production.Hosts)
	p.Branches = slices.Concat(p.Branches, later.Production.Branches)
	p.Local = slices.Concat(p.Local, later.Production.Local)
}

// Tightening returns the part of k that can only raise levels, which is all
// that an untrusted file may add.
func (k *Knowledge) Tightening() Knowledge {
	strict := Knowledge{
		Actors:     Actors{Print: k.Actors.Print, Send: k.Actors.Send, Replace: k.Actors.Replace},
		Production: Names{Patterns: k.Production.Patterns, Hosts: k.Production.Hosts, Branches: k.Production.Branches},
		Network:    Network{Collectors: k.Network.Collectors},
	}
	for _, kind := range k.Paths {
		if !kindTag(kind.Kind).Any(loosening) {
			kind.Owners, kind.Hosts = nil, nil
			strict.Paths = append(strict.Paths, kind)
		}
	}
	return strict
}

// Without returns k as if it did not know the protective names and paths of another, also where it has them itself.
func (k Knowledge) Without(other Knowledge) Knowledge {
	drop := func(list, unwanted []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(name string) bool { return slices.Contains(unwanted, name) })
	}
	k.Production.Except = slices.Concat(k.Production.Except, other.Production.Patterns)
	for _, host := range other.Production.Hosts {
		k.Production.Except = append(k.Production.Except, address.Host(host))
	}
	k.Production.Branches = drop(k.Production.Branches, other.Production.Branches)
	k.Paths = slices.Clone(k.Paths)
	for i, kind := range k.Paths {
		for _, unwanted := range other.Paths {
			if unwanted.Kind == kind.Kind {
				k.Paths[i].Except = slices.Concat(k.Paths[i].Except, unwanted.Match)
			}
		}
	}
	builtIn := k.BuiltInNetwork
	k.BuiltInNetwork = func() Network {
		network := builtIn()
		network.Collectors = drop(network.Collectors, other.Network.Collectors)
		return network
	}
	return k
}
