package timeline

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A watch stands in for system calls that cannot be seen: it compares the workspaces at the edges of each tool call.
type watch struct {
	roots    []*node
	linked   int // files of git's that are kept aside
	gitDirs  map[string]bool
	listings map[string]*version
	reflogs  map[string]map[string]int64 // by the path of each listing of refs
}

// A node is a path as it was last seen.
type node struct {
	name     string // of a root, its whole path
	worth    action.Worth
	seen     *version // nil until it is looked at
	children []*node  // sorted
	gitsOwn  bool     // one of git's workings, which only git should change
}

// A difference is a path that is not as it was last seen.
type difference struct {
	path string
	node *node // nil if it has gone
	was  *node // nil if it is new
}

// mostWatched bounds the first look, which must end for a workspace of any size.
const mostWatched = 1 << 20

func (w *watch) covers(paths ...string) bool {
	return w != nil && !slices.ContainsFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(w.roots, func(root *node) bool { return files.Within(path, root.name) })
	})
}

// A scanning is one walk, on several goroutines.
type scanning struct {
	*Recorder
	idle    chan struct{}
	running sync.WaitGroup
	added   atomic.Int64
	found   sync.Mutex
	all     []difference
}

// scan looks at every watched path, and returns the differences with each folder before what is in it.
func (r *Recorder) scan() []difference {
	s := &scanning{Recorder: r, idle: make(chan struct{}, runtime.GOMAXPROCS(0))}
	for _, root := range r.watch.roots {
		s.visit(unix.AT_FDCWD, "", root, "")
	}
	s.running.Wait()
	slices.SortStableFunc(s.all, func(a, b difference) int { return strings.Compare(a.path, b.path) })
	return s.all
}

func (s *scanning) differs(d difference) {
	s.found.Lock()
	defer s.found.Unlock()
	s.all = append(s.all, d)
}

// visit looks at one name in an open folder. common is the git folder around it, if any.
func (s *scanning) visit(folder int, prefix string, n *node, common string) {
	was := n.seen
	if was != nil && was.Kind == File && !was.racy { // nearly every file ends here
		if stamp, ok := files.LstatAt(folder, n.name); ok && stamp.Ctime == was.Changed && stamp.Inode == was.Inode {
			return
		}
	}
	path := prefix + n.name
	now, err := lookAt(folder, n.name, path)
	if err != nil {
		return
	}
	if was == nil && prefix != "" {
		s.weigh(n, common, path, now.Kind == Folder)
	}
	if n.worth == action.Unrecorded {
		return
	}
	changed := was == nil || was.racy || !was.untouchedIn(now)
	if changed {
		old := &node{worth: n.worth, seen: was, gitsOwn: n.gitsOwn}
		if was == nil {
			old = nil
		} else if was.Kind == Folder && now.Kind != Folder {
			old.children, n.children = n.children, nil
		}
		n.seen = now
		s.differs(difference{path, n, old})
	}
	// An object is replaced by its name, which shows in its folder.
	if now.Kind != Folder || !changed && n.gitsOwn && strings.HasSuffix(prefix, "/objects/") {
		return
	}
	select {
	case s.idle <- struct{}{}:
		s.running.Go(func() { s.folder(path, n, changed, common); <-s.idle })
	default:
		s.folder(path, n, changed, common)
	}
}

func (s *scanning) weigh(n *node, common, path string, isFolder bool) {
	switch {
	case s.added.Add(1) > mostWatched || common != "" && strings.HasSuffix(path, ".lock"):
		n.worth = action.Unrecorded
	case common == "":
		n.worth = s.WorthOf(path, isFolder)
	default:
		n.worth, n.gitsOwn = action.Work, !gitPathIn(common, path).isPlain()
	}
}

func (s *scanning) folder(path string, n *node, changed bool, common string) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	if changed {
		names, err := dir.Readdirnames(-1)
		if err != nil {
			return
		}
		s.relist(path, n, names)
	}
	if n.has("HEAD") && (n.has("objects") && n.has("refs") || n.has("commondir")) {
		s.found.Lock()
		s.watch.gitDirs[path] = true
		s.found.Unlock()
		if n.has("objects") {
			common = path
		}
	}
	for _, child := range n.children {
		if child.seen != nil || changed && child.worth == unweighed {
			s.visit(fd, path+"/", child, common)
		}
	}
}

// unweighed is the worth of a name that has only been listed.
const unweighed = action.Personal + 1

func (n *node) has(name string) bool {
	_, found := slices.BinarySearchFunc(n.children, name, func(child *node, name string) int { return strings.Compare(child.name, name) })
	return found
}

// relist gives a folder the names that it has now.
func (s *scanning) relist(path string, n *node, names []string) {
	slices.Sort(names)
	old := n.children
	n.children = make([]*node, len(names))
	gone := func(child *node) {
		if child.seen != nil {
			s.differs(difference{path + "/" + child.name, nil, child})
		}
	}
	for i, name := range names {
		for ; len(old) > 0 && old[0].name < name; old = old[1:] {
			gone(old[0])
		}
		if len(old) > 0 && old[0].name == name {
			n.children[i], old = old[0], old[1:]
		} else {
			n.children[i] = &node{name: name, worth: unweighed}
		}
	}
	for _, child := range old {
		gone(child)
	}
}

// each visits a node and all beneath it.
func (n *node) each(path string, visit func(string, *node)) {
	if n != nil && n.seen != nil {
		visit(path, n)
		for _, child := range n.children {
			child.each(path+"/"+child.name, visit)
		}
	}
}

// Watch brings the snapshot of the workspaces up to date, and returns the files that it could not copy.
// What has changed since the last step is not the agent's. With a step, what changes from now on is that step's.
func (r *Recorder) Watch(workspaces []string, s *Step) (left []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || s != nil && s.watched {
		return nil
	}
	if r.watch == nil {
		r.watch = &watch{gitDirs: map[string]bool{}, listings: map[string]*version{}, reflogs: map[string]map[string]int64{}}
	}
	other := slices.IndexFunc(r.running, func(other *Step) bool { return other.watched })
	if s != nil {
		s.watched = true
	}
	if other >= 0 { // a command is running, so all that has changed is its own
		r.compare(r.running[other])
		return nil
	}
	for _, root := range workspaces {
		if !r.watch.covers(root) {
			r.watch.roots = append(r.watch.roots, &node{name: root, worth: action.Personal})
		}
		if found := r.Repos.Find(root); found != nil && !r.watch.covers(found.Common) {
			r.watch.roots = append(r.watch.roots, &node{name: found.Common, worth: action.Work})
		}
	}
	differences := r.scan()
	left = r.snapshot(differences)
	r.forgetOld(differences)
	r.compareListings(nil)
	return left
}
