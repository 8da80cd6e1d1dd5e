package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A completionTree is the tree that gcloud ships for shell completion.
type completionTree struct {
	Commands map[string]completionTree `json:"commands"`
	Flags    map[string]any            `json:"flags"`
}

func surveyGcloud(tool string) (*command, string, error) {
	file, err := installed(tool, "data/cli/gcloud_completions.py")
	if err != nil {
		return nil, "", err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, "", err
	}
	var tree completionTree
	_, literal, _ := bytes.Cut(text, []byte("STATIC_COMPLETION_CLI_TREE ="))
	if err := json.Unmarshal(literal, &tree); err != nil {
		return nil, "", err
	}
	root := &command{}
	tree.addTo(root, nil)
	number, err := os.ReadFile(filepath.Join(file, "../../../VERSION"))
	return root, "gcloud " + strings.TrimSpace(string(number)), err
}

// addTo merges the release tracks, in which a command means the same.
// Flags are kept where they decide which word is an operand: before the verb, and among files to copy.
func (t completionTree) addTo(c *command, path []string) {
	if path == nil || path[0] == "storage" && slices.Contains([]string{"cp", "mv", "rsync"}, path[len(path)-1]) {
		for name, kind := range t.Flags {
			if kind != "bool" {
				c.flags = append(c.flags, name+"=")
			} else if name != "--help" && name != "--version" {
				c.flags = append(c.flags, name)
			}
		}
	}
	for word, below := range t.Commands {
		if path == nil && slices.Contains([]string{"alpha", "beta", "preview"}, word) {
			c.alias(word, "")
			below.addTo(c, nil)
		} else {
			below.addTo(c.at(word), append(slices.Clip(path), word))
		}
	}
}
