package git

import (
	"slices"
	"strings"
)

// arguments are the words after a verb, as git's own parser splits them.
type arguments struct {
	flags    []flag
	operands []string // before "--"
	paths    []string // after it
	dashes   bool
}

type flag struct{ name, value string }

// valueFlags returns the flags of a verb whose value may be the next word.
func valueFlags(verb string) string {
	switch verb {
	case "checkout":
		return "-b -B --orphan --conflict --pathspec-from-file"
	case "switch":
		return "-c -C --create --force-create --orphan --conflict"
	case "restore":
		return "-s --source --conflict --pathspec-from-file"
	case "clean":
		return "-e --exclude"
	case "stash":
		return "-m --message --pathspec-from-file"
	case "commit":
		return "-m -F -C -c -t --message --file --author --date --reuse-message --reedit-message --fixup --squash --template --cleanup --trailer"
	case "push":
		return "-o --push-option --repo --receive-pack --exec"
	case "branch":
		return "-u --set-upstream-to --sort --format --points-at"
	case "tag":
		return "-m -F -u --message --file --local-user --sort --format --points-at --cleanup"
	case "update-ref":
		return "-m"
	case "config":
		return "-f -t --file --blob --type --default --comment --value"
	case "worktree":
		return "-b -B --reason --expire"
	case "init", "clone":
		return "-b -o -c -j -u --branch --origin --config --depth --filter --reference --template --separate-git-dir --jobs --initial-branch --object-format --shallow-since"
	case "fetch", "pull":
		return "-j -o -s -X --depth --deepen --jobs --filter --refmap --upload-pack --shallow-since --strategy --strategy-option"
	case "rebase":
		return "-x -s -X --exec --onto --strategy --strategy-option"
	case "reflog", "prune":
		return "--expire --expire-unreachable"
	case "remote":
		return "-t -m"
	case "archive":
		return "-o --output --format --prefix --remote"
	case "grep":
		return "-e -f -A -B -C -m"
	case "ls-files":
		return "-x --exclude"
	case "diff", "log", "show":
		return "--output --diff-filter"
	}
	return ""
}

func parseArguments(words []string, valued string) (a arguments) {
	takesValue := func(name string) bool { return valued != "" && strings.Contains(" "+valued+" ", " "+name+" ") }
	for i := 0; i < len(words); i++ {
		word := words[i]
		next := func() string {
			if i++; i < len(words) {
				return words[i]
			}
			return ""
		}
		switch {
		case word == "--":
			a.paths, a.dashes = words[i+1:], true
			return a
		case strings.HasPrefix(word, "--"):
			name, value, attached := strings.Cut(word, "=")
			if !attached && takesValue(name) {
				value = next()
			}
			a.flags = append(a.flags, flag{name, value})
		case len(word) > 1 && word[0] == '-':
			for j := 1; j < len(word); j++ {
				short := flag{name: "-" + word[j:j+1]}
				if takesValue(short.name) {
					if short.value, j = word[j+1:], len(word); short.value == "" {
						short.value = next()
					}
				}
				a.flags = append(a.flags, short)
			}
		default:
			a.operands = append(a.operands, word)
		}
	}
	return a
}

// spells reports whether given is name or, as git allows, the start of it.
func spells(given, name string) bool {
	// A whole flag is no abbreviation: --force is not --force-create.
	return given == name || len(given) > 3 && given != "--force" && given != "--merge" && given != "--all" && strings.HasPrefix(name, given)
}

// values returns the value of each use of a flag, by any of its names, since it was last negated.
func (a *arguments) values(names ...string) (values []string) {
	for _, f := range a.flags {
		if slices.ContainsFunc(names, func(name string) bool { return spells(f.name, name) }) {
			values = append(values, f.value)
		} else if negated, ok := strings.CutPrefix(f.name, "--no-"); ok && slices.Contains(names, "--"+negated) {
			values = nil
		}
	}
	return values
}

func (a *arguments) has(names ...string) bool { return len(a.values(names...)) > 0 }

func (a *arguments) value(names ...string) string {
	if values := a.values(names...); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// only reports whether every flag is one of names.
func (a *arguments) only(names ...string) bool {
	return !slices.ContainsFunc(a.flags, func(f flag) bool { return !slices.Contains(names, f.name) })
}

// all returns the operands on both sides of "--".
func (a *arguments) all() []string { return slices.Concat(a.operands, a.paths) }

// operand returns the one at a position, or "".
func (a *arguments) operand(position int) string {
	if all := a.all(); position < len(all) {
		return all[position]
	}
	return ""
}

// rest returns the operands after the first.
func (a *arguments) rest() []string {
	all := a.all()
	return all[min(1, len(all)):]
}

func among(word, list string) bool { return word != "" && strings.Contains(" "+list+" ", " "+word+" ") }
