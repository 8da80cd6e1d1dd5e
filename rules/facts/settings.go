package facts

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"wicket/internal/files"
	"wicket/internal/secrets"
	"wicket/rules/shell"
)

// Agents list the names in a .env file, or pick out one setting, to learn what is configured. That shows no secret.

var namePrograms = sync.OnceValue(func() map[string]*regexp.Regexp {
	const letters = `\[(\^=|\^#=|\^=#|(A-Z|a-z|0-9|_|\[:(alnum|alpha|upper):\])+)\]`
	grep := regexp.MustCompile(`^(-[EPh]+ )*-[EPh]*o[EPh]* (-[EPh]+ )*\^(\w|(` + letters + `|\\w)(\*|\\?\+)?)+=?$`)
	sed := regexp.MustCompile(`^((-[Er] )?(-e )?s[/|#]=\.\*|-[Er] (-e )?s[/|#]=\.\+)\$?[/|#][^/|#&\\;]*[/|#]g?$|^-[Er] s/\(=\)\.[*+]\$?/\\1[^/&\\;]*/g?$`)
	awk := regexp.MustCompile(`^-F ?= (!?/[^/]*/ ?|NF ?)?\{ ?print \$1( ?"[^"]*")?;? ?\}$`)
	cut := regexp.MustCompile(`^(-s )?(-d ?= -f ?1|-f ?1 -d ?=)( -s)?$`)
	return map[string]*regexp.Regexp{"cut": cut, "sed": sed, "gsed": sed, "awk": awk, "gawk": awk, "grep": grep, "egrep": grep, "rg": grep}
})

// dropsValues reports whether a command prints only what comes before the "=" of each line, or only counts.
func dropsValues(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	if name := files.Base(argv[0]); name == "wc" || name == "grep" && len(argv) > 1 && onlyCounts(argv[1]) {
		return true
	}
	pattern := namePrograms()[files.Base(argv[0])]
	for end := min(len(argv), 6); pattern != nil && end > 1; end-- {
		if pattern.MatchString(strings.Join(argv[1:end], " ")) {
			return !slices.ContainsFunc(argv[end:], func(word string) bool { return strings.HasPrefix(word, "-") })
		}
	}
	return false
}

// keepsLines reports whether a command prints nothing but whole lines of its input.
func keepsLines(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	flags, ok := map[string]string{"cat": "", "sort": "ur", "uniq": "", "head": "n0123456789", "tail": "n0123456789", "grep": "EFeivwnhHs", "rg": "FeivwnNs"}[files.Base(argv[0])]
	return ok && !slices.ContainsFunc(argv[1:], func(word string) bool { return strings.HasPrefix(word, "-") && strings.Trim(word[1:], flags) != "" })
}

// showsNoSecret reports whether the secrets in a file are dropped, by the actor or further down its pipeline.
func (w *knownActor) showsNoSecret(path string) bool {
	if w.isAgent() {
		return false
	}
	stages := [][]string{w.Argv}
	if w.Consumers != nil {
		stages = append(stages, w.Consumers()...)
	}
	for i, stage := range stages {
		// After the first command, a line's position says nothing of which one it is.
		byPosition := len(stage) > 0 && (files.Base(stage[0]) == "head" || files.Base(stage[0]) == "tail")
		if (i == 0 || !byPosition) && w.view.picksNoSecret(stage, path) {
			return true
		}
		if !keepsLines(stage) {
			return dropsValues(stage) && HasOneSettingALine(path)
		}
	}
	return false
}

var asksForSecret = regexp.MustCompile(`(?i)key|secret|token|pass|credential`)

// picksNoSecret reports whether a command picks some lines of a settings file, and none of those has a secret.
func (v *View) picksNoSecret(argv []string, path string) bool {
	pick := shell.LinePicker(argv)
	if stamp, _ := files.Stat(path); pick == nil || stamp.Size > quickFile && !v.Slow() {
		return false
	}
	known, picked := v.secrets.Of(path), pick(strings.Split(strings.TrimSuffix(secrets.ReadFile(path), "\n"), "\n"))
	mayShow := func(line string) bool { return known.Find([]byte(line), nil) != "" || !isOneSetting(line) }
	// Else the answer to a search for a secret would depend on whether this copy of the project has it yet.
	return known != nil && !slices.ContainsFunc(picked, mayShow) && (len(picked) > 0 || !asksForSecret.MatchString(strings.Join(argv[1:], " ")))
}

// HasOneSettingALine reports whether each line of a file is a comment or NAME=value. A value
// that runs over several lines, or a file of another kind, would pass through whole.
func HasOneSettingALine(path string) bool {
	content, err := files.ReadStart(path, largestRead)
	for line := range strings.Lines(files.Text(content)) {
		if !isOneSetting(line) {
			return false
		}
	}
	return err == nil && len(content) < largestRead
}

func isOneSetting(line string) bool {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return true
	}
	name, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
	value = strings.TrimSpace(value)
	unclosed := value != "" && strings.ContainsAny(value[:1], "\"'`") && !strings.Contains(value[1:], value[:1])
	return ok && !unclosed && !strings.ContainsAny(strings.TrimSpace(name), ` "':/+`)
}
