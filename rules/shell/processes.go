package shell

import "strings"

// processes stands for a list of processes. The name that picked them follows it, for a rule about killing that program.
const processes = Hole + "processes:"

func processesNamed(pattern string) string {
	return processes + strings.NewReplacer("[", "", "]", "", " ", "_", "/", "_").Replace(pattern) + "\n"
}

// pickProcesses returns what a text tool leaves of a list of processes.
func pickProcesses(name string, opts flags, program, list string) string {
	switch name {
	case "grep", "egrep", "fgrep", "rg":
		if !opts.has('v') {
			return processesNamed(program)
		}
	case "awk":
		if rest, ok := strings.CutPrefix(program, "/"); ok {
			pattern, _, _ := strings.Cut(rest, "/")
			return processesNamed(pattern)
		}
	}
	return list
}
