package shell

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// These print from no line but those that their first pattern matches.
var (
	sedPicker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:/([^/]+)/p|s/([^/]+)/[^/]*/g?p)$`) })
	awkPicker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/([^/]+)/ *(?:\{ *print(?: \$\w+)? *;? *\})?$`) })
)

// LinePicker returns the pattern by which grep, sed or awk chooses the only lines that it prints from, or nil.
func LinePicker(args []string) (pattern *regexp.Regexp, inverted bool) {
	if len(args) < 2 || !Known(strings.Join(args, "")) {
		return nil, false
	}
	name := filepath.Base(args[0])
	words := slices.DeleteFunc(slices.Clone(args[1:]), func(word string) bool { return strings.HasPrefix(word, "--color") })
	opts, operands := getopt(words, map[bool]string{true: "F", false: "em"}[strings.HasSuffix(name, "awk")])
	program, hasProgram := opts['e']
	if !hasProgram && len(operands) > 0 {
		program = operands[0]
	}
	switch name {
	case "grep", "egrep", "fgrep", "rg":
		if name == "rg" && opts.has('r') || strings.Contains(program, "\n") || !opts.only("eEFPivwxsnNhHomraI") {
			return nil, false
		}
		if opts.has('P') {
			opts['E'] = ""
		}
		return grepPattern(name, opts, strings.ReplaceAll(program, `\K`, "")), opts.has('v')
	case "sed":
		if found := sedPicker().FindStringSubmatch(program); found != nil && opts.has('n') && opts.only("neE") {
			return grepPattern("grep", opts, found[1]+found[2]), false
		}
	case "awk", "gawk", "mawk":
		if found := awkPicker().FindStringSubmatch(program); found != nil && opts.only("F") {
			return grepPattern("egrep", nil, found[1]), false
		}
	}
	return nil, false
}
