package facts

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"wicket/internal/files"
)

// Agents list the names in a .env file to learn what is configured. That shows no secret.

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

// showsOnlyNames reports whether the values in a file are dropped, by the actor or further down its pipeline.
func (w *knownActor) showsOnlyNames(path string) bool {
	stages := [][]string{w.Argv}
	if w.Consumers != nil {
		stages = append(stages, w.Consumers()...)
	}
	last := slices.IndexFunc(stages, func(argv []string) bool { return !keepsLines(argv) })
	return !w.isAgent() && last >= 0 && dropsValues(stages[last]) && hasOneSettingALine(path)
}

// hasOneSettingALine reports whether each line of a file is a comment or NAME=value. A value
// that runs over several lines, or a file of another kind, would pass through whole.
func hasOneSettingALine(path string) bool {
	content, err := files.ReadStart(path, largestRead)
	for line := range strings.Lines(files.Text(content)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		value = strings.TrimSpace(value)
		unclosed := value != "" && strings.ContainsAny(value[:1], "\"'`") && !strings.Contains(value[1:], value[:1])
		if !ok || unclosed || strings.ContainsAny(strings.TrimSpace(name), ` "':/+`) {
			return false
		}
	}
	return err == nil && len(content) < largestRead
}
