package shell

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Find is a parsed find command. A test that it cannot answer, such as
// -mtime, may go either way, so it finds all that the real one could.
type Find struct {
	Roots   []string
	Deletes bool     // it has -delete
	Writes  []string // the files of -fprint and its kin

	args               []string
	nesting            int
	test               findTest
	commands           [][]string
	minDepth, maxDepth int
	follows, acts      bool
}

// Found is what a Find does to a tree. A part that could not be read is a hole.
type Found struct {
	Printed string
	Deleted []string
	Passed  [][]string // for each of Commands, the paths that replace its {}
}

type findTest func(*findVisit) status

type findVisit struct {
	*Found
	files        FS
	name, actual string // as find spells it, and absolute
	kind         fs.FileMode
	sure, pruned bool // sure: every test so far had an answer
	printed      *strings.Builder
}

// ParseFind reads find's arguments.
func ParseFind(args []string) *Find {
	f := &Find{maxDepth: 1 << 30}
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-x", "-s", "--"}, args[0]) {
		f.follows, args = f.follows || args[0] == "-L" || args[0] == "-H", args[1:]
	}
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "(" && args[0] != "!" {
		f.Roots, args = append(f.Roots, args[0]), args[1:]
	}
	if len(f.Roots) == 0 {
		f.Roots = []string{"."}
	}
	f.args = args
	f.test = f.alternatives()
	if !f.acts {
		f.test = all([]findTest{f.test, printer("\n")}, succeeds)
	}
	return f
}

// Commands returns the commands of -exec and its kin, with {} still in them.
func (f *Find) Commands() [][]string { return f.commands }

func (f *Find) next() string {
	if len(f.args) == 0 {
		return ""
	}
	arg := f.args[0]
	f.args = f.args[1:]
	return arg
}

func (f *Find) alternatives() findTest {
	var alternatives, terms []findTest
	for len(f.args) > 0 {
		arg := f.next()
		if arg == ")" && f.nesting > 0 {
			break
		}
		if arg == "-o" || arg == "-or" || arg == "," {
			alternatives, terms = append(alternatives, all(terms, succeeds)), nil
			continue
		}
		terms = append(terms, f.term(arg))
	}
	return all(append(alternatives, all(terms, succeeds)), fails)
}

// all runs tests for as long as they may give the result goOn.
func all(tests []findTest, goOn status) findTest {
	return func(v *findVisit) status {
		result, sure := goOn, v.sure
		defer func() { v.sure = sure }()
		for _, test := range tests {
			switch test(v) {
			case -goOn:
				return -goOn
			case eitherWay:
				result, v.sure = eitherWay, false
			}
		}
		return result
	}
}

func always(result status) findTest { return func(*findVisit) status { return result } }

func answer(yes bool) status {
	if yes {
		return succeeds
	}
	return fails
}

func printer(end string) findTest {
	return func(v *findVisit) status {
		v.printed.WriteString(v.name + end)
		return succeeds
	}
}

func (f *Find) term(arg string) findTest {
	f.nesting++
	if f.nesting > MaxNesting {
		return always(eitherWay)
	}
	defer func() { f.nesting-- }()
	switch arg {
	case "(":
		return f.alternatives()
	case "!", "-not":
		inner := f.term(f.next())
		return func(v *findVisit) status { return -inner(v) }
	case "-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex":
		return nameTest(arg, f.next())
	case "-type":
		kinds := f.next()
		return func(v *findVisit) status {
			return answer(strings.Contains(kinds, "d") && v.kind.IsDir() || strings.Contains(kinds, "f") && v.kind.IsRegular() ||
				strings.Contains(kinds, "l") && v.kind&fs.ModeSymlink != 0)
		}
	case "-empty":
		return emptyTest
	case "-maxdepth", "-mindepth":
		if depth, err := strconv.Atoi(f.next()); err == nil && arg == "-maxdepth" {
			f.maxDepth = depth
		} else if err == nil {
			f.minDepth = depth
		}
		return always(succeeds)
	case "-prune":
		return func(v *findVisit) status {
			v.pruned = v.pruned || v.sure && !f.Deletes // -delete goes depth first, which defeats -prune
			return succeeds
		}
	case "-a", "-and", "-true", "-depth", "-xdev", "-mount", "-noleaf", "-daystart":
		return always(succeeds)
	case "-false":
		return always(fails)
	}
	if test := f.action(arg); test != nil {
		f.acts = true
		return test
	}
	if len(f.args) > 0 && !slices.Contains([]string{"(", ")", "!"}, f.args[0]) && (!strings.HasPrefix(f.args[0], "-") || strings.ContainsAny(f.args[0], "123456789=")) {
		f.next()
	}
	return always(eitherWay)
}

