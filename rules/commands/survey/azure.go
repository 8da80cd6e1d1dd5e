package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
)

//go:embed azure.py
var azureScript string

// surveyAzure needs az in a virtual environment, since only Python can load its command table.
func surveyAzure(tool string) (*command, string, error) {
	python, err := installed(tool, "bin/python")
	if err != nil {
		return nil, "", err
	}
	out, err := offline(python, "-W", "ignore", "-c", azureScript)
	if err != nil {
		return nil, "", err
	}
	var table struct {
		Version         string
		Commands, Flags []string
	}
	if err := json.Unmarshal([]byte(out[strings.LastIndex(out, "\n{")+1:]), &table); err != nil {
		return nil, "", fmt.Errorf("%w, in: %.2000s", err, out)
	}
	root := &command{flags: table.Flags}
	for _, words := range table.Commands {
		root.at(strings.Fields(words)...).runs = true
	}
	return root, "azure-cli " + table.Version, nil
}
