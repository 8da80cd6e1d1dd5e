package git

import (
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"wicket/internal/action"
	"wicket/rules/facts"
)

const (
	readingVerbs = "annotate archive blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry count-objects describe " +
		"diff diff-files diff-index diff-tree for-each-ref fsck grep help log ls-files ls-remote ls-tree merge-base merge-tree name-rev " +
		"patch-id range-diff request-pull rev-list rev-parse shortlog show show-branch show-index show-ref status var " +
		"verify-commit verify-pack verify-tag version whatchanged"
	// An alias cannot take the name of a verb.
	changingVerbs = "add am apply bisect branch checkout cherry-pick clean clone commit config fetch gc init merge mv notes pull push " +
		"rebase reflog remote reset restore revert rm stash submodule switch tag update-ref worktree"
)

func (c *command) asksForHelp() bool {
	return c.verb == "" || len(c.words) > 0 && (c.words[0] == "--help" || c.words[0] == "-h" && len(c.words) == 1)
}

// ReadsOnly reports whether `git args...`, with aliases expanded, changes nothing.
func ReadsOnly(args []string) bool {
	c := parse("/", nil, args)
	return c.asksForHelp() || c.readsOnly()
}

func (c *command) readsOnly() bool {
	first := c.operand(0)
	switch c.verb {
	case "branch":
		return !c.has("-d", "-D", "--delete", "-m", "-M", "--move", "-c", "-C", "--copy", "-u", "--set-upstream-to", "--unset-upstream", "--edit-description", "-f", "--force") &&
			(first == "" || c.has("-l", "--list", "-a", "-r", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at"))
	case "tag":
		return !c.has("-d", "--delete") && (first == "" || c.has("-l", "--list", "-n", "-v", "--verify", "--contains", "--merged", "--no-merged", "--points-at"))
	case "stash", "worktree", "notes", "sparse-checkout":
		return first == "list" || first == "show"
	case "remote":
		return first == "" || first == "show" || first == "get-url"
	case "reflog":
		return !among(first, "expire delete drop") && !unknown(first)
	case "submodule":
		return first == "" || first == "status" || first == "summary"
	case "lfs":
		return among(first, "ls-files status env version logs")
	case "bisect":
		return among(first, "log visualize view terms")
	case "config":
		return c.readsConfig()
	case "symbolic-ref":
		return len(c.all()) == 1 && !c.has("-d", "--delete")
	case "hash-object":
		return !c.has("-w")
	case "apply":
		return c.has("--check", "--stat", "--numstat", "--summary") && !c.has("--apply")
	case "clean", "push", "rm", "mv", "add", "prune":
		return c.has("-n", "--dry-run")
	case "commit", "fetch":
		return c.has("--dry-run")
	}
	return among(c.verb, readingVerbs)
}

// show adds the files that a reading command prints from outside the repository's history, or writes its output to.
func (c *command) show() {
	if !strings.HasPrefix(c.dir, "/") {
		return
	}
	var shown []string
	use := facts.Prints
	switch {
	case c.verb == "diff" && (c.has("--no-index") || slices.Contains(c.all(), "/dev/null")) && !c.has("--stat", "--quiet", "--name-only"):
		shown = c.all()
	case c.verb == "grep" && c.has("--no-index", "--no-exclude-standard") && !c.has("-q", "-l", "-c"):
		shown, use = c.all(), facts.Searches
	}
	for _, word := range shown {
		c.apply(action.Effect{Op: action.Read, Target: c.path(word), Recursive: true}, use)
	}
	for name, value := range c.flags {
		if value != "" && (name == "--output" || name == "-o" && c.verb == "archive") {
			c.apply(action.Effect{Op: action.Overwrite, Target: c.path(value)}, facts.Unstated)
		}
	}
}

// Expand replaces aliases in args. Where git would hand text to a shell (a "!"
// alias, rebase --exec, submodule foreach, bisect run), it returns that too,
// to be judged as a script.
func Expand(view *facts.View, dir string, env, args []string) (expanded []string, scripts []string) {
	c := parse(dir, env, args)
	for depth := 0; depth < 16 && c.verb != "" && !among(c.verb, readingVerbs) && !among(c.verb, changingVerbs); depth++ {
		c.open(view)
		alias := c.config().Get("alias." + strings.ToLower(c.verb))
		if script, ok := strings.CutPrefix(alias, "!"); ok {
			script += " " + quote(c.words)
			if c.repo != nil && c.repo.Top != "" {
				script = "cd " + action.Quote([]string{c.repo.Top}) + "; " + script
			}
			return args, []string{script}
		}
		words, err := shellwords.Parse(alias)
		if err != nil || len(words) == 0 {
			break
		}
		args = slices.Concat(args[:len(args)-len(c.words)-1], words, c.words)
		c = parse(dir, env, args)
	}
	switch {
	case c.verb == "rebase":
		scripts = c.values("-x", "--exec")
	case c.verb == "bisect" && c.operand(0) == "run":
		scripts = []string{quote(c.words[slices.Index(c.words, "run")+1:])}
	case c.verb == "submodule" && c.operand(0) == "foreach":
		c.open(view)
		words := c.words[slices.Index(c.words, "foreach")+1:]
		for len(words) > 0 && strings.HasPrefix(words[0], "-") {
			words = words[1:]
		}
		for _, sub := range c.submodules(nil) {
			scripts = append(scripts, "cd "+action.Quote([]string{sub.Top})+"; "+strings.Join(words, " "))
		}
	}
	return args, slices.DeleteFunc(scripts, func(script string) bool { return unknown(script) })
}

// quote writes words for a shell, in which the unknown ones stay unknown.
func quote(words []string) string {
	return strings.ReplaceAll(action.Quote(words), Unknown, `"$(unknown)"`)
}
