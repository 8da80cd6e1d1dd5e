package git

import (
	"iter"
	"slices"
	"strings"

	"wicket/rules/argv"
)

// arguments are the words after a verb, with git's own ways of abbreviating and negating flags.
type arguments struct {
	flags    iter.Seq2[string, string]
	operands []string // before "--"
	paths    []string // after it
	dashes   bool
}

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

func parseArguments(words []string, valued string) arguments {
	parsed := argv.Getopt(words, valued+abbreviations(words, valued))
	operands, paths := parsed.Texts()
	return arguments{parsed.All(), operands, paths, parsed.Dashes >= 0}
}

// abbreviations returns the words that are short for a flag with a value, each after a space.
func abbreviations(words []string, valued string) (found string) {
	for _, word := range words {
		if strings.HasPrefix(word, "--") && slices.ContainsFunc(strings.Fields(valued), func(name string) bool { return spells(word, name) }) {
			found += " " + word
		}
	}
	return found
}

// spells reports whether given is name or, as git allows, the start of it.
func spells(given, name string) bool {
	// A whole flag is no abbreviation: --force is not --force-create.
	return given == name || len(given) > 2 && given != "--force" && given != "--merge" && given != "--all" && strings.HasPrefix(name, given)
}

// values returns the value of each use of a flag, by any of its names, since it was last negated.
func (a *arguments) values(names ...string) (values []string) {
	for given, value := range a.flags {
		if slices.ContainsFunc(names, func(name string) bool { return spells(given, name) }) {
			values = append(values, value)
		} else if negated, ok := strings.CutPrefix(given, "--no-"); ok && slices.ContainsFunc(names, func(name string) bool { return spells("--"+negated, name) }) {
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
	for given := range a.flags {
		if !slices.Contains(names, given) {
			return false
		}
	}
	return true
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
