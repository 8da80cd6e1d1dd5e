package inline

import (
	"embed"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed libraries/*.toml
var libraryFiles embed.FS

// A library is what is known of one language: its syntax and its calls.
// libraries/README.md describes the tables.
type library struct {
	Syntax  syntax
	Aliases map[string]string
	Call    []entry

	byName   map[string]*entry
	prefixes []string // names that end in *
}

type syntax struct {
	Comments     [][2]string       // what opens and what closes each kind
	Signs        map[string]string // the language's spelling of a common operator
	Sigils       string            // may start a name
	Interpolates string            // what brings code into a double-quoted string
	Heredoc      string            // what opens one
	Quoting      string            // "perl" or "ruby": their quote-like operators
	Patterns     bool              // /…/ is a regular expression
	Indents      bool              // blocks go by indentation, and strings are Python's
	Semicolons   bool              // a line's end ends nothing
	BareCalls    bool              // a call needs no parentheses
	Redirects    bool              // print takes > and |, and neighbouring values join
}

// An entry says what some calls do. Its strings other than Names, Does and Returns are forms: see call.fill.
type entry struct {
	Names     string
	Property  bool // it acts without being called
	Does      string
	On        string
	To        string
	Mode      string
	Recursive string
	Command   string
	Returns   string
	Text      string
}

var libraries sync.Map // language → func() *library

// libraryFor returns the library for a language or an interpreter's name, or nil.
func libraryFor(program string) *library {
	var language string
	switch name := strings.TrimRight(path.Base(program), "0123456789."); name {
	case "python", "pypy", "ipython":
		language = "python"
	case "node", "nodejs", "javascript", "typescript", "bun", "deno", "tsx", "ts-node", "zx":
		language = "node"
	case "awk", "gawk", "mawk", "nawk":
		language = "awk"
	case "perl", "ruby", "php":
		language = name
	default:
		return nil
	}
	load, _ := libraries.LoadOrStore(language, sync.OnceValue(func() *library { return decodeLibrary(language) }))
	return load.(func() *library)()
}

func decodeLibrary(language string) *library {
	lib := &library{byName: map[string]*entry{}}
	meta, err := toml.DecodeFS(libraryFiles, "libraries/"+language+".toml", lib)
	if err != nil || len(meta.Undecoded()) > 0 {
		panic(fmt.Sprintf("the built-in table for %s is broken: %v %v", language, err, meta.Undecoded()))
	}
	for i := range lib.Call {
		for name := range strings.FieldsSeq(lib.Call[i].Names) {
			lib.byName[name] = &lib.Call[i]
			if prefix, ok := strings.CutSuffix(name, "*"); ok {
				lib.prefixes = append(lib.prefixes, prefix)
			}
		}
	}
	return lib
}

// find returns the entry for a dotted name: its own, else one for its start, else one for any object's method.
func (lib *library) find(name string) *entry {
	if found := lib.byName[name]; found != nil {
		return found
	}
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return nil
	}
	for _, prefix := range lib.prefixes {
		if strings.HasPrefix(name, prefix) {
			return lib.byName[prefix+"*"]
		}
	}
	return lib.byName["*"+name[dot:]]
}

// canonical returns the name that the tables use for a module.
func (lib *library) canonical(name string) string {
	if alias, ok := lib.Aliases[name]; ok {
		return alias
	}
	return name
}
