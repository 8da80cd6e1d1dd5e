// Package argv reads a command's words: it sorts them into flags and operands, and matches them against patterns.
package argv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A flagSpec describes one flag of a program.
type flagSpec struct {
	spellings []string
	values    int  // how many words it takes
	attached  bool // it takes a value only in the same word
}

// A FlagTable finds a flag by any of its spellings.
type FlagTable map[string]*flagSpec

// CompileFlags reads descriptions such as "-o|--output=".
func CompileFlags(texts []string) (FlagTable, error) {
	table := FlagTable{}
	for _, text := range texts {
		spec := &flagSpec{attached: strings.HasSuffix(text, "=?")}
		if !spec.attached {
			spec.values = len(text) - len(strings.TrimRight(text, "="))
		}
		for spelling := range strings.SplitSeq(strings.TrimSuffix(text, "=?"), "|") {
			spelling = strings.TrimRight(spelling, "=")
			if len(spelling) < 2 || spelling[0] != '-' {
				return nil, fmt.Errorf("flag %q does not start with a dash; write it as -n|--name=", text)
			}
			spec.spellings = append(spec.spellings, spelling)
			table[spelling] = spec
		}
	}
	return table, nil
}

// The ways in which programs read their flags.
const (
	StyleGNU    = "gnu"
	StyleGetopt = "getopt"
	StyleGo     = "go"
	StylePosix  = "posix"
	StyleTar    = "tar"
	styleBare   = "bare" // see Getopt
)

// A Flag is one flag of a command.
type Flag struct {
	name    string
	spec    *flagSpec // nil if the program's description lacks it
	letters string    // of an undescribed cluster such as -rf
	value   string    // for an undescribed flag, what may be its value
	valued  bool
	joined  bool // the value came after an =
	Next    int  // the index of the first word after it
}

// An Operand is a word that is neither a flag nor its value.
type Operand struct {
	Text  string
	Index int
	Loose bool // it follows an undescribed flag, and may be its value
}

// Arguments are a command's words after its name, sorted into flags and operands.
type Arguments struct {
	// Dashes is the index of the "--" that ended the flags, or -1.
	Dashes int
	valued string // for styleBare

	Raw      []string
	Flags    []Flag
	Operands []Operand
	Env      []string
	Style    string
	AnyOrder bool
	Tables   []FlagTable // the last that knows a flag describes it
	Own      []OwnFlags  // come before Tables
	reading  int         // the word that Parse is at

	Kind     Kind
	Named    int    // how many operands name the command of that kind
	NotVerbs uint64 // a bit for each operand that cannot be the verb, for a pattern's ^
}

// OwnFlags are those of a subcommand, which count only after the word that names it.
type OwnFlags struct {
	After int
	Table FlagTable
}

func (a *Arguments) abbreviates() bool { return a.Style == StyleGetopt || a.Style == StyleTar }

func (a *Arguments) find(table FlagTable, name string) *flagSpec {
	spec := table[name]
	if spec == nil && a.Style == StyleGo {
		return cmp.Or(table["-"+name], table[name[1:]])
	}
	return spec
}

func (a *Arguments) lookup(name string) *flagSpec {
	if a.Style == styleBare && (len(name) == 2 || name[1] == '-') {
		if strings.Contains(a.valued, " "+name+" ") {
			return &flagSpec{values: 1}
		}
		return &flagSpec{}
	}
	for _, own := range slices.Backward(a.Own) {
		if spec := a.find(own.Table, name); spec != nil && own.After < a.reading {
			return spec
		}
	}
	for _, table := range slices.Backward(a.Tables) {
		if spec := a.find(table, name); spec != nil {
			return spec
		}
	}
	if !a.abbreviates() || len(name) < 3 || name[1] != '-' {
		return nil
	}
	var abbreviated *flagSpec
	for _, table := range a.Tables {
		for spelling, spec := range table {
			if strings.HasPrefix(spelling, name) {
				if abbreviated != nil && abbreviated != spec {
					return nil
				}
				abbreviated = spec
			}
		}
	}
	return abbreviated
}

// Parse sorts the words. Flags end at operand number stop, if it is not 0.
func (a *Arguments) Parse(stop int) {
	a.Flags, a.Operands, a.Dashes = a.Flags[:0], a.Operands[:0], -1
	if a.Style == StylePosix {
		stop = 1
	}
	ended, loose := false, false
	for i := 0; i < len(a.Raw); i++ {
		word := a.Raw[i]
		a.reading = i
		switch {
		case word == "--" && !ended:
			ended, loose, a.Dashes = true, false, i
		case i == 0 && a.Style == StyleTar && !strings.HasPrefix(word, "-"):
			for _, letter := range word {
				i = a.add("-"+string(letter), "", false, i)
			}
		case ended || len(word) < 2 || word[0] != '-':
			a.Operands = append(a.Operands, Operand{word, i, loose})
			ended, loose = ended || len(a.Operands) == stop, false
		default:
			i = a.flagWord(word, i)
			last := &a.Flags[len(a.Flags)-1]
			loose = last.spec == nil && !last.joined
		}
	}
}

