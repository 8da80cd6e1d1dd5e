package facts

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"wicket/internal/address"
	"wicket/internal/files"
	"wicket/rules/argv"
)

func globMatches(pattern, name string) bool { return argv.Match(strings.ToLower(pattern), name) }

// nameMatches reports whether one of patterns is a whole word of name or, if it has a star, matches all of it.
func nameMatches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.Contains(pattern, "*") {
			return globMatches(pattern, name)
		}
		pattern = strings.ToLower(pattern)
		for from := 0; pattern != ""; {
			at := strings.Index(name[from:], pattern)
			if at < 0 {
				break
			}
			start, end := from+at, from+at+len(pattern)
			if (start == 0 || !unicode.IsLetter(rune(name[start-1]))) && (end == len(name) || !unicode.IsLetter(rune(name[end]))) {
				return true
			}
			from = start + 1
		}
		return false
	})
}

// IsProduction reports whether a host, URL, context or other name is production.
// Of a web address only the host counts; of a database's, also the database's name.
func (m *Machine) IsProduction(name string) bool {
	names := &m.knowledge().Production
	host, port := address.HostPort(name)
	if slices.ContainsFunc(names.Hosts, func(listed string) bool {
		listedHost, listedPort := address.HostPort(listed)
		return globMatches(listedHost, host) && (listedPort == "" || port == "" || listedPort == port)
	}) {
		return true
	}
	if scheme, rest, isURL := strings.Cut(name, "://"); isURL {
		if m.IsLocal(name) {
			return false
		}
		name = host
		if !strings.HasPrefix(scheme, "http") && !strings.HasPrefix(scheme, "ws") {
			rest, _, _ = strings.Cut(rest, "?")
			_, database, _ := strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "/")
			name += "/" + database
		}
	}
	name = address.Canonical(name)
	return nameMatches(names.Patterns, name) && !nameMatches(names.Except, name)
}

// IsLocal reports whether a host, URL or context is on this machine.
func (m *Machine) IsLocal(name string) bool {
	host, _ := address.HostPort(name)
	if host == "" || host == "." || host == ".." {
		return name != ""
	}
	if ip, err := netip.ParseAddr(host); err == nil && (ip.Unmap().IsLoopback() || ip.IsUnspecified()) {
		return true
	}
	scheme, _, _ := strings.Cut(name, ":")
	if scheme == "file" || scheme == "unix" || strings.HasPrefix(scheme, "sqlite") {
		return true
	}
	return slices.ContainsFunc(m.knowledge().Production.Local, func(pattern string) bool {
		// kind-* is a context; kind-x.example.com is not.
		return globMatches(pattern, host) && (strings.Contains(pattern, ".") || !strings.Contains(host, "."))
	})
}

// IsSharedBranch reports whether others build on, or deploy from, a branch of this name.
func (m *Machine) IsSharedBranch(name string) bool {
	return slices.ContainsFunc(m.knowledge().Production.Branches, func(pattern string) bool { return globMatches(pattern, strings.ToLower(name)) })
}

func (m *Machine) nameTags(names ...string) Tags {
	switch {
	case slices.ContainsFunc(names, m.IsProduction):
		return Production
	case m.IsLocal(names[0]):
		return Local
	}
	return 0
}

// ProductionHosts returns the production hosts named in the rules, in env and in the
// project's .env files, as host:port where the port is known. Nil stands for the session's environment.
func (m *Machine) ProductionHosts(env []string) []string {
	if env == nil {
		env = m.config.Env
	}
	hosts := slices.Clone(m.knowledge().Production.Hosts)
	consider := func(key, value string) {
		if !isAddress(key, value) || !m.IsProduction(value) {
			return
		}
		if host, port := address.HostPort(value); port != "" {
			hosts = append(hosts, net.JoinHostPort(host, port))
		} else if host != "" {
			hosts = append(hosts, host)
		}
	}
	for _, entry := range env {
		key, value, _ := strings.Cut(entry, "=")
		consider(key, value)
	}
	for _, root := range m.roots() {
		for _, file := range m.secretsIn(root) {
			if name := files.Base(file); strings.Contains(name, ".env") && !isTemplate(name) {
				for _, entry := range m.dotenvAt(file) {
					consider(entry.Key, entry.Value)
				}
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func isTemplate(name string) bool {
	return nameMatches([]string{"example", "sample", "template", "dist"}, name)
}

// isAddress reports whether a variable holds the address of one of the project's own services.
// Proxies, package registries and model endpoints carry everyone's work, whatever they are called.
func isAddress(key, value string) bool {
	if !strings.Contains(value, "://") && !strings.HasSuffix(key, "HOST") && !strings.HasSuffix(key, "_ADDR") && !strings.HasSuffix(key, "_DSN") {
		return false
	}
	key = strings.ToUpper(key)
	return !slices.ContainsFunc([]string{
		"PROXY", "REGISTR", "INDEX", "MIRROR", "SUMDB", "CONDA", "RUSTUP", "MAVEN", "OTEL_",
		"ANTHROPIC", "CLAUDE", "OPENAI", "OPENROUTER", "CODEX", "GEMINI", "VERTEX", "BEDROCK", "OLLAMA", "LLM",
	}, func(word string) bool { return strings.Contains(key, word) })
}
