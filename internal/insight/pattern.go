package insight

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"wicket/rules"
)

// A Matcher reports whether a rule's pattern matches a command. It runs nothing.
type Matcher func(pattern, command string) bool

// TryRules returns a Matcher that loads each pattern as a rule, with the command
// as its example, from a file in a scratch folder. So what is suggested will load.
func TryRules(scratch string) Matcher {
	file := filepath.Join(scratch, "trial.toml")
	return func(pattern, command string) bool {
		var text bytes.Buffer
		err := toml.NewEncoder(&text).Encode(map[string][]map[string]any{"rule": {{
			"id": "learned.trial", "match": pattern, "level": "L2", "reason": "A trial.",
			"examples": map[string][]string{"matches": {command}},
		}}})
		if err != nil || os.WriteFile(file, text.Bytes(), 0o600) != nil {
			return false
		}
		_, err = rules.Open(rules.Options{Dir: scratch, Env: []string{"HOME=" + scratch}, Files: []string{file}})
		return err == nil
	}
}

// anotherOperand makes a command that a narrow pattern must not match.
const anotherOperand = " other"

// literal matches words that mean nothing else, in a shell or in a pattern.
var literal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\pN_./][\pL\pN_./+-]*( [\pL\pN_./@:=+,%-]+)*$`)
})

// spell writes the narrowest pattern for a command. Only the rules know which
// flags take a value or are a cluster, so it tries each spelling on them.
func spell(command string, matches Matcher) (string, bool) {
	if !literal().MatchString(command) || strings.Contains(command, "...") {
		return "", false
	}
	words := strings.Fields(command)
	program := path.Base(words[0])
	parts := []string{program}
	for i := 1; i < len(words); i++ {
		word := words[i]
		switch fits := func(spelling string) bool { return matches(program+" "+spelling, command) }; {
		case len(word) < 2 || word[0] != '-':
		case i+1 < len(words) && fits(word+"="+words[i+1]):
			word, i = word+"="+words[i+1], i+1
		case !fits(word):
			word = "-" + strings.Join(strings.Split(word[1:], ""), " -")
		}
		parts = append(parts, word)
	}
	pattern := strings.Join(parts, " ") + " $"
	return pattern, matches(pattern, command) && !matches(pattern, command+anotherOperand)
}

// hasWordsOf is a quick test that spares the matcher most commands.
func hasWordsOf(command, other string) bool {
	return !slices.ContainsFunc(strings.Fields(other), func(word string) bool {
		return word[0] != '-' && !strings.Contains(command, path.Base(word))
	})
}
