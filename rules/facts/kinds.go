package facts

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
)

// A pathKind is a PathKind, ready to match.
type pathKind struct {
	tag        Tags
	owners     []string
	containing []string
	byValue    bool
	hosts      []string
}

// A landmark is a guarded place, for asking what a folder holds.
type landmark struct {
	pattern string // absolute, or relative to a repository's root
	tag     Tags
}

// compiled is Knowledge in the form that answers fastest.
type compiled struct {
	Knowledge
	anchored, floating             trie
	secretAnchored, secretFloating trie // the few patterns that MayBeSecret needs
	landmarks                      []landmark
	looked                         map[string]files.Stamp // many patterns share a first folder
	historians                     []string               // the owners of git folders
	markers                        []string
	network                        func() *network
}

func (m *Machine) compile(knowledge Knowledge) *compiled {
	c := &compiled{Knowledge: knowledge, looked: map[string]files.Stamp{}}
	c.network = sync.OnceValue(func() *network { return m.compileNetwork(&knowledge) })
	if m.ignoresCase() {
		for _, t := range []*trie{&c.anchored, &c.floating, &c.secretAnchored, &c.secretFloating} {
			t.anyCase = &trie{folds: true}
		}
	}
	for _, given := range knowledge.Paths {
		k := &pathKind{kindTag(given.Kind), given.Owners, given.Containing, given.ByValue, given.Hosts}
		if k.tag == marker {
			c.markers = append(c.markers, given.Match...)
			continue
		}
		if k.tag == Repository {
			c.historians = append(c.historians, k.owners...)
		}
		m.addPatterns(c, given.Match, patternEnd{kind: k})
		m.addPatterns(c, given.Except, patternEnd{kind: k, except: true})
	}
	m.addPatterns(c, m.config.AgentPaths, patternEnd{kind: &pathKind{tag: agentPath}})
	own := patternEnd{kind: &pathKind{tag: Wicket}}
	binary, _ := os.Executable()
	for _, file := range append([]string{binary}, m.config.RuleFiles...) {
		if file != "" {
			file = m.absolute(file)
			c.anchor(file, "", own)
			c.anchor(files.Real(file), "", own)
		}
	}
	return c
}

func (m *Machine) addPatterns(c *compiled, patterns []string, how patternEnd) {
	for _, written := range patterns {
		alternatives, _ := argv.CompileGlob(written) // spelled out, most names are found by a map lookup
		for _, pattern := range alternatives {
			m.addPattern(c, pattern, how)
		}
	}
}

// Kinds whose folders are often links: into a dotfiles repository, to another disk, or to /private on macOS.
const oftenLinked = Credential | Wicket | WicketState | agentPath | Temporary | Cache

func (m *Machine) addPattern(c *compiled, pattern string, how patternEnd) {
	tag := how.kind.tag
	first, rest, _ := strings.Cut(pattern, "/")
	var folder string
	switch {
	case pattern == "":
		return
	case first == "":
		folder = "/"
	case first == "~":
		folder = m.Home()
	case first[0] == '$':
		folder = action.Getenv(m.config.Env, first[1:])
		if !filepath.IsAbs(folder) {
			return
		}
		folder = files.Real(folder)
		if rest == "" && files.Within(m.Home(), folder) && tag != Temporary || tag.Any(loosening) && files.WithinAny(folder, m.config.distrusted) {
			return
		}
	default:
		how.atRoot = first == "."
		if how.atRoot {
			pattern = rest
		}
		pattern = strings.TrimPrefix(pattern, "**/")
		c.floating.add("", pattern, how)
		if how.atRoot && !how.except && tag.Any(guarded|Wicket) {
			c.landmarks = append(c.landmarks, landmark{pattern, tag})
		}
		if tag.Any(unreadable) && !how.except {
			c.secretFloating.add("", files.Base(pattern), how)
		}
		return
	}
	if folder == "" || folder == "/" && rest == "" && tag != Vital {
		return
	}
	c.anchor(folder, rest, how)
	if tag.Any(oftenLinked) {
		c.anchorLinked(folder, rest, how)
	}
}

func (c *compiled) anchor(folder, pattern string, how patternEnd) {
	c.anchored.add(folder, pattern, how)
	if how.except {
		return
	}
	if how.kind.tag.Any(unreadable) {
		c.secretAnchored.add(folder, pattern, how)
	}
	if how.kind.tag.Any(unreadable | Wicket) {
		c.landmarks = append(c.landmarks, landmark{filepath.Join(folder, pattern), how.kind.tag})
	}
}

// anchorLinked adds the pattern again where a link on its way leads.
func (c *compiled) anchorLinked(folder, pattern string, how patternEnd) {
	for pattern != "" {
		var name string
		name, pattern, _ = strings.Cut(pattern, "/")
		folder = files.Join(folder, name)
		stamp, seen := c.looked[folder]
		if !seen {
			stamp, _ = files.Lstat(folder)
			c.looked[folder] = stamp
		}
		if stamp.Mode == 0 {
			return
		}
		if stamp.IsLink() {
			folder = files.Real(folder)
			c.anchor(folder, pattern, how)
		}
	}
}
