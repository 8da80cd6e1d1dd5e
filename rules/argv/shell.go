package argv

import (
	"path/filepath"
	"slices"
	"strings"
)

var shells = []string{"bash", "sh", "zsh", "dash", "ash", "ksh"}

// IsShell reports whether a program is a shell whose scripts wicket can read.
func IsShell(program string) bool { return slices.Contains(shells, filepath.Base(program)) }

// Dialect names a shell's language as action.Action does.
func Dialect(shell string) string {
	if name := filepath.Base(shell); name == "zsh" {
		return name
	}
	return "bash" // where sh is bash, scripts use more than POSIX has
}

// shellWords reads a shell's own options. It returns the letters among them, and the words after them.
func shellWords(words []string) (letters string, rest []string) {
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--":
			return letters, words[i+1:]
		case word == "--rcfile" || word == "--init-file":
			i++
		case strings.HasPrefix(word, "--") || word == "-":
		case len(word) > 1 && (word[0] == '-' || word[0] == '+'):
			if word[0] == '-' {
				letters += word[1:]
			}
			if strings.ContainsAny(word, "oO") {
				i++
			}
		default:
			return letters, words[i:]
		}
	}
	return letters, nil
}

// Script returns the script of `sh -c SCRIPT`, wherever the flags stand, as in `bash -c -l SCRIPT`.
func Script(program string, words []string) (script string, ok bool) {
	if !IsShell(program) {
		return "", false
	}
	letters, rest := shellWords(words)
	if len(rest) == 0 || !strings.Contains(letters, "c") {
		return "", false
	}
	return rest[0], true
}

// ReadsCommands reports whether a program is a shell that takes its commands from standard input.
func ReadsCommands(program string, words []string) bool {
	letters, rest := shellWords(words)
	if !IsShell(program) || strings.Contains(letters, "c") || slices.Contains(words, "--version") || slices.Contains(words, "--help") {
		return false
	}
	return len(rest) == 0 || strings.Contains(letters, "s") || slices.Contains([]string{"/dev/stdin", "/dev/fd/0", "/dev/tty"}, rest[0])
}
