package repo

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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
func (r *Repo) Config() Config {
	var files []string
	if env := r.reader.env; action.Getenv(env, "GIT_CONFIG_NOSYSTEM") == "" {
		files = append(files, cmp.Or(action.Getenv(env, "GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	files = append(files, r.UserConfigFiles()...)
	if r.GitDir != "" {
		files = append(files, r.Common+"/config", r.GitDir+"/config.worktree")
	}
	return r.ConfigIn(files...)
}

// UserConfigFiles returns the files of the user's own configuration. Git writes to the last.
func (r *Repo) UserConfigFiles() []string {
	if file := action.Getenv(r.reader.env, "GIT_CONFIG_GLOBAL"); file != "" {
		return []string{file}
	}
	return []string{r.reader.userFile("config"), r.reader.expandHome("~/.gitconfig")}
}

// ConfigIn returns the configuration in files and in those that they include.
func (r *Repo) ConfigIn(files ...string) Config {
	var config Config
	budget := 64 // files may include each other
	var read func(file string)
	read = func(file string) {
		budget--
		if budget < 0 {
			return
		}
		for _, setting := range r.reader.configs.Get(file, loadConfig) {
			config = append(config, setting)
			if r.includes(setting.Key, file) {
				read(relativeTo(filepath.Dir(file), r.reader.expandHome(setting.Value)))
			}
		}
	}
	for _, file := range files {
		read(file)
	}
	return config
}

func (r *Repo) includes(key, file string) bool {
	condition, ok := strings.CutPrefix(key, "includeif.")
	if !ok || !strings.HasSuffix(key, ".path") {
		return key == "include.path"
	}
	kind, pattern, _ := strings.Cut(strings.TrimSuffix(condition, ".path"), ":")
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
