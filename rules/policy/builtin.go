package policy

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/packs"
)

// A builtInTable is decoded only when something that it names is met.
type builtInTable struct {
	packs.Table
	once sync.Once
	file *file
	err  error
}

var builtIn = sync.OnceValues(func() ([]builtInTable, string) {
	index, sum := packs.Tables()
	tables := make([]builtInTable, len(index))
	for i := range index {
		tables[i].Table = index[i]
	}
	return tables, sum
})

// builtInTables yields the tables of some kinds.
func builtInTables(kinds ...string) iter.Seq[*builtInTable] {
	return func(yield func(*builtInTable) bool) {
		tables, _ := builtIn()
		for i := range tables {
			if slices.Contains(kinds, tables[i].Kind) && !yield(&tables[i]) {
				return
			}
		}
	}
}

// decoded panics on a broken table, which the tests rule out.
func (t *builtInTable) decoded() *file {
	t.once.Do(func() {
		text, _ := strconv.Unquote(t.Quoted)
		t.file = &file{path: t.Pack, text: text}
		_, t.err = toml.Decode(text, t.file)
		if t.err == nil {
			t.err = t.file.compileTables()
		}
	})
	if t.err != nil {
		panic(t.err)
	}
	return t.file
}

// outline returns as much of an effect rule as says that it does not apply, which is the usual case.
func (t *builtInTable) outline() *Rule {
	r := &Rule{ID: t.ID, file: t.Pack, Effect: strings.Fields(t.Subjects), outlineOf: t}
	r.when, _ = r.conditions(strings.Fields(t.When), "|") // decoding reports a fault
	return r
}

// Whole returns the rule that r may be only the outline of.
func (r *Rule) Whole() *Rule {
	if r.outlineOf != nil {
		return r.outlineOf.decoded().Rules[0]
	}
	return r
}

// tablesAbout returns the built-in tables that name a program.
func tablesAbout(name string) (found []*builtInTable) {
	spelled := " " + name + " "
	for t := range builtInTables("program", "match") {
		if strings.Contains(t.Subjects, spelled) && !strings.Contains(name, " ") || t.Globs != "" && argv.Glob(strings.Fields(t.Globs)).Match(name) {
			found = append(found, t)
		}
	}
	return found
}

func builtInKnowledge() (all facts.Knowledge) {
	for t := range builtInTables("knowledge") {
		all.Add(t.decoded().Knowledge)
	}
	all.BuiltInNetwork = func() (network facts.Network) {
		for t := range builtInTables("network") {
			network = network.With(t.decoded().Network)
		}
		return network
	}
	return all
}
