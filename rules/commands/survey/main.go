// Survey writes trees.tsv from the tools that are on PATH, and from kinds.toml. Run it in rules/commands:
//
//	go run ./survey [-botocore DIR] [-answers DIR] [TOOL…]
//
// The lines of other tools stay as they are. Tools run only to print their help, with an empty home and no network.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"wicket/rules/argv"
)

// A command is a command or a group, as its tool defines it.
type command struct {
	below   map[string]*command
	aliases map[string]string
	flags   []string
	runs    bool // it is a group that does something by itself

	readOnly   bool // its definition says so
	showsLogin bool // its output has a credential in it
}

func (c *command) at(path ...string) *command {
	for _, word := range path {
		if c.below == nil {
			c.below = map[string]*command{}
		}
		if c.below[word] == nil {
			c.below[word] = &command{}
		}
		c = c.below[word]
	}
	return c
}

func (c *command) alias(word, verb string) {
	if c.aliases == nil {
		c.aliases = map[string]string{}
	}
	c.aliases[word] = verb
}

var botocore = flag.String("botocore", "", "the `folder` of a botocore package that is newer than the one inside aws")

// surveys return a tool's tree and the versions that it came from.
var surveys = map[string]func(tool string) (*command, string, error){
	"aws": surveyAWS, "gcloud": surveyGcloud, "az": surveyAzure, "terraform": surveyTerraform,
	"kubectl": surveyCobra, "helm": surveyCobra, "docker": surveyCobra, "gh": surveyCobra, "glab": surveyCobra,
}

func main() {
	flag.Parse()
	tools := flag.Args()
	if len(tools) == 0 {
		tools = slices.Sorted(maps.Keys(surveys))
	}
	for _, tool := range tools {
		if err := update("trees.tsv", tool); err != nil {
			log.Fatalf("%s: %v", tool, err)
		}
	}
}

func update(file, tool string) error {
	if surveys[tool] == nil {
		return fmt.Errorf("there is no survey of it, only of %q", slices.Sorted(maps.Keys(surveys)))
	}
	sorter, err := kindsOf(tool)
	if err != nil {
		return err
	}
	root, versions, err := surveys[tool](tool)
	if err != nil {
		return err
	}
	if len(root.below) == 0 {
		return errors.New("it lists no commands")
	}
	rows := append(sorter.rows(tool, root), "# "+tool+": "+versions+"\n")
	for _, pattern := range sorter.unused() {
		log.Printf("%s: %q in kinds.toml matches no command", tool, pattern)
	}
	old, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	for row := range strings.Lines(string(old)) {
		name := strings.TrimPrefix(row, "# ")
		if name[:strings.IndexAny(name, " :\t\n")] != tool {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return os.WriteFile(file, []byte(strings.Join(rows, "")), 0o644)
}

// rows returns the lines of c and of all that is below it.
func (s *sorter) rows(path string, c *command) (rows []string) {
	var aliases []string
	verbs := map[argv.Kind][]string{}
	for _, word := range slices.Sorted(maps.Keys(c.aliases)) {
		if c.below[word] == nil {
			aliases = append(aliases, word+"="+c.aliases[word])
		}
	}
	for _, verb := range slices.Sorted(maps.Keys(c.below)) {
		_, words, _ := strings.Cut(path+" "+verb, " ")
		kind := s.kind(words, c.below[verb])
		verbs[kind] = append(verbs[kind], verb)
		rows = append(rows, s.rows(path+" "+verb, c.below[verb])...)
	}
	columns := []string{path, strings.Join(slices.Compact(slices.Sorted(slices.Values(c.flags))), " "), spaced(aliases)}
	for _, kind := range argv.Kinds {
		columns = append(columns, spaced(verbs[kind]))
	}
	if cmp.Or(columns[1:]...) == "" {
		return rows
	}
	return append(rows, strings.TrimRight(strings.Join(columns, "\t"), "\t")+"\n")
}

func spaced(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return " " + strings.Join(words, " ") + " "
}
