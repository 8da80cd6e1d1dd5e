package shell

import (
	"strings"
)

// flags holds single-letter flags and their values. The key '-' holds the last long flag.
type flags map[byte]string

func (f flags) has(letter byte) bool {
	_, ok := f[letter]
	return ok
}

// only reports whether every flag is one of letters.
func (f flags) only(letters string) bool {
	for letter := range f {
		if strings.IndexByte(letters, letter) < 0 {
			return false
		}
	}
	return true
}

// getopt splits args into flags and operands. The letters of valued take a value.
func getopt(args []string, valued string) (flags, []string) {
	found := flags{}
	var rest []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return found, append(rest, args[i+1:]...)
		case strings.HasPrefix(arg, "--"):
			found['-'] = arg[2:]
		case len(arg) < 2 || arg[0] != '-':
			rest = append(rest, arg)
		default:
			for at := 1; at < len(arg); at++ {
				letter, value := arg[at], ""
				if strings.IndexByte(valued, letter) >= 0 {
					if value, at = arg[at+1:], len(arg); value == "" && i+1 < len(args) {
						i++
						value = args[i]
					}
					if found.has(letter) {
						found['+'] = "" // a repeated flag: the earlier value is lost
					}
				}
				found[letter] = value
			}
		}
	}
	return found, rest
}
