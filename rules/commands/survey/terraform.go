package main

import (
	"regexp"
	"slices"
	"strings"
)

var (
	terraformVerb = regexp.MustCompile(`(?m)^ {2,4}([a-z][a-z-]*) {2,}[A-Z]`)
	terraformFlag = regexp.MustCompile(`(?m)^  (-[a-z][a-z-]*)(=\S+| ['"A-Z]\S* )?`)
)

func surveyTerraform(tool string) (*command, string, error) {
	versions, err := version(tool, "-version")
	if err != nil {
		return nil, "", err
	}
	root := &command{}
	return root, versions, describeTerraform(root, []string{tool})
}

func describeTerraform(c *command, words []string) error {
	help, err := offline(append(slices.Clip(words), "-help")...)
	if err != nil {
		return err
	}
	for _, match := range terraformFlag.FindAllStringSubmatch(help, -1) {
		switch name, value := match[1], match[2]; {
		case name == "-help", name == "-version":
		case value == "", value == "=true", value == "=false":
			c.flags = append(c.flags, name)
		default:
			c.flags = append(c.flags, name+"=")
		}
	}
	_, listing, _ := strings.Cut(help, "commands:\n")
	for _, match := range terraformVerb.FindAllStringSubmatch(listing, -1) {
		if err := describeTerraform(c.at(match[1]), append(slices.Clip(words), match[1])); err != nil {
			return err
		}
	}
	return nil
}
