// Package git works out what a git command would discard, push or show,
// without running it.
package git

import "wicket/rules/facts"

// Consequences returns what `git args...` would do in dir, as outcomes for
// effect rules, and notes in the view what later commands should see. Pass a
// word whose value is not known as Unknown. A command with no outcome is L0 if
// ReadsOnly, else L1.
func Consequences(view *facts.View, dir string, env, args []string) []facts.Outcome { return nil }

// Unknown stands for a word whose value cannot be known yet.
const Unknown = "\x00"

// Expand replaces aliases in args. Where git would hand text to a shell (a "!"
// alias, rebase --exec, submodule foreach, bisect run), it returns that too,
// to be judged as a script.
func Expand(view *facts.View, dir string, env, args []string) (expanded []string, scripts []string) {
	return args, nil
}

// ReadsOnly reports whether `git args...`, with aliases expanded, changes nothing.
func ReadsOnly(args []string) bool { return false }

// Output returns what a listing such as `git diff --name-only`, `git ls-files`,
// `git branch` or `git rev-parse --show-toplevel` would print.
func Output(view *facts.View, dir string, env, args []string) (string, bool) { return "", false }
