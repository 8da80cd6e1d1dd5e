package lexicon

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWordFilesAreWellFormed(t *testing.T) {
	english, _ := files.ReadFile("words/en.txt")
	if known := Builtin(); len(known.names) > MaxConcepts || len(known.entries) > len(known.slots)/3 {
		t.Fatalf("%d concepts and %d entries outgrow the tables", len(known.names), len(known.entries))
	}
	all, _ := files.ReadDir("words")
	for _, file := range all {
		text, _ := files.ReadFile("words/" + file.Name())
		for line := range strings.Lines(string(text)) {
			terms := strings.Fields(line)
			if len(terms) == 0 || terms[0] == "#" {
				continue
			}
			if !strings.Contains(string(english), "\n"+terms[0]) {
				t.Errorf("%s: en.txt has no concept %s", file.Name(), terms[0])
			}
			for _, term := range terms[1:] {
				stem, isStem := strings.CutSuffix(term, "*")
				if letters := utf8.RuneCountInString(stem); isStem && (letters < MinStem || letters >= MaxStem || len(Spell(nil, stem)) != 1) {
					t.Errorf("%s: %s cannot be a stem", file.Name(), term)
				}
			}
		}
	}
}
