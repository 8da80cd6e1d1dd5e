package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// state is one shell process. Its subshells share it, and undo their changes.
type state struct {
	*Reader
	frame
	host      Host
	zsh       bool
	source    string // the text that positions refer to
	name      string
	inherited []string

	vars     map[string]expand.Variable
	trail    []binding // earlier values, for undoing
	locals   []binding // what the running functions' locals hide
	optional []string  // variables that the word being expanded tests for being set

	functions map[string]function
	calling   []activeFunction
	aliases   map[string]string
	traps     []string

	stage   *syntax.Stmt // of a pipeline, about to be followed
	pipedTo []*syntax.BinaryCmd

	stdin    *input    // nil for the tool call's own
	stdout   *[]Stream // nil unless something reads it
	forks    int       // how many pipelines and background jobs enclose this
	skipped  bool
	unlisted bool // a glob ran out of folders that it may list
	exits    int
}

// frame is the part of a shell's state, other than variables, that a subshell cannot change.
type frame struct {
	dir     string
	stayed  string // where the shell really is, after a cd that must fail
	dirs    []string
	env     []string
	params  []string
	options options
}

type options struct{ errExit, allExport, noGlob, dotGlob, nullGlob, globStar bool }

type binding struct {
	name  string
	value expand.Variable
	bound bool
}

type function struct {
	body   *syntax.Stmt
	source string
}

type activeFunction struct {
	name  string
	forks int
}

// input is a stream that `read` takes lines from.
type input struct {
	Stream
	taken int
}

func (in *input) rest() Stream {
	if in.taken == 0 {
		return in.Stream
	}
	return Text(in.String()[in.taken:])
}

func scalar(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func array(values []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: values}
}

// Get implements expand.Environ. A variable that nothing sets is a hole, since
// the user's profile may set it.
func (s *state) Get(name string) expand.Variable {
	if value, ok := s.vars[name]; ok {
		return value
	}
	switch name {
	case "@", "*":
		return array(append([]string{}, s.params...))
	case "#":
		return scalar(strconv.Itoa(len(s.params)))
	case "0", "BASH_SOURCE":
		return scalar(s.name)
	case "PWD":
		return scalar(s.dir)
	case "IFS":
		return scalar(" \t\n")
	case "RANDOM", "$", "!", "?", "_", "PPID", "BASHPID", "OLDPWD":
		return scalar(Hole)
	}
	if name != "" && name[0] >= '1' && name[0] <= '9' {
		if n, err := strconv.Atoi(name); err == nil && n <= len(s.params) {
			return scalar(s.params[n-1])
		}
		return expand.Variable{}
	}
	value, ok := lookup(s.inherited, name)
	switch {
	case !ok && (slices.Contains(s.optional, name) || strings.HasPrefix(name, "HOME ")):
		return expand.Variable{}
	case SecretName(name) && (!ok || value != ""):
		value = Secret
	case !ok && name == "TMPDIR":
		value = "/tmp"
	case !ok && (name == "USER" || name == "LOGNAME" || name == "UID"):
		value, _ = ownUser(name == "UID")
		value = cmp.Or(strings.TrimSpace(value), Hole)
	case !ok:
		value = Hole
	}
	return expand.Variable{Set: true, Exported: ok, Kind: expand.String, Str: value}
}

func lookup(env []string, name string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// SecretName reports whether an environment variable's name says that it holds a secret.
func SecretName(name string) bool {
	for _, suffix := range [...]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "_PASS", "_PAT", "API_KEY", "APIKEY", "SECRET_KEY", "ACCESS_KEY", "PRIVATE_KEY", "MASTER_KEY", "ROLE_KEY", "SIGNING_KEY", "ENCRYPTION_KEY", "KEY_BASE"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

// Each implements expand.Environ.
func (s *state) Each(yield func(string, expand.Variable) bool) {
	for name, value := range s.vars {
		if !yield(name, value) {
			return
		}
	}
}

// Set implements expand.WriteEnviron.
func (s *state) Set(name string, value expand.Variable) error {
	s.set(name, value)
	return nil
}

func (s *state) set(name string, value expand.Variable) {
	if len(value.Str) > maxValue {
		value.Str = FlowOf(value.Str).hole()
	}
	old := s.binding(name)
	if !old.bound {
		_, old.value.Exported = lookup(s.inherited, name)
	}
	value.Exported = value.Exported || old.value.Exported || s.options.allExport
	s.trail = append(s.trail, old)
	s.bind(binding{name, value, true})
	if value.Exported {
		s.env = append(s.env, name+"="+value.Str)
	}
}

func (s *state) binding(name string) binding {
	value, bound := s.vars[name]
	return binding{name, value, bound}
}

func (s *state) bind(b binding) {
	switch {
	case !b.bound:
		delete(s.vars, b.name)
	case s.vars == nil:
		s.vars = map[string]expand.Variable{b.name: b.value}
	default:
		s.vars[b.name] = b.value
	}
}

// restore gives variables back the values that they had before a function or a builtin.
func (s *state) restore(saved []binding) {
	for _, old := range slices.Backward(saved) {
		now := s.binding(old.name)
		s.trail = append(s.trail, now)
		s.bind(old)
		if now.value.Exported {
			value, _ := lookup(s.inherited, old.name)
			if old.value.Exported {
				value = old.value.Str
			}
			s.env = append(s.env, old.name+"="+value)
		}
	}
}

func (s *state) capture(run func()) Stream {
	var printed []Stream
	outer := s.stdout
	s.stdout = &printed
	run()
	s.stdout = outer
	return Join(printed...)
}

func (s *state) print(text Stream) {
	if s.stdout != nil {
		*s.stdout = append(*s.stdout, text)
	}
}

func (s *state) runTraps() {
	traps := s.traps
	s.traps = nil
	for _, trap := range traps {
		s.script(trap)
	}
}
