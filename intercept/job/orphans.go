package job

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// An Orphan is a child of a supervisor's first thread: its agent, or a process that it has adopted.
type Orphan struct {
	PID  int
	Argv []string

	started int // in clock ticks since boot
}

// Orphans lists those that have not ended, the oldest first. With no /proc there are none.
func Orphans(supervisor int) (orphans []Orphan) {
	for _, child := range childrenOf(supervisor, strconv.Itoa(supervisor)) {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(child) + "/stat")
		// After the name, the start time is the twentieth field: proc(5).
		fields, argv := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])), Arguments(child)
		if len(fields) >= 20 && len(argv) > 0 {
			started, _ := strconv.Atoi(fields[19])
			orphans = append(orphans, Orphan{child, argv, started})
		}
	}
	slices.SortFunc(orphans, func(a, b Orphan) int { return cmp.Or(a.started-b.started, a.PID-b.PID) })
	return orphans
}

// Children returns those of all of a process's threads.
func Children(pid int) []int { return childrenOf(pid, "*") }

func childrenOf(pid int, threads string) (children []int) {
	lists, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/" + threads + "/children")
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(word)
			children = append(children, child)
		}
	}
	return children
}

// Arguments returns a process's command line, which is empty once it has ended.
func Arguments(pid int) []string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}
