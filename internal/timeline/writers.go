package timeline

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
)

// writing says how a file is open.
type writing uint8

const (
	notWritten writing = iota
	asOutput           // only as standard output or error
	asData
)

// guardedWriters returns the paths that descendants of this process have open for writing. A session
// is a subreaper, so those are its guarded processes. With no /proc the answer is empty.
func guardedWriters() map[string]writing {
	pids := children("self")
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children(pids[i])...)
	}
	return openForWriting(pids)
}

// allWriters is guardedWriters for every process that this user may look at.
func allWriters() map[string]writing {
	return openForWriting(slices.DeleteFunc(names("/proc"), func(name string) bool { return name[0] > '9' }))
}

func openForWriting(pids []string) map[string]writing {
	paths := map[string]writing{}
	for _, pid := range pids {
		dir := "/proc/" + pid + "/fd/"
		for _, fd := range names(dir) {
			path, err := os.Readlink(dir + fd)
			if err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "/dev/") {
				continue
			}
			// The link's own permissions show how the file was opened: proc(5).
			if link, err := os.Lstat(dir + fd); err != nil || link.Mode()&0o200 == 0 {
				continue
			}
			if fd == "1" || fd == "2" {
				paths[path] = asOutput
			} else if paths[path] == notWritten {
				paths[path] = asData
			}
		}
	}
	return paths
}

func children(pid string) []string {
	var pids []string
	dir := "/proc/" + pid + "/task/"
	for _, thread := range names(dir) {
		list, _ := os.ReadFile(dir + thread + "/children")
		pids = append(pids, strings.Fields(string(list))...)
	}
	return pids
}

// names is empty for a process that has ended.
func names(dir string) []string {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	list, _ := file.Readdirnames(-1)
	return list
}

// isRunnable reports whether a process is running, or waits for a processor or a disk.
func isRunnable(pid int) bool {
	state := stateOf(pid)
	return state == "R" || state == "D"
}

// isTraceStopped is true of a tool call's own process while its exit is held up, when it makes no more calls.
func isTraceStopped(pid int) bool { return stateOf(pid) == "t" }

// stateOf returns a process's letter in proc(5), or "" if it has ended.
func stateOf(pid int) string {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	state, _, _ := strings.Cut(strings.TrimSpace(string(stat[bytes.LastIndexByte(stat, ')')+1:])), " ")
	return state
}
