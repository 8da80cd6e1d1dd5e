package facts

import (
	"errors"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// Processes is what is known of programs that need more than judging to behave as they do without wicket.
type Processes struct {
	// Privileged programs are setuid or have file capabilities, and run none of their caller's code. They run unwatched, and keep those.
	Privileged []string `toml:"privileged"`
	// Unprivileged ones work as well without theirs.
	Unprivileged []string `toml:"unprivileged"`
	// Detours pass over a privileged launcher.
	Detours []Detour `toml:"detour"`
	// TerminalServers open terminals for whoever connects to them.
	TerminalServers []string `toml:"terminal_servers"`
	// OnDemand daemons are started again by their next client. An entry is a program, and words among its arguments.
	OnDemand []string `toml:"on_demand"`
	// Private daemons run a project's code, so a session has its own.
	Private []PrivateDaemon `toml:"private"`
}

// A Detour runs a launcher's arguments from the first that is the program To.
type Detour struct {
	From string `toml:"from"` // a program, and words among its arguments
	To   string `toml:"to"`
}

// A PrivateDaemon is one that its clients look for in a folder which a variable names.
type PrivateDaemon struct {
	Markers  []string `toml:"markers"` // files, of which a project that uses it has one
	Variable string   `toml:"variable"`
	Add      string   `toml:"add"` // to the variable's value, with {folder}
}

func (p *Processes) with(later *Processes) Processes {
	return Processes{
		slices.Concat(p.Privileged, later.Privileged), slices.Concat(p.Unprivileged, later.Unprivileged), slices.Concat(p.Detours, later.Detours),
		slices.Concat(p.TerminalServers, later.TerminalServers), slices.Concat(p.OnDemand, later.OnDemand), slices.Concat(p.Private, later.Private),
	}
}

func (p *Processes) check() error {
	if slices.ContainsFunc(p.Detours, func(d Detour) bool { return d.From == "" || d.To == "" }) {
		return errors.New("each [[processes.detour]] needs from and to")
	}
	if slices.ContainsFunc(p.Private, func(d PrivateDaemon) bool { return d.Markers == nil || d.Variable == "" || d.Add == "" }) {
		return errors.New("each [[processes.private]] needs markers, variable and add")
	}
	return nil
}

// Processes returns what the rules say of them.
func (m *Machine) Processes() *Processes { return &m.knowledge().Processes }

// MindsTracing is true of a program that may have been built here, or has a library preloaded: a test runner breaks into what it takes for a debugger.
func (m *Machine) MindsTracing(a *action.Action) bool {
	return a.Getenv("LD_PRELOAD") != "" || !m.View(a, true).IsInstalled(a.Program)
}

// ServesTerminals reports whether a program is one of TerminalServers.
func (p *Processes) ServesTerminals(program string) bool {
	return slices.Contains(p.TerminalServers, files.Base(program))
}

// StartsOnDemand reports whether a command line is one of OnDemand.
func (p *Processes) StartsOnDemand(argv []string) bool {
	return slices.ContainsFunc(p.OnDemand, func(entry string) bool { return hasWords(argv, entry) })
}

// Detour returns the command line to run in place of a launcher's, or nil.
func (p *Processes) Detour(argv []string) []string {
	for _, d := range p.Detours {
		if at := slices.IndexFunc(argv, func(word string) bool { return files.Base(word) == d.To }); at > 0 && hasWords(argv[:at], d.From) {
			return argv[at:]
		}
	}
	return nil
}

func hasWords(argv []string, entry string) bool {
	words := strings.Fields(entry)
	if len(argv) == 0 || len(words) == 0 || files.Base(argv[0]) != words[0] {
		return false
	}
	return !slices.ContainsFunc(words[1:], func(word string) bool { return !slices.Contains(argv[1:], word) })
}
