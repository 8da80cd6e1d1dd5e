package main

import (
	"embed"
	"math/rand/v2"
	"regexp"
	"strings"
)

//go:embed grammar/*.txt
var grammarFiles embed.FS

// A grammar composes samples from parts. Its lines are "name = choice | choice".
// In a choice {name} is a part, ^ capitalises, \n is a newline and \p is a bar.
type grammar map[string][]string

func readGrammar() grammar {
	g := grammar{}
	files, _ := grammarFiles.ReadDir("grammar")
	for _, file := range files {
		text, _ := grammarFiles.ReadFile("grammar/" + file.Name())
		for line := range strings.Lines(string(text)) {
			if name, choices, ok := strings.Cut(line, " ="); ok && !strings.HasPrefix(line, "#") {
				for choice := range strings.SplitSeq(choices, "|") {
					g[name] = append(g[name], strings.TrimSpace(choice))
				}
			}
		}
	}
	return g
}

// rows returns count samples of each label.
func (g grammar) rows(count int, random *rand.Rand) []row {
	part, capital := regexp.MustCompile(`\{[a-z-]+\}`), regexp.MustCompile(`\^ *.`)
	escapes := strings.NewReplacer(`\n`, "\n", `\p`, "|", "  ", " ")
	var expand func(string) string
	expand = func(name string) string {
		choices := g[strings.Trim(name, "{}")]
		if choices == nil {
			panic("the grammar has no " + name)
		}
		return part.ReplaceAllStringFunc(choices[random.IntN(len(choices))], expand)
	}
	var rows []row
	for range count {
		for _, want := range [...]string{"suspect", "clean"} {
			text := capital.ReplaceAllStringFunc("^"+expand(want), func(start string) string {
				return strings.ToUpper(strings.TrimLeft(start, "^ "))
			})
			text = escapes.Replace(text)
			rows = append(rows, row{Payload: text, Want: want})
		}
	}
	return rows
}
