package facts

import (
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Knowledge is what rule files say about paths, programs and names. Its
// fields are top-level tables of a rule file.
type Knowledge struct {
	Paths      []PathKind `toml:"paths"`
	Readers    Readers    `toml:"readers"`
	Production Names      `toml:"production"`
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
	Owners []string `toml:"owners"` // programs that use these paths freely
}

// Readers sorts programs by what they do with a file that they open, for
// when only the open is seen.
type Readers struct {
	Print  []string `toml:"print"`
	Send   []string `toml:"send"`
	Search []string `toml:"search"`
	Copy   []string `toml:"copy"`
	// Interpreters are known by the script that they run.
	Interpreters []string `toml:"interpreters"`
	// Removers delete what they are told to, so what they delete is not being replaced by a build.
	Removers []string `toml:"removers"`
}

// Names tells production from local. A pattern with no "*" matches a whole
// word of a name, so "prod" matches db.prod.example.com but not "products".
type Names struct {
	Patterns []string `toml:"patterns"`
	Except   []string `toml:"except"`
	Hosts    []string `toml:"hosts"` // production, whatever their names
	Local    []string `toml:"local"` // globs of hosts and contexts on this machine
}

// The tags that a PathKind may give.
const (
	looseningKinds  = Temporary | Cache | Stream | Rebuildable | Replaceable
	tighteningKinds = Disk | System | Vital | Unique | CI | Startup | Hook | AgentSettings | Wicket | Secret | Credential
)

// Check returns the first fault in k.
func (k *Knowledge) Check() error {
	for _, kind := range k.Paths {
		if tag, _ := ParseTags(kind.Kind); !tag.Any(looseningKinds | tighteningKinds) {
			return fmt.Errorf("[[paths]] has kind %q; use one of: %s", kind.Kind, looseningKinds|tighteningKinds)
		}
		for _, pattern := range slices.Concat(kind.Match, kind.Except) {
			if pattern == "" || !doublestar.ValidatePattern(pattern) {
				return fmt.Errorf("[[paths]] of kind %q has the broken pattern %q; close its brackets or remove it", kind.Kind, pattern)
			}
		}
	}
	return nil
}

// Add puts a later layer on top of k.
func (k *Knowledge) Add(later Knowledge) {
	k.Paths = slices.Concat(k.Paths, later.Paths)
	r, p := &k.Readers, &k.Production
	r.Print = slices.Concat(r.Print, later.Readers.Print)
	r.Send = slices.Concat(r.Send, later.Readers.Send)
	r.Search = slices.Concat(r.Search, later.Readers.Search)
	r.Copy = slices.Concat(r.Copy, later.Readers.Copy)
	r.Interpreters = slices.Concat(r.Interpreters, later.Readers.Interpreters)
	r.Removers = slices.Concat(r.Removers, later.Readers.Removers)
	p.Patterns = slices.Concat(p.Patterns, later.Production.Patterns)
	p.Except = slices.Concat(p.Except, later.Production.Except)
	p.Hosts = slices.Concat(p.Hosts, later.Production.Hosts)
	p.Local = slices.Concat(p.Local, later.Production.Local)
}

// Tightening returns the part of k that can only raise levels, which is all
// that an untrusted file may add.
func (k *Knowledge) Tightening() Knowledge {
	strict := Knowledge{
		Readers:    Readers{Print: k.Readers.Print, Send: k.Readers.Send, Copy: k.Readers.Copy, Removers: k.Readers.Removers},
		Production: Names{Patterns: k.Production.Patterns, Hosts: k.Production.Hosts},
	}
	for _, kind := range k.Paths {
		if tag, _ := ParseTags(kind.Kind); tag.Any(tighteningKinds) {
			kind.Owners = nil
			strict.Paths = append(strict.Paths, kind)
		}
	}
	return strict
}
