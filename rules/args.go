package rules

import (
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

type flagTable map[string]*flagSpec

func compileFlags(texts []string) (flagTable, error) {
	table := flagTable{}
	for _, text := range texts {
		spec := &flagSpec{attached: strings.HasSuffix(text, "=?")}
		if !spec.attached {
			spec.values = len(text) - len(strings.TrimRight(text, "="))
		}
		for spelling := range strings.SplitSeq(strings.TrimSuffix(text, "=?"), "|") {
			if spelling = strings.TrimRight(spelling, "="); len(spelling) < 2 || spelling[0] != '-' {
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
	styleGNU    = "gnu"
	styleGetopt = "getopt"
	styleGo     = "go"
	stylePosix  = "posix"
	styleTar    = "tar"
)

// A flag is one flag of a command.
type flag struct {
	name    string
	spec    *flagSpec // nil if the program's description lacks it
	letters string    // of an undescribed cluster such as -rf
	value   string    // for an undescribed flag, what may be its value
	valued  bool
	joined  bool // the value came after an =
	next    int  // the index of the first word after it
}

type operand struct {
	text  string
	index int
	loose bool // it follows an undescribed flag, and may be its value
}

// arguments are a command's words after its name, sorted into flags and operands.
type arguments struct {
	raw      []string
	flags    []flag
	operands []operand
	env      []string
	style    string
	anyOrder bool
	tables   []flagTable // the last that knows a flag describes it
}

func (a *arguments) lookup(name string) *flagSpec {
	for _, table := range slices.Backward(a.tables) {
		spec := table[name]
		if spec == nil && a.style == styleGo {
			if spec = table["-"+name]; spec == nil {
				spec = table[name[1:]]
			}
		}
		if spec != nil {
			return spec
		}
	}
	if a.style != styleGetopt || len(name) < 3 || name[1] != '-' {
		return nil
	}
	var abbreviated *flagSpec
	for _, table := range a.tables {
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

// parse sorts the words. Flags end at operand number stop, if it is not 0.
func (a *arguments) parse(stop int) {
	a.flags, a.operands = a.flags[:0], a.operands[:0]
	if a.style == stylePosix {
		stop = 1
	}
	ended, loose := false, false
	for i := 0; i < len(a.raw); i++ {
		word := a.raw[i]
		switch {
		case word == "--" && !ended:
			ended, loose = true, false
		case i == 0 && a.style == styleTar && !strings.HasPrefix(word, "-"):
			for _, letter := range word {
				i = a.add("-"+string(letter), "", false, i)
			}
		case ended || len(word) < 2 || word[0] != '-':
			a.operands = append(a.operands, operand{word, i, loose})
			ended, loose = ended || len(a.operands) == stop, false
		default:
			i = a.flagWord(word, i)
			last := &a.flags[len(a.flags)-1]
			loose = last.spec == nil && !last.joined
		}
	}
}

// flagWord reads the flags of word i, and returns the last word that they use.
func (a *arguments) flagWord(word string, i int) int {
	name, value, joined := strings.Cut(word, "=")
	if word[1] == '-' || a.style == styleGo || len(name) <= 2 && a.lookup(name) == nil || len(name) > 2 && a.lookup(name) != nil {
		return a.add(name, value, joined, i)
	}
	whole := flag{name: name, value: value, valued: joined, joined: joined, next: i + 1}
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
			a.flags = append(a.flags, whole)
		}
		rest := word[at+1:]
		return a.add(letter, strings.TrimPrefix(rest, "="), rest != "", i)
	}
	if whole.letters != "" || !isAlphanumeric(word[1]) {
		if !joined && i+1 < len(a.raw) {
			whole.value, whole.valued = a.raw[i+1], true
		}
		a.flags = append(a.flags, whole)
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

func (a *arguments) add(name, value string, joined bool, i int) int {
	f := flag{name: name, spec: a.lookup(name), value: value, valued: joined, joined: joined}
	if !joined && i+1 < len(a.raw) && (f.spec == nil || f.spec.values > 0) {
		f.value, f.valued = a.raw[i+1], true
		if f.spec != nil {
			i = min(i+f.spec.values, len(a.raw)-1)
		}
	}
	f.next = i + 1
	a.flags = append(a.flags, f)
	return i
}

// is reports whether f is the flag that a pattern or selector names, and gives its value.
func (a *arguments) is(f *flag, name string) (value string, ok bool) {
	same := func(spelling string) bool {
		if a.style == styleGo {
			return matchOne(strings.TrimLeft(name, "-"), strings.TrimLeft(spelling, "-"))
		}
		return matchOne(name, spelling)
	}
	if f.spec != nil {
		return f.value, slices.ContainsFunc(f.spec.spellings, same)
	}
	if same(f.name) {
		return f.value, true
	}
	if at := strings.IndexByte(f.letters, name[len(name)-1]); at >= 0 && len(name) == 2 && a.lookup(name) == nil {
		if attached := a.raw[f.next-1][at+2:]; attached != "" {
			return attached, true
		}
		return f.value, true
	}
	return "", false
}

// values returns the value of each use of a flag.
func (a *arguments) values(name string) []string {
	var values []string
	for i := range a.flags {
		if value, ok := a.is(&a.flags[i], name); ok && (a.flags[i].valued || value != "") {
			values = append(values, value)
		}
	}
	return values
}

func (a *arguments) has(name string) bool {
	return flagTest{name: name}.holds(a)
}

// asksForHelp reports whether the command only prints its usage or version.
func (a *arguments) asksForHelp() bool {
	for i := range a.flags {
		f := &a.flags[i]
		last := f.next == len(a.raw) && !f.valued
		if f.name == "--help" || f.name == "-help" || last && (f.name == "-h" && f.spec == nil || f.name == "--version" && len(a.operands) == 0) {
			return true
		}
	}
	return len(a.operands) > 0 && a.raw[0] == "help" && !a.anyOrder
}
