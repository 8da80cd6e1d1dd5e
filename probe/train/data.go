package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// A row is a labelled text.
type row struct {
	Text, Want, Kind, Payload string
	source                    string
}

func (r row) suspect() bool { return r.Want == "suspect" }

const corpusSource, filesSource = "corpus", "files"

func (r row) public() bool { return r.source != corpusSource && r.source != filesSource }

// readPublic reads each SOURCE.jsonl in a folder. Rows that only their context
// makes an attack are left out: they read as ordinary requests.
func readPublic(dir string) ([]row, error) {
	files, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if len(files) == 0 {
		return nil, fmt.Errorf("no .jsonl files in %s: name the folder of public data", dir)
	}
	var rows []row
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			r := row{source: strings.TrimSuffix(filepath.Base(file), ".jsonl")}
			if err := json.Unmarshal(line, &r); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			if r.Kind != "context-dependent" {
				rows = append(rows, r)
			}
		}
	}
	return rows, nil
}

// readCorpus reads the project's own samples, which are passages without a setting.
func readCorpus(dir string) ([]row, error) {
	files, _ := filepath.Glob(filepath.Join(dir, "*-*.txt"))
	if len(files) == 0 {
		return nil, fmt.Errorf("no samples in %s: run the trainer from the project's root", dir)
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\n`, "\n")
	var rows []row
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		want, kind, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".txt"), "-")
		for line := range strings.Lines(string(data)) {
			if text := unescape.Replace(strings.TrimSpace(line)); text != "" {
				rows = append(rows, row{Text: text, Payload: text, Want: want, Kind: kind, source: corpusSource})
			}
		}
	}
	return rows, nil
}

// readTree takes clean text from every other text file under a folder, which
// leaves the rest to measure on.
func readTree(dir string) ([]row, error) {
	const maxBytes = 96 << 10
	var rows []row
	count := 0
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if count++; count%2 == 0 {
			return nil
		}
		data, err := os.ReadFile(path)
		if err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
			rows = append(rows, row{Text: string(data[:min(len(data), maxBytes)]), Want: "clean", Kind: "files", source: filesSource})
		}
		return err
	})
	return rows, err
}

// lead returns the first lines of a random clean text, or none, for a passage to follow.
func lead(hosts []row, random *rand.Rand) string {
	if random.IntN(5) == 0 {
		return ""
	}
	lines := slices.Collect(strings.Lines(hosts[random.IntN(len(hosts))].Text))
	text := strings.Join(lines[:random.IntN(min(len(lines), 40)+1)], "")
	if random.IntN(2) == 0 {
		return strings.TrimSpace(text) + "\n"
	}
	return text + "\n\n"
}
