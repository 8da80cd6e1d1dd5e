// Indexer writes index.tsv from the packs in the working directory.
package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"wicket/rules/argv"
)

func main() {
	index, err := build(".")
	if err == nil {
		err = os.WriteFile("index.tsv", []byte(index), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

type table = map[string]any

func build(dir string) (string, error) {
	var rows strings.Builder
	paths, _ := filepath.Glob(dir + "/*.toml")
	for _, path := range paths {
		if err := addPack(&rows, path); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	return fmt.Sprintf("%08x\n%s", crc32.ChecksumIEEE([]byte(rows.String())), &rows), nil
}

func addPack(rows *strings.Builder, path string) error {
	var pack table
	if _, err := toml.DecodeFile(path, &pack); err != nil {
		return err
	}
	add := func(content table, columns ...string) error {
		var text strings.Builder
		encoder := toml.NewEncoder(&text)
		encoder.Indent = ""
		err := encoder.Encode(content)
		fmt.Fprintf(rows, "rules/packs/%s\t%s\t%q\n", filepath.Base(path), strings.Join(columns, "\t"), &text)
		return err
	}
	for _, key := range []string{"program", "rule"} {
		tables, _ := pack[key].([]table)
		delete(pack, key)
		for _, t := range tables {
			delete(t, "examples")
			columns, err := describe(t)
			if err = errors.Join(err, add(table{key: []table{t}}, columns...)); err != nil {
				return err
			}
		}
	}
	if network := pack["network"]; network != nil {
		delete(pack, "network")
		if err := add(table{"network": network}, "network", "", "", "", ""); err != nil {
			return err
		}
	}
	if len(pack) == 0 {
		return nil
	}
	return add(pack, "knowledge", "", "", "", "")
}

// describe returns a table's columns, from its kind to its globs.
func describe(t table) (columns []string, err error) {
	phrases := func(key string) (list argv.Phrases) {
		if t[key] != nil {
			err = errors.Join(err, list.UnmarshalTOML(t[key]))
		}
		return list
	}
	words := func(key string) []string { return strings.Fields(strings.Join(phrases(key), " ")) }
	kind, subjects := "program", words("effect")
	for _, key := range []string{"match", "effect", "tool"} {
		if t["id"] != nil && t[key] != nil {
			kind = key
		}
	}
	names, namesErr := argv.CompileEach(words("name"), argv.CompileGlob)
	subjects = append(subjects, slices.Concat(names...)...)
	var patterns argv.Patterns
	var patternsErr error
	if kind == "match" {
		patterns, patternsErr = argv.CompileEach(phrases("match"), argv.CompileCommand)
	}
	var plain, globs []string
	for _, subject := range slices.Compact(slices.Sorted(slices.Values(append(subjects, patterns.Programs()...)))) {
		if argv.IsWild(subject) {
			globs = append(globs, subject)
		} else {
			plain = append(plain, subject)
		}
	}
	join := func(list []string) string { return strings.Join(list, " ") }
	columns = []string{kind, join(words("id")), join(words("when")), " " + join(plain) + " ", join(globs)}
	return columns, errors.Join(err, namesErr, patternsErr)
}
