package shell

import (
	"slices"
	"strings"

	"wicket/rules/argv"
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
	parsed, found := argv.Getopt(args, strings.TrimSuffix(strings.ReplaceAll(valued, "", " -"), " -")), flags{}
	for name, value := range parsed.All() {
		letter := name[1]
		if letter == '-' {
			value = strings.TrimSuffix(name[2:]+"="+value, "=")
		} else if found.has(letter) && strings.IndexByte(valued, letter) >= 0 {
			found['+'] = "" // a repeated flag: the earlier value is lost
		}
		found[letter] = value
	}
	return found, slices.Concat(parsed.Texts())
}