func (f *Find) action(arg string) findTest {
	switch arg {
	case "-print":
		return printer("\n")
	case "-print0":
		return printer("\x00")
	case "-printf", "-ls":
		if arg == "-printf" {
			f.next()
		}
		return printer(Hole + "\n")
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		f.Writes = append(f.Writes, f.next())
		return always(succeeds)
	case "-delete":
		f.Deletes = true
		return func(v *findVisit) status {
			if !v.kind.IsDir() { // a folder goes only once it is empty
				v.Deleted = append(v.Deleted, v.name)
			}
			return succeeds
		}
	case "-exec", "-execdir", "-ok", "-okdir":
		var command []string
		for len(f.args) > 0 {
			word := f.next()
			if word == ";" || word == "+" && len(command) > 0 && command[len(command)-1] == "{}" {
				break
			}
			command = append(command, word)
		}
		index := len(f.commands)
		f.commands = append(f.commands, command)
		return func(v *findVisit) status {
			v.Passed[index] = append(v.Passed[index], v.name)
			return eitherWay
		}
	}
	return nil
}

func nameTest(test, glob string) findTest {
	if !Known(glob) {
		return always(eitherWay)
	}
	if strings.HasSuffix(test, "regex") {
		pattern, err := regexp.Compile("(?i)^(?:" + glob + "|" + fromBasic(glob) + ")$")
		if err != nil {
			return always(eitherWay)
		}
		return func(v *findVisit) status { return answer(pattern.MatchString(v.name)) }
	}
	// find's * matches a slash too.
	fold := func(text string) string {
		if test[1] == 'i' {
			text = strings.ToLower(text)
		}
		return strings.ReplaceAll(text, "/", "\x00")
	}
	glob = strings.ReplaceAll(fold(glob), "[!", "[^")
	return func(v *findVisit) status {
		name := v.name
		if test == "-name" || test == "-iname" {
			name = path.Base(name)
		}
		matched, _ := path.Match(glob, fold(name))
		return answer(matched)
	}
}

func emptyTest(v *findVisit) status {
	if v.kind.IsDir() {
		entries, err := v.files.ReadDir(v.actual)
		return answer(err == nil && len(entries) == 0)
	}
	info, err := v.files.Lstat(v.actual)
	return answer(err == nil && info.Size() == 0)
}

// Run walks the roots, from the folder dir.
func (f *Find) Run(files FS, dir string) Found {
	found := Found{Passed: make([][]string, len(f.commands))}
	visit := &findVisit{Found: &found, files: files, printed: &strings.Builder{}}
	for _, root := range f.Roots {
		stat := files.Lstat
		if f.follows || strings.HasSuffix(root, "/") {
			stat = files.Stat
		}
		if actual := resolve(dir, root); !Known(actual) {
			f.lose(visit, root)
		} else if info, err := stat(actual); err == nil && !f.walk(visit, root, actual, info.Mode().Type(), 0) {
			f.lose(visit, root)
		}
	}
	found.Printed = visit.printed.String()
	return found
}

// lose stands for anything under a root that could not be searched.
func (f *Find) lose(v *findVisit, root string) {
	name := strings.TrimSuffix(root, "/") + "/" + Hole
	v.printed.WriteString(name + "\n")
	if f.Deletes {
		v.Deleted = append(v.Deleted, name)
	}
	for i := range v.Passed {
		v.Passed[i] = append(v.Passed[i], name)
	}
}

// ErrTooMany is what an FS returns once it will list no more folders.
var ErrTooMany = errors.New("too many files to look through")

func (f *Find) walk(v *findVisit, name, actual string, kind fs.FileMode, depth int) bool {
	if f.follows && kind&fs.ModeSymlink != 0 {
		if info, err := v.files.Stat(actual); err == nil {
			kind = info.Mode().Type()
		}
	}
	v.name, v.actual, v.kind, v.sure, v.pruned = name, actual, kind, true, false
	if depth >= f.minDepth {
		f.test(v)
	}
	if !kind.IsDir() || v.pruned || depth >= f.maxDepth {
		return true
	}
	entries, err := v.files.ReadDir(actual)
	for _, entry := range entries {
		if !f.walk(v, strings.TrimSuffix(name, "/")+"/"+entry.Name(), resolve(actual, entry.Name()), entry.Type(), depth+1) {
			return false
		}
	}
	return !errors.Is(err, ErrTooMany)
}
