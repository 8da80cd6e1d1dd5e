package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	flagLine      = regexp.MustCompile(`(?m)^ +(?:(-\w),? +)?(--\w[\w.-]*)(.*(?:\n\t.*)?)`)
	aliasLines    = regexp.MustCompile(`(?im)^aliases:?\n *(.*)`)
	listsCommands = regexp.MustCompile(`(?im)^[\w ()]*commands[\w ()]*:? *$`)
	completion    = regexp.MustCompile(`(?m)^([a-z][\w-]*)\t`)
)

// A cobraTool is asked for its commands through its shell completion, and for their flags through its help.
type cobraTool struct {
	name   string
	probed map[string]string // what follows a flag's name in a description, by its line of help
}

func surveyCobra(tool string) (*command, string, error) {
	asks := [][]string{{tool, "--version"}}
	switch tool {
	case "kubectl":
		asks = [][]string{{tool, "version", "--client"}}
	case "helm":
		asks = [][]string{{tool, "version"}}
	case "docker":
		for _, plugin := range dockerPlugins {
			asks = append(asks, []string{plugin, "version"})
		}
	}
	var versions []string
	for _, words := range asks {
		found, err := version(words...)
		if err != nil {
			return nil, "", err
		}
		versions = append(versions, found)
	}
	root := &command{}
	err := (&cobraTool{tool, map[string]string{}}).describe(root, &command{}, nil, nil)
	return root, strings.Join(versions, ", "), err
}

func (t *cobraTool) ask(parts ...[]string) (string, error) {
	return offline(append([]string{t.name}, slices.Concat(parts...)...)...)
}

func (t *cobraTool) describe(c, parent *command, path, inherited []string) error {
	help, helpErr := t.ask(path, []string{"--help"})
	var offered string
	var offerErr error
	if listsCommands.MatchString(help) {
		offered, offerErr = t.ask([]string{"__complete"}, path, []string{""})
	}
	options := ""
	if path == nil && t.name == "kubectl" { // its help leaves them out
		options, _ = t.ask([]string{"options"})
	}
	if err := errors.Join(helpErr, offerErr, t.addFlags(c, path, help+options, inherited)); err != nil {
		return err
	}
	addAliases(parent, append([]string{t.name}, path...), help)
	// A group with a flag that it does not hand down has a use of its own.
	for _, described := range parent.flags {
		_, long, _ := strings.Cut(strings.TrimSuffix(described, "="), "--")
		parent.runs = parent.runs || !strings.Contains(help, "--"+long)
	}
	for _, match := range completion.FindAllStringSubmatch(offered, -1) {
		// A command's operands are offered too, but only its subcommands are listed in its help.
		listed := regexp.MustCompile(`(?m)^ {2,4}` + match[1] + `[:*]?( |$)`).MatchString(help)
		if !listed || match[1] == "help" || slices.Contains(path[max(len(path)-1, 0):], match[1]) {
			continue
		}
		if err := t.describe(c.at(match[1]), c, append(slices.Clip(path), match[1]), slices.Concat(inherited, c.flags)); err != nil {
			return err
		}
	}
	return nil
}

// addFlags leaves out the value of each flag, to see whether the tool misses it. Help texts do not always say.
func (t *cobraTool) addFlags(c *command, path []string, help string, inherited []string) error {
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		short, long := match[1], match[2]
		if long == "--help" || long == "--version" && path == nil {
			continue
		}
		key := long + strings.Join(strings.Fields(match[3]), " ")
		if _, done := t.probed[key]; !done {
			answer, err := t.ask(path, []string{"--help", long})
			if err != nil {
				return err
			}
			switch answer = strings.ToLower(answer); {
			case strings.Contains(answer, "flag needs an argument"):
				t.probed[key] = "="
			case strings.Contains(answer, "unknown flag"): // a line of prose
				continue
			default:
				t.probed[key] = ""
			}
		}
		described := strings.TrimPrefix(short+"|"+long, "|") + t.probed[key]
		if !slices.Contains(inherited, described) {
			c.flags = append(c.flags, described)
		}
	}
	return nil
}

// addAliases reads "list, ls" as well as "gh pr ls". An alias in another group is that group's command.
func addAliases(parent *command, words []string, help string) {
	group, verb := strings.Join(words[:len(words)-1], " ")+" ", words[len(words)-1]
	for _, match := range aliasLines.FindAllStringSubmatch(help, 1) {
		for alias := range strings.SplitSeq(match[1], ",") {
			alias = strings.TrimPrefix(strings.TrimSpace(alias), group)
			if alias != verb && alias != "" && !strings.Contains(alias, " ") {
				parent.alias(alias, verb)
			}
		}
	}
}
