package rules

import (
	"embed"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/BurntSushi/toml"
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
	b.once.Do(func() {
		b.file = &file{path: b.path, text: withoutExamples(b.text)}
		if _, b.err = toml.Decode(b.file.text, b.file); b.err == nil {
			b.err = b.file.compileTables()
		}
	})
	if b.err != nil {
		panic(b.err)
	}
	return b.file
}

// withoutExamples drops a rule's examples if they come last. Only the tests need them.
func withoutExamples(table string) string {
	at := max(strings.Index(table, "\nexamples"), strings.Index(table, "\n[rule.examples]"))
	if at < 0 {
		return table
	}
	_, after, _ := strings.Cut(table[at+1:], "\n")
	for line := range strings.Lines(after) {
		if line[0] >= 'a' && line[0] <= 'z' && !strings.HasPrefix(line, "matches") && !strings.HasPrefix(line, "passes") {
			return table
		}
	}
	return table[:at+1]
}

// words returns the words of one of the block's keys, without decoding it.
func (b *block) words(key string) (list []string) {
	_, value := findKey(b.text, key)
	quoted(value, func(text string) { list = slices.AppendSeq(list, strings.FieldsSeq(text)) })
	return list
}

// outline returns as much of an effect rule as says that it does not apply, which is the usual case.
func (b *block) outline() *rule {
	r := &rule{ID: b.words("id")[0], Effect: b.words("effect"), whole: b}
	r.when, _ = r.conditions(b.words("when"), "|") // decoding reports a fault
	return r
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
		p.split("rules/"+path, unsafe.String(unsafe.SliceData(text), len(text))) // new memory is most of the cost of starting
	}
	p.sum = fmt.Sprintf("%08x", sum.Sum32())
	return p
}

func (p *packs) split(path, text string) {
	var rest []string
	for text != "" {
		end := tableEnd(text)
		b := &block{path: path, text: text[:end]}
		text = text[end:]
		switch {
		case strings.HasPrefix(b.text, "[[rule]]"):
			b.key, b.value = findKey(b.text, "match", "effect", "tool")
		case strings.HasPrefix(b.text, "[[program]]"):
			b.key, b.value = findKey(b.text, "name")
		case b.text[0] == '[':
			rest = append(rest, b.text)
		}
		if b.key != "" {
			p.blocks = append(p.blocks, b)
		}
	}
	if rest != nil {
		p.rest = append(p.rest, &block{path: path, text: strings.Join(rest, "")})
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

// findKey finds the first of some keys in a table, and the text from its value on.
func findKey(table string, keys ...string) (key, value string) {
	for rest := table; rest != ""; {
		_, rest, _ = strings.Cut(rest, "\n")
		for _, key := range keys {
			if after, ok := strings.CutPrefix(rest, key); ok {
				if value, ok := strings.CutPrefix(strings.TrimLeft(after, " "), "="); ok {
					return key, value
				}
			}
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
			if len(text) > 2 && text[1] == text[0] && text[2] == text[0] {
				quote = text[:3]
			}
			end := closing(text, quote)
			if yield(text[len(quote):end]); !isArray {
				return
			}
			text = text[min(end+len(quote), len(text)):]
		default:
			text = text[1:]
		}
	}
}

// closing returns where the string that text starts with ends.
func closing(text, quote string) int {
	for end := len(quote); ; end++ {
		next := strings.Index(text[end:], quote)
		if next < 0 {
			return len(text)
		}
		end += next
		if backslashes := end - len(strings.TrimRight(text[:end], `\`)); quote[0] != '"' || backslashes%2 == 0 {
			return end
		}
	}
}