// flagWord reads the flags of word i, and returns the last word that they use.
func (a *Arguments) flagWord(word string, i int) int {
	name, value, joined := strings.Cut(word, "=")
	if word[1] == '-' || a.Style == StyleGo || len(name) <= 2 && a.lookup(name) == nil || len(name) > 2 && a.lookup(name) != nil {
		return a.add(name, value, joined, i)
	}
	whole := Flag{name: name, value: value, valued: joined, joined: joined, Next: i + 1}
	for at := 1; at < len(word) && isAlphanumeric(word[at]); at++ {
		letter := shortFlag(word[at])
		spec := a.lookup(letter)
		if spec == nil {
			whole.letters = word[1 : at+1]
			continue
		}
		if spec.values == 0 && !spec.attached {
			a.add(letter, "", false, i)
			continue
		}
		if whole.letters != "" {
			a.Flags = append(a.Flags, whole)
		}
		rest := word[at+1:]
		if a.Style == styleBare {
			return a.add(letter, rest, rest != "", i)
		}
		return a.add(letter, strings.TrimPrefix(rest, "="), rest != "", i)
	}
	if whole.letters != "" || !isAlphanumeric(word[1]) {
		if !joined && i+1 < len(a.Raw) {
			whole.value, whole.valued = a.Raw[i+1], true
		}
		a.Flags = append(a.Flags, whole)
	}
	return i
}

func isAlphanumeric(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }

// shortFlag returns "-c" without allocating.
func shortFlag(c byte) string {
	const all = "-0-1-2-3-4-5-6-7-8-9-a-b-c-d-e-f-g-h-i-j-k-l-m-n-o-p-q-r-s-t-u-v-w-x-y-z-A-B-C-D-E-F-G-H-I-J-K-L-M-N-O-P-Q-R-S-T-U-V-W-X-Y-Z"
	at := strings.IndexByte(all, c)
	return all[at-1 : at+1]
}

func (a *Arguments) add(name, value string, joined bool, i int) int {
	f := Flag{name: name, spec: a.lookup(name), value: value, valued: joined, joined: joined}
	if !joined && i+1 < len(a.Raw) && (f.spec == nil || f.spec.values > 0) {
		f.value, f.valued = a.Raw[i+1], true
		if f.spec != nil {
			i = min(i+f.spec.values, len(a.Raw)-1)
		}
	}
	f.Next = i + 1
	a.Flags = append(a.Flags, f)
	return i
}

// Is reports whether f is the flag that a pattern or selector names, and gives its value.
func (a *Arguments) Is(f *Flag, name string) (value string, ok bool) {
	same := func(spelling string) bool {
		if a.Style == StyleGo {
			return Match(strings.TrimLeft(name, "-"), strings.TrimLeft(spelling, "-"))
		}
		return Match(name, spelling)
	}
	if f.spec != nil {
		return f.value, same(f.name) || slices.ContainsFunc(f.spec.spellings, same)
	}
	if same(f.name) || a.abbreviates() && len(f.name) > 3 && f.name[1] == '-' && strings.HasPrefix(name, f.name) {
		return f.value, true
	}
	if at := strings.IndexByte(f.letters, name[len(name)-1]); at >= 0 && len(name) == 2 && a.lookup(name) == nil {
		if attached := a.Raw[f.Next-1][at+2:]; attached != "" {
			return attached, true
		}
		return f.value, true
	}
	return "", false
}

// Values returns the value of each use of a flag.
func (a *Arguments) Values(name string) []string {
	var values []string
	for i := range a.Flags {
		if value, ok := a.Is(&a.Flags[i], name); ok && (a.Flags[i].valued || value != "") {
			values = append(values, value)
		}
	}
	return values
}

// Has reports whether a flag is given, by any spelling.
func (a *Arguments) Has(name string) bool {
	return flagTest{name: name}.holds(a)
}

// AsksForHelp reports whether the command only prints its usage or version.
func (a *Arguments) AsksForHelp() bool {
	for i := range a.Flags {
		f := &a.Flags[i]
		last := f.Next == len(a.Raw) && !f.valued
		if f.name == "--help" || f.name == "-help" || last && (f.name == "-h" && f.spec == nil || f.name == "--version" && len(a.Operands) == 0) {
			return true
		}
	}
	return len(a.Operands) > 0 && a.Raw[0] == "help" && !a.AnyOrder
}
