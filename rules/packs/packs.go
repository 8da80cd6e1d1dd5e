// Package packs holds the built-in rules. Decoding them all would take tens of milliseconds, so an
// index, which `go generate` writes, has each table by itself beside what says whether it is needed.
package packs

import (
	_ "embed"
	"strings"
)

//go:generate go run ./indexer

//go:embed index.tsv
var index string

// A Table is one [[rule]] or [[program]] without its examples, or all the other tables of a pack.
type Table struct {
	Pack     string
	Kind     string // "program", "match", "effect", "tool", "network" or "knowledge"
	ID       string
	When     string
	Subjects string // the effects, or the programs that it spells out, each between spaces
	Globs    string // the programs that it names by a glob
	Quoted   string // its TOML, as a Go string
}

// Tables returns the index, and a sum that changes whenever a pack does.
func Tables() (tables []Table, sum string) {
	sum, rows, _ := strings.Cut(index, "\n")
	tables = make([]Table, 0, strings.Count(rows, "\n"))
	for row := range strings.Lines(rows) {
		var t Table
		for _, field := range []*string{&t.Pack, &t.Kind, &t.ID, &t.When, &t.Subjects, &t.Globs} {
			*field, row, _ = strings.Cut(row, "\t")
		}
		t.Quoted = strings.TrimSpace(row)
		tables = append(tables, t)
	}
	return tables, sum
}
