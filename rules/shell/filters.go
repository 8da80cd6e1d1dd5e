package shell

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// filter returns the output of the text tools that stand between a listing and
// its use. One that picks lines by position is taken to keep them all, since
// the order is not known.
func (r *Reader) filter(files FS, name string, cmd *Command) (string, bool) {
	valued := ""
	switch name {
	case "grep", "egrep", "fgrep", "rg", "sed":
		valued = "e"
	case "head", "tail":
		valued = "n"
	case "sort":
		valued = "kt"
	case "cut":
		valued = "dfc"
	case "awk":
		valued = "F"
	case "uniq", "tac", "shuf", "tr", "base64", "xxd", "rev":
	default:
		return "", false
	}
	opts, words := getopt(cmd.Args[1:], valued)
	if !Known(strings.Join(cmd.Args, "")) {
		return "", false
	}
	program, hasProgram := opts['e']
	if !hasProgram && (valued == "e" || name == "awk") && len(words) > 0 {
		program, words = words[0], words[1:]
	}
	if len(words) == 0 || name == "tr" {
		if list := cmd.Stdin.String(); strings.HasPrefix(list, processes) {
			return pickProcesses(name, opts, program, list), true
		}
	}
	if name == "tr" {
		return tr(opts, words, cmd.Stdin.String())
	}
	if valued == "e" && name != "sed" && opts.has('l') {
		return r.grepFiles(files, name, cmd, opts, program, words)
	}
	text := r.inputs(files, cmd, words).String()
	if !Known(text) || len(words) == 0 && !cmd.Piped {
		return "", false
	}
	switch name {
	case "head", "tail", "sort", "uniq", "tac", "shuf":
		return text, opts.only("0123456789nruVktfz")
	case "grep", "egrep", "fgrep", "rg":
		pattern := grepPattern(name, opts, program)
		if pattern == nil || !opts.only("eEFivwxs") || len(words) > 1 {
			return "", false
		}
		return unlines(slices.DeleteFunc(lines(text), func(line string) bool { return pattern.MatchString(line) == opts.has('v') })), true
	case "sed":
		return sed(opts, program, text)
	case "cut":
		return cut(opts, text)
	case "awk":
		column, ok := strings.CutPrefix(strings.NewReplacer(" ", "", ";", "").Replace(program), "{print$")
		n, err := strconv.Atoi(strings.TrimSuffix(column, "}"))
		if column == "NF}" {
			n, err = -1, nil
		}
		return columns(text, opts['F'], n), ok && err == nil && opts.only("F") && len(opts['F']) <= 1
	}
	return decode(name, opts, text)
}

func grepPattern(name string, opts flags, text string) *regexp.Regexp {
	if name == "fgrep" || opts.has('F') {
		text = regexp.QuoteMeta(text)
	} else if name == "grep" && !opts.has('E') {
		text = fromBasic(text)
	}
	if opts.has('x') {
		text = "^(?:" + text + ")$"
	} else if opts.has('w') {
		text = `\b(?:` + text + `)\b`
	}
	if opts.has('i') {
		text = "(?i)" + text
	}
	pattern, _ := regexp.Compile("(?m)" + text)
	return pattern
}

