package report

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wicket/internal/action"
)

// A Daemon is a process that outlived the tool call that started it.
type Daemon struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`

	started int // in clock ticks since boot
}

// daemonsOf lists the orphans that a session's supervisor has adopted. With no /proc there are none.
func daemonsOf(supervisor int, agentEnded bool) []Daemon {
	daemons, pid := []Daemon{}, strconv.Itoa(supervisor)
	if !slices.Contains(argumentsOf(pid), "--supervisor") { // the id is of another namespace
		return daemons
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			stat, _ := os.ReadFile("/proc/" + child + "/stat")
			// After the name, the start time is the twentieth field: proc(5).
			fields, words := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])), argumentsOf(child)
			if len(fields) < 20 || len(words) == 0 {
				continue
			}
			daemon := Daemon{Command: action.Quote(words)}
			daemon.PID, _ = strconv.Atoi(child)
			daemon.started, _ = strconv.Atoi(fields[19])
			daemons = append(daemons, daemon)
		}
	}
	slices.SortFunc(daemons, func(a, b Daemon) int { return cmp.Or(a.started-b.started, a.PID-b.PID) })
	if !agentEnded && len(daemons) > 0 {
		return daemons[1:] // the agent is the oldest
	}
	return daemons
}

func argumentsOf(pid string) []string {
	text, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}
