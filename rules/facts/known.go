package facts

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts/repo"
)

// A network is Network, ready to match.
type network struct {
	Network
	known, collectors          hostGlobs
	namedIn                    []string
	wholeEnvironment, passedOn func() []*regexp.Regexp
}

type hostGlobs argv.Glob

func compileHosts(patterns []string) (all hostGlobs) {
	for _, pattern := range patterns {
		glob, _ := argv.CompileGlob(address.Canonical(pattern))
		all = append(all, glob...)
	}
	return all
}

func (g hostGlobs) match(host string) bool { return argv.Glob(g).Match(host) }

func (m *Machine) compileNetwork(k *Knowledge) *network {
	n := &network{Network: k.Network}
	if k.BuiltInNetwork != nil {
		n.Network = k.BuiltInNetwork().With(k.Network)
	}
	n.known, n.collectors = compileHosts(n.Known), compileHosts(n.Collectors)
	for _, pattern := range n.NamedIn {
		paths, _ := argv.CompileGlob(pattern)
		for _, path := range paths {
			if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
				path = files.Join(m.Home(), rest)
			} else if roots := m.roots(); !filepath.IsAbs(path) && len(roots) > 0 {
				path = filepath.Join(roots[0], path)
			}
			n.namedIn = append(n.namedIn, path)
		}
	}
	n.wholeEnvironment, n.passedOn = lazily(n.WholeEnvironment), lazily(n.PassedOn)
	return n
}

func lazily(expressions []string) func() []*regexp.Regexp {
	return sync.OnceValue(func() []*regexp.Regexp {
		patterns, _ := argv.CompileEach(expressions, regexp.Compile) // checked when they were loaded
		return patterns
	})
}

// IsResolver reports whether a daemon at a socket looks up names for other processes.
func (m *Machine) IsResolver(socket string) bool {
	return slices.Contains(m.knowledge().network().Resolvers, socket)
}

// knowsHost reports whether the action's process may reach a host with its secrets.
func (v *View) knowsHost(host string) bool {
	n := v.known().network()
	isService := func(held action.Secret) bool { return compileHosts(held.Hosts).match(host) }
	// No stranger can own a name of one word.
	if !strings.ContainsAny(host, ".:") || n.known.match(host) || slices.ContainsFunc(v.Action.Holds, isService) {
		return true
	}
	if v.recalls(namedHosts, host) {
		return true
	}
	settings := strings.Join(v.config.Env, "\n")
	for _, path := range v.settingsFiles() {
		settings += "\n" + v.personsText(path)
	}
	named := namesHost(settings, host) || n.hasKeyFor(host, settings) || v.wasCommitted(host)
	if named {
		v.note(namedHosts, host, true)
	}
	return named
}

// settingsFiles returns the files in which the person may have named a host, or put a key.
func (v *View) settingsFiles() []string {
	paths := slices.Concat(v.known().network().namedIn, v.gitConfigs())
	for _, folder := range slices.Concat(v.roots(), v.packages()) {
		paths = append(paths, v.secretsIn(folder)...)
	}
	for _, held := range v.Action.Holds {
		if filepath.IsAbs(held.Source) && v.MayBeSecret(held.Source) && !v.recalls(secretCopies, held.Source) && !strings.Contains(held.Source, "history") {
			paths = append(paths, held.Source)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// personsText returns a file as it was before the session changed it: the agent cannot make a host known.
func (v *View) personsText(path string) string {
	if before, changed := recall[string](v.Machine, personsTexts, path); changed {
		return before
	}
	return v.texts.Get(path, func(path string) string {
		text, _ := files.ReadText(path)
		return text
	})
}

func (v *View) keepPersonsText(p *namedPath) {
	namesHosts := p.tags.Any(secrecy) || strings.HasSuffix(p.path, "config") && slices.Contains(v.gitConfigs(), p.path) || slices.Contains(v.known().network().namedIn, p.path)
	if namesHosts && !v.recalls(personsTexts, p.path) {
		text, _ := files.ReadText(p.path)
		v.note(personsTexts, p.path, text)
	}
}

// namesHost reports whether text has a host as a whole, and not as the end or the start of a longer name.
func namesHost(text, host string) bool {
	text = strings.ToLower(text)
	inName := func(c byte) bool { return c == '-' || c == '_' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }
	for from := 0; ; {
		at := strings.Index(text[from:], host)
		if at < 0 {
			return false
		}
		before, after := " "+text[max(from+at-1, 0):from+at], text[from+at+len(host):min(from+at+len(host)+2, len(text))]+"  "
		last := before[len(before)-1]
		if !inName(last) && last != '.' && !inName(after[0]) && (after[0] != '.' || !inName(after[1])) {
			return true
		}
		from += at + 1
	}
}

// hasKeyFor reports whether some NAME=value lines set a variable of the service at a host.
func (n *network) hasKeyFor(host, settings string) bool {
	for _, service := range n.Services {
		if !compileHosts(service.Hosts).match(host) {
			continue
		}
		variables := compileHosts(service.Variables)
		for line := range strings.Lines(strings.ToLower(settings)) {
			name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
			if value != "" && !strings.HasPrefix(name, "#") && variables.match(strings.TrimSpace(name)) {
				return true
			}
		}
	}
	return false
}

func (m *Machine) findCommits() map[string]string {
	commits := map[string]string{}
	for _, root := range m.roots() {
		if found := m.repos.Find(root); found != nil && found.Top != "" && !m.holdsHome(found.Top) {
			commits[found.Top] = found.Ref("HEAD")
		}
	}
	return commits
}

// wasCommitted reports whether what was committed when the session began names a host.
func (v *View) wasCommitted(host string) bool {
	for top, commit := range v.firstCommits() {
		named, asked := v.committedTexts.Load(commit + " " + host)
		if found := v.repos.At(top); !asked && found != nil && v.Slow() {
			named = namesHost(v.committedLines(found, commit, host), host)
			v.committedTexts.Store(commit+" "+host, named)
		}
		if named == true {
			return true
		}
	}
	return false
}

// committedLines returns the lines of a commit that hold some text, which goes to git on its input since it may be a secret.
func (v *View) committedLines(in *repo.Repo, commit, text string) string {
	const searchDeadline = 30 * time.Second // giving up would ask
	if commit == "" {
		return ""
	}
	lines, _ := in.GitWithin(searchDeadline, text, "grep", "--no-color", "--no-textconv", "-hIF", "-f", "-", commit, "--")
	return lines
}
