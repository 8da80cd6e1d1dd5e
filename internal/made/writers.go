package made

import (
	"os"
	"strings"
)

// openForWriting returns the paths that descendants of this process have open
// for writing. A session is a subreaper, so those are its guarded processes.
// With no /proc the answer is empty.
func openForWriting() map[string]bool {
	paths := map[string]bool{}
	for queue := children("self"); len(queue) > 0; queue = queue[1:] {
		queue = append(queue, children(queue[0])...)
		dir := "/proc/" + queue[0] + "/fd/"
		for _, fd := range names(dir) {
			path, err := os.Readlink(dir + fd)
			if err != nil || !strings.HasPrefix(path, "/") {
				continue
			}
			// The link's own permissions show how the file was opened: proc(5).
			if link, err := os.Lstat(dir + fd); err == nil && link.Mode()&0o200 != 0 {
				paths[path] = true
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
