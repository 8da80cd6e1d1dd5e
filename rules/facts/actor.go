package facts

import (
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"wicket/internal/action"
	"wicket/internal/files"
)

// Use is what a program does with a file that it reads.
type Use uint8

// The uses.
const (
	Unstated Use = iota // go by the program's name
	Loads               // uses the content without showing it
	Prints
	Sends
	Searches // prints matching lines
)

// An Actor is who causes an effect. For a command of a script, set Argv.
type Actor struct {
	action.Actor
	Use Use
	// Consumers, if set, returns the words of the commands that its output is piped through.
	Consumers func() [][]string
}

// knownActor is an Actor, with what has been found out about it. A walk shares it between goroutines.
type knownActor struct {
	Actor
	view       *View
	deletes    bool // one file by its name
	locksAsGit bool // it replaces a file as git and its libraries do, or adds to a reflog
	namesOnce  sync.Once
	names      []string
	script     string // the file that it interprets, as written
}

// is reports whether the actor is on a list of names and "$VARIABLE"s.
func (w *knownActor) is(list []string) bool {
	w.namesOnce.Do(w.findNames)
	if slices.ContainsFunc(w.names, func(name string) bool { return slices.Contains(list, name) }) {
		return true
	}
	return slices.ContainsFunc(list, w.has)
}

func (w *knownActor) has(entry string) bool {
	name, ok := strings.CutPrefix(entry, "$")
	return ok && w.view.Given(name)
}

// Given reports whether a running program within the session gave the action a variable.
func (v *View) Given(name string) bool {
	value := v.Action.Getenv(name)
	return !v.spoken() && value != "" && value != action.Getenv(v.config.Env, name)
}

func (w *knownActor) findNames() {
	add := func(path string) {
		name := strings.TrimPrefix(files.Base(path), "-")
		if ext := filepath.Ext(name); ext != name && strings.Trim(ext, ".0123456789") != "" {
			w.names = append(w.names, strings.TrimSuffix(name, ext))
		}
		if bare := strings.TrimRight(name, "0123456789.-"); bare != name && bare != "" {
			w.names = append(w.names, bare)
		}
		if plugin, _, versioned := strings.Cut(name, "_v"); versioned {
			w.names = append(w.names, plugin) // terraform-provider-aws_v5.1.0_x5
		}
		if name != "" {
			w.names = append(w.names, name)
		}
	}
	add(w.Program)
	if len(w.Argv) == 0 {
		return
	}
	title, _, _ := strings.Cut(files.Base(w.Argv[0]), " ") // npm retitles itself "npm install"
	add(title)
	if !slices.ContainsFunc(w.names, func(name string) bool { return slices.Contains(w.view.known().Actors.Interpreters, name) }) {
		return
	}
	for _, word := range w.Argv[1:] {
		if word == "-c" || word == "-e" || word == "-" {
			return
		}
		if strings.HasPrefix(word, "-") {
			continue
		}
		add(word)
		w.script = word
		for _, packages := range []string{"/node_modules/", "-packages/"} {
			if at := strings.LastIndex(word, packages); at >= 0 {
				name, _, _ := strings.Cut(word[at+len(packages):], "/")
				add(name)
			}
		}
		return
	}
}

func (w *knownActor) isAgent() bool { return w.Agent || w.view.Action.Depth == action.AtTool }

// builds reports whether the actor is a build tool, or a program that one starts.
func (w *knownActor) builds() bool {
	if w.isAgent() {
		return false
	}
	tools := w.view.known().Actors.Build
	return w.is(tools) || w.view.startedBy(tools)
}

// startedBy reports whether the action is a program that one of these starts.
func (v *View) startedBy(actors []string) bool {
	return v.Action.Depth == action.AtProgram && (&knownActor{Actor: Actor{Actor: v.Action.Actor}, view: v}).is(actors)
}

// use returns what the actor does with a file that it reads.
func (w *knownActor) use() Use {
	actors := &w.view.known().Actors
	switch {
	case w.isAgent():
		return Prints
	case w.Use != Unstated:
		return w.Use
	case w.is(actors.Search):
		if w.onlyCounts() {
			return Loads
		}
		return Searches
	case w.is(actors.Send):
		return Sends
	case w.is(actors.Print):
		return Prints
	}
	return Loads
}

func (w *knownActor) onlyCounts() bool {
	return w.is(w.view.known().Actors.Search) && slices.ContainsFunc(w.Argv, onlyCounts)
}

// onlyCounts reports whether a flag keeps grep and its kin from printing lines.
func onlyCounts(word string) bool {
	switch word {
	case "--quiet", "--silent", "--count", "--files-with-matches", "--files-without-match":
		return true
	}
	flags, ok := strings.CutPrefix(word, "-")
	return ok && strings.ContainsAny(flags, "qcl") && strings.Trim(flags, "qclsiEFrRxwvnHhI") == ""
}

// mentions reports whether the actor was told to open the file, and did not just come upon it.
// One name among many came from a glob or from xargs.
func (w *knownActor) mentions(path string) bool {
	const program, pattern, fewFiles = 1, 1, 4
	operands, named := 0, false
	for _, word := range w.Argv {
		if !strings.HasPrefix(word, "-") {
			operands++
			named = named || files.Base(word) == files.Base(path)
		}
	}
	return named && operands <= program+pattern+fewFiles
}

// givesToSelf reports whether the owner that a chown command names is the user.
func (w *knownActor) givesToSelf() bool {
	at := slices.IndexFunc(w.Argv[min(1, len(w.Argv)):], func(word string) bool { return !strings.HasPrefix(word, "-") })
	self, err := user.Current()
	if at < 0 || err != nil {
		return false
	}
	owner, _, _ := strings.Cut(w.Argv[at+1], ":")
	return owner == self.Username || owner == self.Uid
}

// ownsByName reports whether a path in home is named after the actor, as
// ~/.cargo, ~/.config/gh and ~/.python_history are.
func (w *knownActor) ownsByName(inHome string) bool {
	for _, folder := range []string{"/.config/", "/.local/share/", "/.local/state/", "/Library/Application Support/", "/Library/Preferences/", "/."} {
		if rest, ok := strings.CutPrefix(inHome, folder); ok {
			name, _, _ := strings.Cut(rest, "/")
			stem := name[:strings.IndexAny(name+".", "._-")]
			return w.owns([]string{name, stem})
		}
	}
	return false
}

// Backups returns the stash messages of hook runners that put work aside and
// back, and whether the action's environment shows one at work.
func (v *View) Backups() (messages []string, atWork bool) {
	actor := knownActor{view: v}
	return v.known().Actors.Backups, slices.ContainsFunc(v.known().Actors.Backups, actor.has)
}

// owns reports whether the actor is on a list whose names let it do more. Anyone can give a script of their own that name.
func (w *knownActor) owns(owners []string) bool {
	return w.is(owners) && w.view.IsInstalled(w.Program) && w.view.IsInstalled(w.scriptFile())
}

// scriptFile returns the file that the actor interprets, or "" for none or for a module's name.
func (w *knownActor) scriptFile() string {
	if w.script == "" || filepath.IsAbs(w.script) {
		return w.script
	}
	path := filepath.Join(w.view.Action.Dir, w.script)
	if stamp, _ := files.Stat(path); stamp.IsRegular() {
		return path
	}
	return ""
}
