package repo

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/mattn/go-shellwords"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A Setting is one line of git configuration. Key is as Key returns it.
type Setting struct{ Key, Value string }

// A Config is git configuration, in the order that git reads it.
type Config []Setting

// Key returns a key in its one spelling: only the subsection keeps its case.
func Key(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return strings.ToLower(key)
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

// Get returns the last value of key, or "".
func (c Config) Get(key string) string {
	for i := len(c) - 1; i >= 0; i-- {
		if c[i].Key == key {
			return c[i].Value
		}
	}
	return ""
}

// All returns every value of key.
func (c Config) All(key string) []string {
	var values []string
	for _, setting := range c {
		if setting.Key == key {
			values = append(values, setting.Value)
		}
	}
	return values
}

// True reports whether key is set to one of git's words for true.
func (c Config) True(key string) bool {
	switch strings.ToLower(c.Get(key)) {
	case "true", "yes", "on", "1":
		return true
	}
	return false
}

// Config returns the system's, the user's and the repository's configuration.
func (r *Repo) Config() Config { return r.ConfigIn(r.configFiles()...) }

// ConfigFor returns the configuration of a git that has this environment, and these settings from its command line.
func (r *Repo) ConfigFor(env []string, given Config) Config {
	if action.Getenv(env, "HOME") != "" {
		own, reader := *r, *r.reader
		own.reader, reader.env = &reader, env
		r = &own
	}
	return r.withIncludes(r.configFiles(), append(configOfEnvironment(env), given...))
}

// configOfEnvironment reads GIT_CONFIG_COUNT's variables, and then the one in which git hands -c on to its children.
func configOfEnvironment(env []string) (config Config) {
	count, _ := strconv.Atoi(action.Getenv(env, "GIT_CONFIG_COUNT"))
	for i := range min(count, len(env)) {
		n := strconv.Itoa(i)
		config = append(config, Setting{Key(action.Getenv(env, "GIT_CONFIG_KEY_"+n)), action.Getenv(env, "GIT_CONFIG_VALUE_"+n)})
	}
	if handed := action.Getenv(env, "GIT_CONFIG_PARAMETERS"); handed != "" {
		pairs, _ := shellwords.Parse(handed)
		for _, pair := range pairs {
			key, value, given := strings.Cut(pair, "=")
			if !given {
				value = "true"
			}
			config = append(config, Setting{Key(key), value})
		}
	}
	return config
}

func (r *Repo) configFiles() (files []string) {
	if env := r.reader.env; action.Getenv(env, "GIT_CONFIG_NOSYSTEM") == "" {
		files = append(files, cmp.Or(action.Getenv(env, "GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	files = append(files, r.UserConfigFiles()...)
	if r.GitDir != "" {
		files = append(files, r.Common+"/config", r.GitDir+"/config.worktree")
	}
	return files
}

// UserConfigFiles returns the files of the user's own configuration. Git writes to the last.
func (r *Repo) UserConfigFiles() []string {
	if file := action.Getenv(r.reader.env, "GIT_CONFIG_GLOBAL"); file != "" {
		return []string{file}
	}
	return []string{r.reader.userFile("config"), r.reader.expandHome("~/.gitconfig")}
}

// ConfigIn returns the configuration in files and in those that they include.
func (r *Repo) ConfigIn(files ...string) Config { return r.withIncludes(files, nil) }

// withIncludes reads twice where an include depends on the remotes, since a later file may name them.
func (r *Repo) withIncludes(files []string, last Config) Config {
	config := r.readAll(files, last, nil)
	if !slices.ContainsFunc(config, func(s Setting) bool { return strings.HasPrefix(s.Key, "includeif.hasconfig:") }) {
		return config
	}
	var remotes []string
	for _, s := range config {
		if strings.HasPrefix(s.Key, "remote.") && strings.HasSuffix(s.Key, ".url") {
			remotes = append(remotes, s.Value)
		}
	}
	return r.readAll(files, last, remotes)
}

func (r *Repo) readAll(files []string, last Config, remotes []string) (config Config) {
	budget := 64 // files may include each other
	var take func(settings Config, file string)
	take = func(settings Config, file string) {
		for _, setting := range settings {
			config = append(config, setting)
			if budget > 0 && r.includes(setting.Key, file, remotes) {
				budget--
				included := relativeTo(filepath.Dir(file), r.reader.expandHome(setting.Value))
				take(r.reader.configs.Get(included, loadConfig), included)
			}
		}
	}
	for _, file := range files {
		take(r.reader.configs.Get(file, loadConfig), file)
	}
	take(last, "/")
	return config
}

func (r *Repo) includes(key, file string, remotes []string) bool {
	condition, ok := strings.CutPrefix(key, "includeif.")
	if !ok || !strings.HasSuffix(key, ".path") {
		return key == "include.path"
	}
	kind, pattern, _ := strings.Cut(strings.TrimSuffix(condition, ".path"), ":")
	if url, ok := strings.CutPrefix(pattern, "remote.*.url:"); ok && kind == "hasconfig" {
		return slices.ContainsFunc(remotes, func(remote string) bool { return doublestar.MatchUnvalidated(url, remote) })
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if kind == "onbranch" {
		return doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(firstLine(r.GitDir+"/HEAD"), "ref: refs/heads/"))
	}
	if rest, ok := strings.CutPrefix(pattern, "./"); ok {
		pattern = files.Join(filepath.Dir(file), rest)
	} else if pattern = r.reader.expandHome(pattern); !filepath.IsAbs(pattern) {
		pattern = "/**/" + pattern
	}
	return kind == "gitdir" && doublestar.MatchUnvalidated(pattern, r.GitDir) ||
		kind == "gitdir/i" && doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(r.GitDir))
}

func (r *Reader) userFile(name string) string {
	return cmp.Or(action.Getenv(r.env, "XDG_CONFIG_HOME"), r.expandHome("~/.config")) + "/git/" + name
}

func (r *Reader) expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return files.Join(action.Getenv(r.env, "HOME"), rest)
	}
	return path
}

func loadConfig(path string) Config {
	text, _ := files.ReadText(path)
	return ParseConfig(text)
}

// ParseConfig reads the syntax of git-config(1), and so that of most INI files.
func ParseConfig(text string) Config {
	var config Config
	section := ""
	for {
		text = strings.TrimLeft(text, " \t\n")
		if text == "" {
			return config
		}
		switch text[0] {
		case '#', ';':
			_, text, _ = strings.Cut(text, "\n")
		case '[':
			section, text = parseSection(text[1:])
		default:
			end := strings.IndexAny(text, "=\n#;")
			if end < 0 {
				end = len(text)
			}
			name, value := strings.ToLower(strings.TrimSpace(text[:end])), "true"
			text = text[end:]
			if strings.HasPrefix(text, "=") {
				value, text = parseValue(text[1:])
			}
			config = append(config, Setting{section + "." + name, value})
		}
	}
}

func parseSection(text string) (section, rest string) {
	end := strings.IndexAny(text, "\"]\n")
	if end < 0 {
		return "", ""
	}
	section, rest = strings.ToLower(strings.TrimSpace(text[:end])), text[end+1:]
	if text[end] != '"' {
		return section, rest
	}
	var sub []byte
	i := 0
	for ; i < len(rest) && rest[i] != '"'; i++ {
		if rest[i] == '\\' && i+1 < len(rest) {
			i++
		}
		sub = append(sub, rest[i])
	}
	_, rest, _ = strings.Cut(rest[i:], "]")
	return section + "." + string(sub), rest
}

func parseValue(text string) (value, rest string) {
	var out []byte
	quoted, kept := false, 0 // kept excludes trailing space outside quotes
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' || !quoted && (c == '#' || c == ';'):
			return string(out[:kept]), text[i:]
		case c == '"':
			quoted, kept = !quoted, len(out)
		case c == '\\' && i+1 < len(text):
			i++
			if escape := strings.IndexByte("ntb", text[i]); escape >= 0 {
				out = append(out, "\n\t\b"[escape])
			} else if text[i] != '\n' {
				out = append(out, text[i])
			}
			kept = len(out)
		case quoted || c != ' ' && c != '\t':
			out = append(out, c)
			kept = len(out)
		case len(out) > 0:
			out = append(out, c)
		}
	}
	return string(out[:kept]), ""
}
