package facts

import (
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// This file says when a process comes to hold a secret. The guard follows it from there, through pipes and to children.

// A carrier is a file that the session wrote, and whose reader may so come to hold a secret.
type carrier struct {
	held []action.Secret // what its writer held
	// byContent says that only its content can tell: it is source code or a build's output, or its writer held nothing.
	byContent bool
}

// WatchesRead reports, by name alone, whether the opening of a file needs judging.
func (m *Machine) WatchesRead(path string) bool {
	return m.MayBeSecret(path) || m.recalls(carriers, path) || m.isGitConfigWithToken(path)
}

// isGitConfigWithToken is true of a file that is no secret to show, since every tool reads it and its token is masked.
func (m *Machine) isGitConfigWithToken(path string) bool {
	return (strings.HasSuffix(path, "/.git/config") || strings.HasSuffix(path, "/.gitconfig")) && m.secrets.Has(path)
}

// take notes that the process opens a secret file.
func (v *View) take(p *namedPath, owned bool) {
	held := action.Secret{Source: p.path, Owned: owned}
	for _, k := range p.kinds {
		held.Hosts = append(held.Hosts, k.hosts...)
	}
	if !owned || held.Hosts != nil {
		v.Takes = append(v.Takes, held)
	}
}

// TakeAtStart notes what a program holds from the outset: what its own file or its input carries.
func (v *View) TakeAtStart() {
	a := v.Action
	v.takeCarried(a.Program)
	v.takeAsInstallHook()
	if input := a.Actor.Input; filepath.IsAbs(input) && v.WatchesRead(input) {
		v.takeCarried(input)
		if v.Secrecy(input) != 0 {
			v.Takes = append(v.Takes, action.Secret{Source: input})
		}
	}
}

func (v *View) secretVariables() []string {
	if v.Action.Shallow { // nothing will see where they go
		return nil
	}
	return v.secrets.Take().Variables(v.env())
}

// takeAsInstallHook judges a dependency's install script as the agent's own code would be: nobody here has read it.
func (v *View) takeAsInstallHook() {
	a := v.Action
	by := &knownActor{Actor: Actor{Actor: action.Actor{Program: a.Program, Argv: a.Argv}}, view: v}
	if !by.is(v.known().Actors.Interpreters) {
		return
	}
	isHook := strings.HasSuffix(a.Getenv("npm_lifecycle_event"), "install") || strings.Contains(files.Base(by.script), "install")
	if script := by.scriptFile(); isHook && strings.Contains(a.Dir+"/"+script, "/node_modules/") && v.secretVariables() != nil {
		code, _ := files.ReadStart(script, files.MaxText)
		v.TakeFromCode(strings.Join(a.Argv, " ")+"\n"+string(code), script)
	}
}

// Inherited returns the secrets that a program is given, in its words or in variables that the session began without.
func (m *Machine) Inherited(a *action.Action) (held []action.Secret) {
	known := m.secrets.Latest()
	names := slices.DeleteFunc(known.Variables(a.Env), func(name string) bool { return a.Getenv(name) == action.Getenv(m.config.Env, name) })
	if name := known.Find([]byte(strings.Join(a.Argv, " ")), nil); name != "" {
		names = append(names, name)
	}
	for _, name := range names {
		held = append(held, action.Secret{Source: "$" + name})
	}
	return held
}

// TakeEnvironment notes that the process prints every variable.
func (v *View) TakeEnvironment() {
	if len(v.secretVariables()) > 0 {
		v.Takes = append(v.Takes, action.Secret{Source: "the whole environment"})
	}
}

// TakeFromCode notes the secrets that the agent's own code asks the environment for. Route is its file, if it has one.
func (v *View) TakeFromCode(code, route string) {
	names := v.secretVariables()
	if len(names) == 0 {
		return
	}
	if at := slices.IndexFunc(names, func(name string) bool { return strings.Contains(code, name) }); at >= 0 {
		v.Takes = append(v.Takes, action.Secret{Source: "$" + names[at], Route: route})
		return
	}
	if !strings.Contains(code, "env") && !strings.Contains(code, "Env") && !strings.Contains(code, "ENV") {
		return
	}
	for _, pattern := range v.known().network().passedOn() {
		code = pattern.ReplaceAllLiteralString(code, "")
	}
	for _, pattern := range v.known().network().wholeEnvironment() {
		if pattern.MatchString(code) {
			v.Takes = append(v.Takes, action.Secret{Source: "the whole environment", Route: route})
			return
		}
	}
}

func (v *View) takeCarried(path string) {
	const largest = 4 << 20
	found, ok := recall[carrier](v.Machine, carriers, path)
	if !ok || found.held == nil && v.secretVariables() == nil {
		return
	}
	if found.byContent {
		if stamp, _ := files.Stat(path); stamp.Size > largest || stamp.Size > quickFile && !v.Slow() {
			return
		}
		content, _ := files.ReadStart(path, largest)
		if found.held == nil {
			v.TakeFromCode(string(content), path)
		} else if v.secrets.Latest().Find(content, nil) == "" {
			return
		}
	}
	for _, held := range found.held {
		held.Route, held.Owned = path, false
		v.Takes = append(v.Takes, held)
	}
}

// followCarriers keeps the carriers true through one system call.
func (v *View) followCarriers(e action.Effect, by *knownActor) {
	was, carried := recall[carrier](v.Machine, carriers, e.Target)
	switch e.Op {
	case action.Read:
		if by.isAgent() || by.is(v.known().historians) {
			return
		}
		v.takeCarried(e.Target)
		if v.isGitConfigWithToken(e.Target) {
			v.Takes = append(v.Takes, action.Secret{Source: e.Target})
		}
	case action.Delete:
		if carried {
			v.note(carriers, e.Target, nil)
		}
	case action.Rename, action.Link:
		if carried {
			_, replaces := files.Lstat(e.To) // as an edit in place does
			was.byContent = was.byContent || replaces && v.byName(e.To).root != ""
			v.note(carriers, e.To, was)
		} else if stamp, _ := v.statIfCarriers(e.Target); stamp.IsDir() && e.Op == action.Rename {
			v.moveCarriers(e.Target, e.To)
		}
	case action.Create, action.Edit, action.Append, action.Overwrite:
		isCode := v.secrets.Latest() != nil && (!carried || e.Op == action.Overwrite) && by.writesText()
		if !v.Carry(e.Target, v.Action.Holds) && isCode && v.canCarry(e.Target) {
			v.note(carriers, e.Target, carrier{byContent: true})
		} else if carried && e.Op == action.Overwrite && v.Action.Holds == nil {
			v.note(carriers, e.Target, nil)
		}
	default:
	}
}

// writesText reports whether the actor is one of those through which a model writes its own words to a file.
func (w *knownActor) writesText() bool {
	actors := &w.view.known().Actors
	return w.isAgent() || (w.is(actors.Replace) || w.is(actors.Print) || w.is(actors.Interpreters)) && !w.builds()
}

func (v *View) statIfCarriers(path string) (files.Stamp, bool) {
	if !v.recallsAny(carriers) {
		return files.Stamp{}, false
	}
	return files.Lstat(path)
}

func (v *View) moveCarriers(from, to string) {
	for _, path := range v.subjects(carriers) {
		if moved, ok := recall[carrier](v.Machine, carriers, path); ok && files.Within(path, from) {
			v.note(carriers, to+path[len(from):], moved)
		}
	}
}

// canCarry is false of what tools make for themselves, which everything reads.
func (v *View) canCarry(path string) bool {
	return !v.byName(path).tags.Any(Rebuildable|Cache|Stream|toolState|agentPath) && !strings.Contains(path, "/.git/")
}

// Carry notes that a holder writes a file, and reports whether that may carry anything.
func (v *View) Carry(path string, held []action.Secret) bool {
	held = slices.DeleteFunc(slices.Clone(held), func(s action.Secret) bool { return s.Source == path })
	if len(held) == 0 || !v.canCarry(path) {
		return false
	}
	// A build that has loaded .env seldom puts it into its output. Nor does a formatter into source code, or a credential's owner anywhere.
	isSure := slices.ContainsFunc(held, func(s action.Secret) bool {
		return !s.Owned && (!filepath.IsAbs(s.Source) || !v.byName(path).tags.Any(buildOutput))
	})
	v.note(carriers, path, carrier{held, !isSure || v.isTracked(path)})
	return true
}
