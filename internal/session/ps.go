package session

import (
	"regexp"
	"slices"
	"strings"

	"wicket/internal/action"
)

var (
	// The word after one of these names columns or a program, as in `-eo user`, `axo etime` or `-C node`.
	psTakesName = regexp.MustCompile(`^(-?[aAeuwx]*o|-f?C|--format|--sort)$`)
	// After any error ps reads its words again as BSD's, where -e shows the environment. These options go together without one.
	psAgrees  = regexp.MustCompile(`^([efLw]*|[eFLw]*|[elw]*|[eLow]*|fCe|Ce[ow]*)$`)
	psLetters = regexp.MustCompile(`^-?([A-Za-z0-9]*)`)
)

// listsNoEnvironment is true of the system's ps, which opens every process's environment whether or not it is to show it,
// unless its words may ask for that: with BSD's option e, or the column environ.
func listsNoEnvironment(a *action.Action) bool {
	words := a.Actor.Argv
	if !slices.Contains([]string{"/usr/bin/ps", "/bin/ps"}, a.Actor.Program) || len(words) == 0 {
		return false
	}
	for _, name := range []string{"PS_PERSONALITY", "CMD_ENV", "I_WANT_A_BROKEN_PS", "PS_FORMAT"} {
		if a.Getenv(name) != "" {
			return false
		}
	}
	var dashed, bare string
	for i, word := range words[1:] {
		letters := psLetters.FindStringSubmatch(word)[1]
		switch {
		case strings.Contains(word, "env"):
			return false
		case strings.HasPrefix(word, "-") && words[i] != "--sort":
			dashed += letters
		case i == 0 || !psTakesName.MatchString(words[i]):
			bare += letters
		case strings.HasSuffix(words[i], "C") && strings.Contains(word, "e"): // BSD's C takes no name
			dashed += "e"
		}
	}
	return !strings.Contains(dashed+bare, "e") || bare == "" && psAgrees.MatchString(dashed)
}
