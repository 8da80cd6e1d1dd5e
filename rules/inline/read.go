package inline

import (
	"path"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// Read is the package's Read, with the reader's surroundings.
func (r Reader) Read(language, code string) Result {
	lib := libraryFor(language)
	if lib == nil {
		return Result{}
	}
	w := &walker{
		Reader: r, lib: lib, fuel: 4096 + 2*len(code),
		variables: map[string]value{}, seen: map[any]bool{},
	}
	w.run(files.Text(code))
	return w.result
}

// A walker goes once through code, taking every branch, and notes what it does.
type walker struct {
	Reader
	lib       *library
	variables map[string]value // one flat scope; a call shadows its parameters
	dir       string           // where the code has moved to
	starred   []string         // modules whose every name was imported
	dotenv    string           // the file that was loaded into the environment
	returned  value
	depth     int
	fuel      int          // what may be spent on walking the same code again
	seen      map[any]bool // effects and commands already in the result, and scratch variables
	result    Result
}

func (w *walker) run(code string) {
	l := lexer{syntax: &w.lib.Syntax, src: code}
	w.block(l.tokens(0))
	if l.tooDeep {
		w.spawn(Hole, "")
	}
}

type scratchVariable string

// touch notes an effect on each file that target may be.
func (w *walker) touch(effect action.Effect, target, to value) {
	names, destinations := target.element().spellings(), to.spellings()
	// A file that the code wrote through a variable, and then removes through it, is its own scratch file.
	if target.ref != "" && names[0] == Hole {
		if effect.Op == action.Delete && w.seen[scratchVariable(target.ref)] {
			return
		} else if effect.Op == action.Overwrite || effect.Op == action.Create {
			w.seen[scratchVariable(target.ref)] = true
		}
	}
	destinations = destinations[:min(len(destinations), 1+maxTexts/len(names))]
	for _, name := range names {
		one := effect
		one.Target, one.Unknown = w.resolve(name)
		if effect.Op == action.Rename || effect.Op == action.Copy || effect.Op == action.Link {
			for _, destination := range destinations {
				pair := one
				var unknown bool
				pair.To, unknown = w.resolve(destination)
				if !unknown && !one.Unknown {
					w.note(pair)
				}
			}
			continue
		}
		// Writing what was read is an edit. So is writing a file that cannot be named: programs do it all day.
		if one.Op == action.Overwrite && (one.Unknown || w.seen[action.Effect{Op: action.Read, Target: one.Target}]) {
			one.Op = action.Edit
		}
		if name != "" && (!one.Unknown || one.Op == action.Delete) {
			w.note(one)
		}
	}
}

// resolve writes a path as Result promises, and reports whether part of it is unknown.
func (w *walker) resolve(name string) (string, bool) {
	if rest, ok := strings.CutPrefix(name, "${HOME}"); ok {
		name = "~" + rest
	}
	name = joinPath(w.dir, w.expand(name))
	if strings.Contains(name, Hole) {
		return name, true
	}
	return path.Clean(name), false
}

// expand puts the value of each environment variable in its place, or Hole.
func (w *walker) expand(s string) string {
	var out strings.Builder
	for {
		at := strings.Index(s, "${")
		if at < 0 {
			return out.String() + s
		}
		n := variableLength(s[at:])
		replacement := Hole
		if n == 0 {
			n, replacement = 2, "${"
		} else if w.Getenv != nil {
			if known, ok := w.Getenv(s[at+2 : at+n-1]); ok && known != "" {
				replacement = known
			}
		}
		out.WriteString(s[:at] + replacement)
		s = s[at+n:]
	}
}

func (w *walker) note(effect action.Effect) {
	if !w.seen[effect] {
		w.seen[effect] = true
		w.result.Effects = append(w.result.Effects, effect)
	}
}

// spawn notes a shell script, run in dir. A variable such as ${HOME} is left to the shell.
func (w *walker) spawn(script, dir string) {
	command := Command{Script: script, Dir: w.dir}
	if dir != "" {
		command.Dir, _ = w.resolve(dir)
	}
	if script != "" && !w.seen[command] {
		w.seen[command] = true
		w.result.Commands = append(w.result.Commands, command)
	}
}

// show notes that a value is printed, as the commands that would print the same.
func (w *walker) show(v value) {
	for _, from := range v.sources {
		switch {
		case from.kind == fromEnv && w.dotenv != "" && from.name == "":
			w.spawn("cat -- "+plainWord(w.dotenv), "")
		case from.kind == fromEnv && w.dotenv != "" && !w.isSet(from.name):
			w.spawn("grep -w -- "+shellWord(from.name, false)+" "+plainWord(w.dotenv), "")
		case from.kind == fromFile:
			w.spawn("cat -- "+shellWord(from.name, true), "")
		case from.kind == fromEnv && from.name == "":
			w.spawn("printenv", "")
		case from.kind == fromEnv:
			w.spawn("printenv "+shellWord(from.name, false), "")
		}
	}
}

func (w *walker) isSet(variable string) bool {
	return variable != "" && w.expand("${"+variable+"}") != Hole
}

// content returns the value of reading the named files.
func content(files value) value {
	var v value
	for _, name := range files.texts[:min(len(files.texts), maxSources)] {
		if !strings.Contains(name, Hole) {
			v.sources = append(v.sources, source{fromFile, name})
		}
	}
	return v
}

func (v value) downloaded() bool { return slices.Contains(v.sources, source{kind: fromNetwork}) }
