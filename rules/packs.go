package rules

import (
	"embed"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

//go:embed packs/*.toml
var packFiles embed.FS

// A block is one [[rule]] or [[program]] table of a built-in pack. Decoding all
// the packs would take tens of milliseconds, so a block is decoded only when a
// program that it names is met.
type block struct {
	path, text string
	key, value string // its name, match, effect or tool
	once       sync.Once
	file       *file
	err        error
}

// decoded panics on a broken block, which the tests rule out.
func (b *block) decoded() *file {
	b.once.Do(func() { b.file, b.err = decode(b.path, []byte(b.text)) })
	if b.err != nil {
		panic(b.err)
	}
	return b.file
}

// packs are the built-in rules, split into blocks.
type packs struct {
	blocks []*block
	rest   []*block // the tables that are neither rules nor programs
	sum    string
}

var builtIn = sync.OnceValue(splitPacks)

func splitPacks() *packs {
	p := &packs{}
	sum := crc32.NewIEEE()
	paths, _ := fs.Glob(packFiles, "packs/*.toml")
	for _, path := range paths {
		text, _ := packFiles.ReadFile(path)
		sum.Write(text)
		p.split("rules/"+path, string(text))
	}
	p.sum = fmt.Sprintf("%08x", sum.Sum32())
	return p
}

func (p *packs) split(path, text string) {
	var rest strings.Builder
	for text != "" {
		end := tableEnd(text)
		table := text[:end]
		text = text[end:]
		if !strings.HasPrefix(table, "[[rule]]") && !strings.HasPrefix(table, "[[program]]") {
			rest.WriteString(table)
			continue
		}
		b := &block{path: path, text: table}
		b.key, b.value = subject(table)
		p.blocks = append(p.blocks, b)
	}
	for line := range strings.Lines(rest.String()) {
		if line[0] != '#' && line[0] != '\n' {
			p.rest = append(p.rest, &block{path: path, text: rest.String()})
			return
		}
	}
}

// tableEnd returns where the next top-level table starts.
func tableEnd(text string) int {
	for end := 0; ; {
		next := strings.Index(text[end:], "\n[")
		if next < 0 {
			return len(text)
		}
		end += next + 1
		if header := strings.TrimLeft(text[end:], "["); !strings.HasPrefix(header, "program.") && !strings.HasPrefix(header, "rule.") {
			return end
		}
	}
}

// subject finds the key that says what a table is about, and the text from its value on.
func subject(table string) (key, value string) {
	isRule := strings.HasPrefix(table, "[[rule]]")
	for rest := table; rest != ""; {
		_, rest, _ = strings.Cut(rest, "\n")
		key = rest[:max(strings.IndexAny(rest, " =\n"), 0)]
		if isRule && (key == "match" || key == "effect" || key == "tool") || !isRule && key == "name" {
			_, value, _ = strings.Cut(rest, "=")
			return key, value
		}
	}
	return "", ""
}

// quoted yields the strings of the TOML string or array that text starts with.
func quoted(text string, yield func(string)) {
	text = strings.TrimLeft(text, " ")
	isArray := strings.HasPrefix(text, "[")
	for text != "" && text[0] != ']' {
		switch quote := text[:1]; quote {
		case "#":
			_, text, _ = strings.Cut(text, "\n")
		case `"`, "'":
			if strings.HasPrefix(text, quote+quote+quote) {
				quote = text[:3]
			}
			end := len(quote)
			for end < len(text) && !strings.HasPrefix(text[end:], quote) {
				if text[end] == '\\' && quote[0] == '"' {
					end++
				}
				end++
			}
			if yield(text[len(quote):min(end, len(text))]); !isArray {
				return
			}
			text = text[min(end+len(quote), len(text)):]
		default:
			text = text[1:]
		}
	}
}

// A nameIndex finds the blocks that are about a program.
type nameIndex struct {
	exact map[string][]int
	wild  []wildName
}

type wildName struct {
	pattern string
	block   int
}

var builtInNames = sync.OnceValue(func() *nameIndex {
	index := &nameIndex{exact: make(map[string][]int, 2048)}
	for i, b := range builtIn().blocks {
		if b.key != "name" && b.key != "match" {
			continue
		}
		quoted(b.value, func(text string) {
			for word := range strings.FieldsSeq(text) {
				if strings.Contains(word, "=") {
					continue
				}
				if index.add(word, i); b.key == "match" {
					break
				}
			}
		})
	}
	return index
})

func (x *nameIndex) add(word string, block int) {
	names := []string{word}
	if strings.Contains(word, "{") {
		names, _ = compileGlob(word)
	}
	for _, name := range names {
		name = name[strings.LastIndexByte(name, '/')+1:]
		if isWild(name) && name != "[" {
			if entry := (wildName{name, block}); !slices.Contains(x.wild, entry) {
				x.wild = append(x.wild, entry)
			}
		} else if list := x.exact[name]; len(list) == 0 || list[len(list)-1] != block {
			x.exact[name] = append(list, block)
		}
	}
}

func (x *nameIndex) blocks(name string) []int {
	found := slices.Clone(x.exact[name])
	for _, entry := range x.wild {
		if matchOne(entry.pattern, name) {
			found = append(found, entry.block)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