// fromBasic rewrites a basic regular expression, in which a backslash makes these letters special.
func fromBasic(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		escaped := text[i] == '\\' && i+1 < len(text)
		if escaped {
			i++
		}
		if special := strings.IndexByte("|(){}+?", text[i]) >= 0; special != escaped {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// maxSearched bounds the files that `grep -l` is followed through.
const maxSearched = 2000

func (r *Reader) grepFiles(files FS, name string, cmd *Command, opts flags, text string, roots []string) (string, bool) {
	pattern := grepPattern(name, opts, text)
	glob, narrowed := strings.CutPrefix(opts['-'], "include=")
	if pattern == nil || !opts.only("elrREFiwsI-") || opts.has('-') && !narrowed && !strings.HasPrefix(opts['-'], "exclude") {
		return "", false
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	narrowed = narrowed && strings.Count(strings.Join(cmd.Args, " "), "--include") == 1
	paths := lines(ParseFind(slices.Concat(roots, []string{"-name", ".git", "-prune", "-o", "-type", "f", "-print"})).Run(files, cmd.Dir).Printed)
	if len(paths) > maxSearched {
		return "", false
	}
	return unlines(slices.DeleteFunc(paths, func(path string) bool {
		if included, _ := filepath.Match(glob, filepath.Base(path)); narrowed && !included {
			return true
		}
		content := r.Content(files, cmd.Path(path)).String()
		return Known(content) && !pattern.MatchString(content)
	})), true
}

// sed follows one substitution whose replacement is plain text.
func sed(opts flags, program, text string) (string, bool) {
	if len(program) < 4 || program[0] != 's' || !opts.only("eEr") {
		return "", false
	}
	parts := strings.Split(program[2:], program[1:2])
	if len(parts) != 3 || strings.ContainsAny(parts[1], `\&`) || strings.Trim(parts[2], "g") != "" || len(text)*len(parts[1]) > maxValue {
		return "", false
	}
	if !opts.has('E') && !opts.has('r') {
		parts[0] = fromBasic(parts[0])
	}
	pattern, err := regexp.Compile(parts[0])
	if err != nil {
		return "", false
	}
	list := lines(text)
	for i, line := range list {
		if parts[2] == "g" {
			list[i] = pattern.ReplaceAllLiteralString(line, parts[1])
		} else if at := pattern.FindStringIndex(line); at != nil {
			list[i] = line[:at[0]] + parts[1] + line[at[1]:]
		}
	}
	return unlines(list), true
}

func cut(opts flags, text string) (string, bool) {
	if from, ok := strings.CutSuffix(opts['c'], "-"); ok {
		n, err := strconv.Atoi(from)
		list := lines(text)
		for i, line := range list {
			list[i] = line[min(max(n-1, 0), len(line)):]
		}
		return unlines(list), err == nil
	}
	n, err := strconv.Atoi(opts['f'])
	return columns(text, cmp.Or(opts['d'], "\t"), n), err == nil && opts.only("df")
}

// columns returns column n of each line: 0 is the whole line and -1 the last column.
func columns(text, separator string, n int) string {
	list := lines(text)
	for i, line := range list {
		cells := strings.Fields(line)
		if separator != "" {
			cells = strings.Split(line, separator)
		}
		switch {
		case n < 0 && len(cells) > 0:
			list[i] = cells[len(cells)-1]
		case n > len(cells):
			list[i] = ""
		case n > 0:
			list[i] = cells[n-1]
		}
	}
	return unlines(list)
}

func tr(opts flags, sets []string, text string) (string, bool) {
	deletes := opts.has('d')
	if !opts.only("d") || len(sets) == 0 || deletes != (len(sets) == 1) || strings.Contains(strings.Join(sets, ""), "[") {
		return "", false
	}
	from, to := letters(sets[0]), letters(sets[len(sets)-1])
	return strings.Map(func(r rune) rune {
		switch i := slices.Index(from, r); {
		case i < 0 || len(to) == 0:
			return r
		case deletes:
			return -1
		default:
			return to[min(i, len(to)-1)]
		}
	}, text), len(from) <= 256
}

// letters spells out a set of tr's, with its ASCII ranges.
func letters(set string) []rune {
	var all []rune
	written := []rune(strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\000`, "\x00", `\0`, "\x00").Replace(set))
	for i := 0; i < len(written) && len(all) <= 256; i++ {
		if written[i] != '-' || i == 0 || i == len(written)-1 || written[i+1] > '~' {
			all = append(all, written[i])
			continue
		}
		for r := written[i-1] + 1; r < written[i+1]; r++ {
			all = append(all, r)
		}
	}
	return all
}
