package shell

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// These print from no line but those that their first pattern matches.
var (
	sedPicker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:/([^/]+)/p|s/([^/]+)/[^/]*/g?p)$`) })
	awkPicker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/([^/]+)/ *(?:\{ *print(?: \$\w+)? *;? *\})?$`) })
)

// LinePicker returns what gives the most that grep, sed, awk, head or tail would print of some lines, or nil.
func LinePicker(args []string) func(lines []string) []string {
	if len(args) < 2 || !Known(strings.Join(args, "")) {
		return nil
	}
	name := filepath.Base(args[0])
	if name == "head" || name == "tail" {
		return endPicker(name, args[1:])
	}
	if redact := redaction(name, args[1:]); redact != nil {
		return redact
	}
	pattern, inverted := linePattern(name, args)
	if pattern == nil {
		return nil
	}
	return func(lines []string) []string {
		return slices.DeleteFunc(lines, func(line string) bool { return pattern.MatchString(line) == inverted })
	}
}

// This replaces the rest of each line that it matches, and may keep what a first group took.
var sedRedaction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^s/([^/]+\.[*+])\$?/(\\1)?([^/\\&]*)/g?$`) })

func redaction(name string, args []string) func([]string) []string {
	opts, operands := getopt(args, "e")
	program := cmp.Or(opts['e'], strings.Join(operands[:min(len(operands), 1)], ""))
	found := sedRedaction().FindStringSubmatch(program)
	if name != "sed" || found == nil || !opts.only("eEr") {
		return nil
	}
	pattern := grepPattern(map[bool]string{false: "grep", true: "egrep"}[opts.has('E') || opts.has('r')], nil, found[1])
	if pattern == nil {
		return nil
	}
	replacement := strings.Replace(found[2], `\1`, "${1}", 1) + strings.ReplaceAll(found[3], "$", "$$")
	return func(lines []string) []string {
		for i, line := range lines {
			lines[i] = pattern.ReplaceAllString(line, replacement)
		}
		return lines
	}
}

var lineCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-(?:n ?)?(\d{1,6})( [^-]\S*)*$`) })

func endPicker(name string, args []string) func([]string) []string {
	found := lineCount().FindStringSubmatch(strings.Join(args, " "))
	if found == nil {
		return nil
	}
	count, _ := strconv.Atoi(found[1])
	return func(lines []string) []string {
		if name == "head" {
			return lines[:min(count, len(lines))]
		}
		return lines[max(len(lines)-count, 0):]
	}
}

func linePattern(name string, args []string) (pattern *regexp.Regexp, inverted bool) {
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
