package secrets

import (
	"path/filepath"
	"strings"

	"wicket/internal/dotenv"
)

// inFile returns the secrets in the text of a secret file.
func inFile(path, text string) []secret {
	var c collector
	name := filepath.Base(path)
	text = strings.TrimSpace(text)
	c.private = strings.HasPrefix(strings.TrimPrefix(name, "."), "secret")
	switch {
	case name == "environ" && strings.HasPrefix(path, "/proc/"):
		return inEnvironment(strings.Split(text, "\x00"))
	case c.document(name, text):
	case strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".dev.vars"):
		c.dotenv(path, text)
	case strings.HasSuffix(name, "shrc") || strings.HasSuffix(name, "profile") || name == ".zshenv":
		c.variables(dotenv.Parse(text))
	case strings.Contains(name, "history"):
		c.within(name, text)
	case strings.HasSuffix(name, "netrc"):
		c.netrc(name, text)
	case strings.Contains(name, "pgpass"):
		c.pgpass(name, text)
	case strings.HasPrefix(text, "-----BEGIN "):
	case span(text, "_-+/.") == len(strings.TrimRight(text, "=")): // the file is one token
		c.password(name, text, "", "")
	default:
		c.lines(name, text)
	}
	c.privateKeys(name, text)
	return c.found
}

func (c *collector) dotenv(path, text string) {
	c.private = true
	for _, ending := range [...]string{"example", "sample", "template", "dist"} {
		template, _ := dotenv.Read(filepath.Join(filepath.Dir(path), ".env."+ending))
		for _, entry := range template {
			c.markOrdinary(entry.Value)
		}
	}
	// A setting that is commented out often holds the production value.
	var disabled strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") {
			disabled.WriteString(strings.TrimLeft(line, "# "))
		}
	}
	c.variables(append(dotenv.Parse(text), dotenv.Parse(disabled.String())...))
	taken := map[string]bool{}
	for _, s := range c.found {
		taken[s.value] = true
	}
	for s := range tokens(text) { // in a comment, or a line that sets nothing
		if s.name != jwt && !taken[text[s.start:s.end]] {
			c.found = append(c.found, secret{name: s.name, value: text[s.start:s.end]})
		}
	}
}

func (c *collector) netrc(name, text string) {
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		if words[i-1] == "password" {
			c.password(name, strings.Trim(words[i], `"`), "password ", "")
		}
	}
}

// pgpass reads lines of host:port:database:user:password.
func (c *collector) pgpass(name, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if fields := strings.SplitN(line, ":", 5); len(fields) == 5 {
			c.password(name, fields[4], ":"+fields[3]+":", "")
			c.password(name, strings.NewReplacer(`\:`, ":", `\\`, `\`).Replace(fields[4]), "", "")
		}
	}
}

// lines reads what INI, TOML, YAML, XML, npmrc and properties files have in
// common: a name, a separator and a value on one line.
func (c *collector) lines(file, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimLeft(line, " \t-#;:<")
		if registry, rest, ok := strings.Cut(line, "/:"); ok && strings.HasPrefix(registry, "//") {
			line = rest
		}
		if end := strings.IndexAny(line, "=:>"); end > 0 && !strings.HasPrefix(line[end:], "://") {
			value := strings.TrimSpace(line[end+1:])
			lead := line[:strings.LastIndex(line, value)]
			if line[end] == '>' {
				value, _, _ = strings.Cut(value, "</")
			}
			c.setting(strings.Trim(line[:end], " \t\"'"), dotenv.Parse("v="+strings.TrimSuffix(value, ",")).Get("v"), lead)
		} else {
			c.within(file, line)
		}
	}
}
